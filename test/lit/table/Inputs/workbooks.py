"""Writes workbooks into the current folder: some as openpyxl saves them, and some part by part."""

import zipfile

import openpyxl

HEADER = ["(EDP 5.4.0) name (sample #1 - #9)", "aggregated", "min"]
RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def view(cpi):
    return [HEADER, ["metric_CPI", cpi, 0], [], ["metric_TMA_Backend_Bound(%)", 40]]


def save(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


def relations(**targets):
    rows = "".join(
        f'<Relationship Id="{kind}" Type="{RELATION}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f"<Relationships>{rows}</Relationships>"


def assemble(path, rows, strings="", prolog=""):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("_rels/.rels", relations(officeDocument="/book/main.xml"))
        book.writestr(
            "book/_rels/main.xml.rels",
            relations(worksheet="../view.xml", sharedStrings="texts.xml"),
        )
        book.writestr(
            "book/main.xml",
            f'<x:workbook xmlns:x="urn:x" xmlns:r="{RELATION}">'
            '<x:sheet name="system view" r:id="worksheet"/></x:workbook>',
        )
        book.writestr("book/texts.xml", f"<sst>{strings}</sst>")
        book.writestr("view.xml", f"{prolog}<worksheet>{rows}</worksheet>")
        book.writestr("details.xml", "never read, and so no XML")


def inline(text):
    return f'<c t="inlineStr"><is><t>{text}</t></is></c>'


save(
    "summary_q2.xlsx",
    {
        "details system view": view(7),
        "socket view": view(8),
        "System View": [["My run"], [], *view(0.5)],
    },
)
save("summary_q10.xlsx", {"system view": view("1,25")})
save(
    "hybrid.xlsx",
    {
        "p-core system view": view(1),
        "p-core details system view": view(7),
        "e-core system view": view(2),
    },
)
save("from_csv.xlsx", {"Read me": [["Hello"]], "__edp_system_view_summary": view(3)})
save("other.xlsx", {"Income": [[1]], "Costs": [[2]]})
save("headless.xlsx", {"system view": view(1)[1:]})
save("formula.xlsx", {"system view": view("=1+1")})
save("text.xlsx", {"system view": view("fast")})

TOP = f"<row>{inline('metrics')}{inline('aggregated')}</row>"
assemble(
    "by_hand.xlsx",
    f'{TOP}<row><c t="s"><v>0</v></c><c><f>1+3</f><v>4</v></c></row>'
    f'<row>{inline("metric_TMA_Backend_Bound(%)")}<c t="e"><v>#DIV/0!</v></c></row>',
    "<si><r><t>metric_</t></r><r><t>CPI</t></r><rPh><t>aid</t></rPh></si>",
)
assemble("dangling.xlsx", f'{TOP}<row><c t="s"><v>5</v></c></row>')
assemble("wide.xlsx", '<row><c r="ZZZZ1"><v>1</v></c></row>')
assemble("deep.xlsx", "<a>" * 100 + "</a>" * 100)
assemble("entities.xlsx", "&a;", prolog='<!DOCTYPE w [<!ENTITY a "b">]>')
assemble("long_tag.xlsx", '<row r="' + "1" * (2 << 20) + '"/>')
assemble("huge.xlsx", " " * (129 << 20))
assemble("unclosed.xlsx", "<row>")
with zipfile.ZipFile("archive.zip", "w") as archive:
    archive.writestr("summary.csv", "metrics,avg\n")
