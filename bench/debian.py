"""Fetches Debian's source packages, without touching the system's own lists."""

import re
import subprocess
import sys
from pathlib import Path


def source_lines() -> str:
    """A deb-src line for each archive that the system takes its binary packages from."""
    targets = ["apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE) $(ORIGIN)"]
    listed = subprocess.check_output([*targets, "Identifier: Packages"], text=True)
    archives = sorted(set(re.findall(r"^(\S+ \S+) Debian$", listed, re.MULTILINE)))
    if not archives:
        sys.exit("apt knows no Debian archive; run apt-get update")
    return "".join(f"deb-src {archive} main\n" for archive in archives)


def source_package(work: Path, name: str) -> Path:
    """Returns the unpacked and patched source, which is fetched once."""
    folder = work.resolve() / "debian"
    if not (found := [path for path in folder.glob(f"{name}-*") if path.is_dir()]):
        (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
        (folder / "sources.list").write_text(source_lines())
        settings = {
            "Dir::Etc::SourceList": folder / "sources.list",
            "Dir::Etc::SourceParts": folder / "none",
            "Dir::State::Lists": folder / "lists",
            "Dir::Cache": folder / "lists",
        }
        apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
        for action in (["update"], ["source", name]):
            subprocess.run([*apt, *action], cwd=folder, stdout=sys.stderr, check=True)
        found = [path for path in folder.glob(f"{name}-*") if path.is_dir()]
    return found[0]
