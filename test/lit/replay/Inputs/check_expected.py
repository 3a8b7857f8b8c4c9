"""Usage: check_expected.py FOLDER [OPTION...]

Compares `xgraph -f json` with every value of each NAME.expected.json under FOLDER.
"""

import json
import subprocess
import sys
from pathlib import Path


def check(expected, actual, where):
    if isinstance(expected, dict):
        for key, value in expected.items():
            check(value, actual[key], f"{where} {key}")
    elif isinstance(expected, list):
        assert len(expected) == len(actual), f"{where}: {len(actual)} rows, not {len(expected)}"
        for index, (wanted, found) in enumerate(zip(expected, actual)):
            check(wanted, found, f"{where} {index}")
    else:
        assert expected == actual, f"{where}: {actual}, not {expected}"


cases = sorted(Path(sys.argv[1]).rglob("*.expected.json"))
for case in cases:
    names = case.with_name("map.yaml")
    command = ["xgraph", str(case).replace(".expected.json", ".xray"), "-q", "-f", "json"]
    command += sys.argv[2:] + (["-m", names] if names.exists() else [])
    check(json.loads(case.read_text("utf-8")), json.loads(subprocess.check_output(command)), case)
print(len(cases), "traces match")
