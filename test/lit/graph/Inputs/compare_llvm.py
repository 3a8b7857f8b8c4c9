"""Checks that `xgraph --style=llvm` has the values and colours of `llvm-xray graph`.

Usage: compare_llvm.py [--runs N] [--keep FOLDER] TRACE...

Both programs must be on PATH. Seven runs of each put every statistic in each of the four roles;
the first two already have each in some role.
With --keep, llvm-xray's outputs are saved in FOLDER, and used again if they are there.
"""

import argparse
import pathlib
import subprocess
import sys

STATS = ["count", "min", "med", "90p", "99p", "max", "sum"]
ROLES = ["-e", "-c", "-v", "-b"]


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def reference(trace, options, keep):
    kept = keep and keep / (trace.name + "".join(options) + ".dot")
    if kept and kept.exists():
        return kept.read_text()
    dot = output_of("llvm-xray", "graph", "-d", trace, *options)
    if kept:
        kept.write_text(dot)
    return dot


def without_names(dot):
    """The statements, sorted. Names differ on purpose: llvm-xray cuts them, or has only ids."""
    lines = []
    for line in dot.splitlines():
        node, brace, rest = line.partition(' [label="{')
        lines.append(node + " " + rest.rpartition("|")[2] if brace else line)
    return sorted(lines)


def compare(trace, runs, keep):
    compared = 0
    for turn in range(runs):
        options = []
        for offset, role in enumerate(ROLES):
            options += [role, STATS[(turn * len(ROLES) + offset) % len(STATS)]]
        theirs = without_names(reference(trace, options, keep))
        ours = without_names(output_of("xgraph", "-q", "--style=llvm", trace, *options))
        if ours != theirs:
            only_ours, only_theirs = set(ours) - set(theirs), set(theirs) - set(ours)
            sys.exit(
                f"{trace} {' '.join(options)}:\n"
                f"xgraph:    {sorted(only_ours)[:5]}\nllvm-xray: {sorted(only_theirs)[:5]}"
            )
        compared += sum(line.startswith("F") for line in ours)
    print(f"{trace.name}: {compared} statements agree")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=len(STATS))
    parser.add_argument("--keep", type=pathlib.Path)
    parser.add_argument("traces", nargs="+", type=pathlib.Path)
    arguments = parser.parse_args()
    for path in arguments.traces:
        compare(path, arguments.runs, arguments.keep)
