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


def prose_of(page: Path) -> str:
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors_of(page: Path) -> set[str]:
    titles = re.findall(r"^#+ (.*)", prose_of(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def check_links(page: Path) -> None:
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
        target = page.parent / path if path else page
        assert target.exists(), f"{page.name} links to {path}"
        assert not anchor or anchor in anchors_of(target), f"{page.name} links to {path}#{anchor}"


project = Path(sys.argv[1])
files = list(Path().iterdir())
for page in [*sorted(project.glob("*.md")), *sorted(project.glob("docs/*.md"))]:
    check_links(page)
    text = page.read_text("utf-8")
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
