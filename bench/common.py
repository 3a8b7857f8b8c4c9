"""What the benchmarks share: their command line, timing, and Markdown tables."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from workloads import ROOT, Workloads

CORES = len(os.sched_getaffinity(0))

Command = Sequence[object]


@dataclass
class Cost:
    seconds: float
    mebibytes: float


def words(command: Command) -> list[str]:
    return [str(word) for word in command]


def output_of(*command: object, cwd: Path | None = None) -> str:
    return subprocess.check_output(words(command), text=True, stderr=subprocess.DEVNULL, cwd=cwd)


def run_once(command: Command) -> Cost:
    # A child of ours would start with Python's own peak memory; one of `time` does not.
    timed = ["/usr/bin/time", "--format=%M", *words(command)]
    start = time.perf_counter()
    run = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return Cost(time.perf_counter() - start, int(run.stderr.split()[-1]) / 1024)


def seconds_of(command: Command, output: Path | None = None) -> float:
    """The earlier `output` goes first, or the command would pay for freeing another's gigabyte."""
    if output:
        output.unlink(missing_ok=True)
    start = time.perf_counter()
    subprocess.run(words(command), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def measure(*commands: Command, runs: int = 9, output: Path | None = None) -> list[Cost]:
    """The median time of each command, as they take turns. A warm-up run gives its memory."""
    warm_ups = [run_once(command) for command in commands]
    rounds = [[seconds_of(command, output) for command in commands] for _ in range(runs)]
    return [
        Cost(statistics.median(times), warm_up.mebibytes)
        for warm_up, times in zip(warm_ups, zip(*rounds, strict=True), strict=True)
    ]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" + "|--:" * (len(titles) - 1) + "|")


def main(description: str | None, parts: Mapping[str, Callable[[Workloads], None]]) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(parts)} (default: all)")
    parser.add_argument("--work", type=Path, default=ROOT / "build/bench", help="for what it makes")
    parser.add_argument("--xgraph", type=Path, help="the tool to measure (default: build it)")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"unknown part {unknown.pop()}")
    build = ROOT / "build"
    if not arguments.xgraph:
        subprocess.run([ROOT / "scripts/install-packages", "bench"], stdout=sys.stderr, check=True)
        subprocess.run(["cmake", "-S", ROOT, "-B", build], stdout=subprocess.DEVNULL, check=True)
        subprocess.run(["cmake", "--build", build, f"-j{CORES}"], stdout=sys.stderr, check=True)
    arguments.work.mkdir(parents=True, exist_ok=True)
    work = Workloads(arguments.work.resolve(), (arguments.xgraph or build / "bin/xgraph").resolve())
    for part in arguments.parts or parts:
        parts[part](work)
