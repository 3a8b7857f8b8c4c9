#!/usr/bin/env python3
"""Measures how often `xgraph diff --check` raises a false alarm or catches a real change.

Builds SQLite with XRay, records fresh runs of it with and without each change, interleaved,
and compares many draws of a few runs a side.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from sqlite import amalgamation
from workloads import CLANG

HERE = Path(__file__).resolve().parent
SLOWED = ("instrFunc", "upperFunc", "hexFunc", "replaceFunc")
HOOKS = "long slow_down_begin(const char *); void slow_down_end(const long *);\n"
PROBE = "long start_ __attribute__((cleanup(slow_down_end))) = slow_down_begin(__func__);"
XRAY = ["-O1", "-fxray-instrument", "-fxray-instruction-threshold=1"]


@dataclass(frozen=True)
class Case:
    title: str
    variant: str
    culprit: str | None  # what must be named first; None if nothing changed


CASES = (
    Case("no change", "same", None),
    *(Case(f"{name} 20% slower", name, name) for name in SLOWED),
    Case("instrFunc called twice as often", "calls", "instrFunc"),
    Case("everything 20% slower", "uniform", "(whole program)"),
)


def build(work: Path, compiler: str) -> Path:
    program, library = work / "verdict", work / "patched.o"
    source = amalgamation(work)
    if not library.exists():
        text = (source / "sqlite3.c").read_text(encoding="utf-8")
        start = rf"^static void (?:{'|'.join(SLOWED)})\([^)]*\)\s*\{{"
        text, count = re.subn(start, rf"\g<0>{PROBE}", text, flags=re.MULTILINE)
        if count != len(SLOWED):
            raise SystemExit(f"found {count} of the functions {SLOWED} in sqlite3.c")
        patched = library.with_suffix(".c")
        patched.write_text(HOOKS + text, encoding="utf-8")
        subprocess.run([compiler, *XRAY, "-c", patched, "-o", library], check=True)
    workload = HERE / "verdict_workload.c"
    command = [compiler, *XRAY, f"-I{source}", str(workload), str(library), "-lm", "-o"]
    subprocess.run([*command, program], check=True)
    return program


def profile_path(work: Path, variant: str, number: int) -> Path:
    return work / "runs" / f"{variant}.{number}.json"


def run_once(xgraph: str, command: list[str], saved: Path) -> None:
    trace = saved.parent / "run.xray"
    recorder = [xgraph, "record", "-q", "-o", str(trace), "--"]
    subprocess.run([*recorder, *command], stderr=subprocess.DEVNULL, check=True)
    subprocess.run([xgraph, "-q", trace, "-o", saved], check=True)


def calibrate(xgraph: str, program: Path) -> dict[str, float]:
    """How much longer each function's calls must last for 20% more self time."""
    saved = profile_path(program.parent, "calibration", 0)
    shares: dict[str, list[float]] = {name: [] for name in SLOWED}
    for _ in range(5):
        run_once(xgraph, [str(program)], saved)
        for function in json.loads(saved.read_text(encoding="utf-8"))["functions"]:
            if function["name"] in shares:
                shares[function["name"]].append(function["self_med"] / function["med"])
    return {name: 0.2 * statistics.median(values) for name, values in shares.items()}


def record(xgraph: str, program: Path, rounds: int, dice: random.Random) -> None:
    """Each round runs every variant once, in a new order."""
    work = program.parent
    (work / "runs").mkdir(exist_ok=True)
    variants = {"base": 0.0, "same": 0.0, "calls": 0.0, **calibrate(xgraph, program)}
    for number in range(rounds):
        for variant in dice.sample(list(variants), len(variants)):
            command = [str(program), variant, str(variants[variant])]
            run_once(xgraph, command, profile_path(work, variant, number))
        # No patch slows every function alike, so this is an unchanged run with a slower clock.
        profile = json.loads(profile_path(work, "same", number).read_text(encoding="utf-8"))
        profile["ticks_per_second"] = round(profile["ticks_per_second"] / 1.2)
        profile_path(work, "uniform", number).write_text(json.dumps(profile), encoding="utf-8")


@dataclass(frozen=True)
class Outcome:
    failed: bool
    named: bool  # the culprit came first
    change: float | None  # the culprit's, as estimated


def compare(xgraph: str, work: Path, case: Case, rounds: list[int]) -> Outcome:
    base = [profile_path(work, "base", number) for number in rounds]
    head = [profile_path(work, case.variant, number) for number in rounds]
    command = [xgraph, "diff", "-q", "--check", "-f", "json", *map(str, [*base, "--vs", *head])]
    run = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if run.returncode not in (0, 3):
        raise SystemExit(f"{' '.join(command)} ended with status {run.returncode}")
    report = json.loads(run.stdout)
    rows = [*report["regressions"], *report["others"], report["whole"]]
    return Outcome(
        failed=run.returncode == 3,
        named=any(row["name"] == case.culprit for row in report["regressions"][:1]),
        change=next((row["change"] for row in rows if row["name"] == case.culprit), None),
    )


def summarise(case: Case, outcomes: list[Outcome]) -> str:
    failed = statistics.mean(outcome.failed for outcome in outcomes)
    named = statistics.mean(outcome.named for outcome in outcomes)
    changes = [outcome.change for outcome in outcomes if outcome.change is not None]
    culprit = f"{named:.1%} | {statistics.median(changes):+.1%}" if changes else " | "
    return f"| {case.title} | {len(outcomes)} | {failed:.1%} | {culprit} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--xgraph", default=str(HERE.parent / "build/bin/xgraph"))
    parser.add_argument("--cc", default=CLANG[0], help="a clang with XRay's runtime")
    parser.add_argument("--work", type=Path, default=HERE.parent / "build/bench")
    parser.add_argument("--rounds", type=int, default=30, help="runs to record of each variant")
    parser.add_argument("--runs", type=int, default=5, help="runs a side in a comparison")
    parser.add_argument("--draws", type=int, default=100, help="comparisons for each change")
    parser.add_argument("--reuse", action="store_true", help="keep the last recording")
    options = parser.parse_args()
    work = options.work.resolve()
    if not options.reuse:
        record(options.xgraph, build(work, options.cc), options.rounds, random.Random(1))

    dice = random.Random(2)
    print("| change | comparisons | check fails | named first | median estimate |")
    print("|---|--:|--:|--:|--:|")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for case in CASES:
            count = options.draws * (1 if case.culprit else 5)
            draws = [dice.sample(range(options.rounds), options.runs) for _ in range(count)]
            jobs = [pool.submit(compare, options.xgraph, work, case, draw) for draw in draws]
            print(summarise(case, [job.result() for job in jobs]), flush=True)


if __name__ == "__main__":
    main()
