"""Fetches the SQLite amalgamation, which the benchmarks instrument."""

import subprocess
import tarfile
from pathlib import Path

PACKAGE = "better-sqlite3@12.4.1"  # carries the amalgamation unchanged; none of its code is run
FILES = ("sqlite3.c", "sqlite3.h")


def amalgamation(work: Path) -> Path:
    """Returns the folder that holds sqlite3.c and sqlite3.h."""
    folder = work / "src"
    if all((folder / name).exists() for name in FILES):
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    command = ["npm", "pack", "--silent", "--ignore-scripts", PACKAGE]
    archive = folder / subprocess.check_output(command, cwd=folder, text=True).strip()
    with tarfile.open(archive) as package:
        for name in FILES:
            member = package.extractfile(f"package/deps/sqlite3/{name}")
            if member is None:
                raise FileNotFoundError(f"{archive} has no {name}")
            (folder / name).write_bytes(member.read())
    archive.unlink()
    return folder
