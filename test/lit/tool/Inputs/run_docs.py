"""Usage: run_docs.py PROJECT

Runs the sh blocks of each page in a folder of its own, beside copies of the current folder's files
and of the examples, and checks that the page's links lead somewhere.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

project = Path(sys.argv[1])
files = list(Path().iterdir())
for page in [project / "README.md", *sorted(project.glob("docs/*.md"))]:
    text = page.read_text("utf-8")
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
        assert (page.parent / target).exists(), f"{page.name} links to {target}"
    blocks = re.findall(r"^```sh\n(.*?)^```", text, flags=re.DOTALL | re.MULTILINE)
    if not blocks:
        continue
    folder = Path(page.stem)
    shutil.copytree(project / "examples", folder / "examples")
    for file in files:
        shutil.copy(file, folder)
    run = subprocess.run(
        ["bash", "-exc", "".join(blocks)],
        cwd=folder,
        env=os.environ | {"CPATH": str(project / "include")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    assert run.returncode == 0, f"{page.name}:\n{run.stderr.decode(errors='replace')[-2000:]}"
    print(page.name, "ran")
