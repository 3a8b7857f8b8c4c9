"""Prints what openpyxl finds in a workbook. Text is quoted, and a formula would be marked."""

import sys

import openpyxl

for sheet in openpyxl.load_workbook(sys.argv[1]):
    series = [len(chart.series) for chart in sheet._charts]
    print(f"sheet {sheet.title!r} {sheet.dimensions} {sheet.freeze_panes} {series}")
    for row in sheet.iter_rows():
        print(*("FORMULA" if c.data_type == "f" else repr(c.value) for c in row))
    print("format", sheet["B2"].number_format)
