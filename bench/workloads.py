"""Builds the programs and records the traces that the benchmarks use. Each is made once and kept."""

import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlite import amalgamation

ROOT = Path(__file__).resolve().parent.parent
LLVM = subprocess.check_output([ROOT / "scripts/llvm-version"], text=True).strip()
CLANG = [f"clang-{LLVM}", "-O2", "-g", "-pthread"]
XRAY = ["-fxray-instrument", "-fxray-instruction-threshold=1"]
SQLITE_COPIES = 32  # in the large binary


def make(
    target: Path, command: Sequence[object], *, redirect: bool = False, quiet: bool = False
) -> Path:
    """Runs a command that writes the target, unless that exists."""
    if target.exists():
        return target
    if not quiet:
        print(f"making {target.name}", file=sys.stderr)
    run = subprocess.run(
        ["sh", "-c", '"$@" > "$0"' if redirect else '"$@"', target, *map(str, command)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        check=False,
    )
    if run.returncode:
        target.unlink(missing_ok=True)
        sys.exit(run.stderr.decode(errors="replace"))
    return target


@dataclass
class Workloads:
    folder: Path
    xgraph: Path

    def helper(self, name: str) -> Path:
        target = self.folder / name
        return make(target, [*CLANG, ROOT / f"bench/{name}.c", "-lm", "-o", target])

    def sqlite_object(self) -> Path:
        source, target = amalgamation(self.folder) / "sqlite3.c", self.folder / "sqlite3.o"
        # Without this, the threads would queue for a lock on every allocation.
        unlocked = "-DSQLITE_DEFAULT_MEMSTATUS=0"
        return make(target, [*CLANG, *XRAY, unlocked, "-c", source, "-o", target])

    def sqlite(self, name: str = "sqlite", ballast: Sequence[Path] = ()) -> Path:
        target = self.folder / name
        includes = [f"-I{amalgamation(self.folder)}", f"-I{ROOT}/include"]
        objects = [ROOT / "bench/sqlite_workload.c", self.sqlite_object(), *ballast]
        return make(target, [*CLANG, *XRAY, *includes, *objects, "-lm", "-o", target])

    def large_sqlite(self) -> Path:
        """The same program with the same ids, and many copies of SQLite that it never calls."""
        copy = self.folder / "sqlite3-private.o"
        make(copy, ["objcopy", "--keep-global-symbol=none", self.sqlite_object(), copy])
        return self.sqlite("sqlite-large", [copy] * SQLITE_COPIES)

    def trace(self, mode: str, threads: int, rounds: int) -> Path:
        target = self.folder / f"sqlite-{mode}-{threads}x{rounds}.xray"
        options = ["--every-call", "--mode", mode, *(["--ring-size", "4G"] if mode == "fdr" else [])]
        program = [self.sqlite(), threads, rounds]
        return make(target, [self.xgraph, "record", *options, "-o", target, "--", *program])

    def start_of(self, trace: Path, size: int) -> Path:
        target = trace.with_suffix(f".first-{size}.xray")
        return make(target, ["head", "-c", size, trace], redirect=True)

    def example(self) -> tuple[Path, Path]:
        """A program of ordinary size, and its trace."""
        program, trace = self.folder / "server", self.folder / "server.xray"
        make(program, [*CLANG, *XRAY, ROOT / "examples/server.c", "-o", program])
        return program, make(trace, [self.xgraph, "record", "-o", trace, "--", program])

    def shape(self, name: str, records: int) -> Path:
        target = self.folder / f"shape-{name}.xray"
        return make(target, [self.helper("shapes"), name, records], redirect=True)
