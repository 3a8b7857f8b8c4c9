#!/usr/bin/env python3
"""Merges a fleet's traces into one saved profile, on a Dask cluster.

Workers turn each trace into a profile and merge the profiles in a tree, so only profiles cross the
network. Each worker needs xgraph on its PATH, and must find the traces and maps at the same paths.
"""

# Dask's functions have no annotations.
# mypy: allow-untyped-calls

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from distributed import Client, LocalCluster


def xgraph(arguments: Sequence[str]) -> bytes:
    """Returns the saved profile of the inputs. Dask decides how much runs at once, hence -j 1."""
    command = ["xgraph", "graph", "-f", "json", "-j", "1", *arguments]
    run = subprocess.run(command, capture_output=True, check=False)
    if run.returncode:
        raise RuntimeError(run.stderr.decode(errors="replace").strip())
    return run.stdout


def summarise(trace: str, maps: Sequence[str]) -> bytes:
    return xgraph([*(f"--instr-map={name}" for name in maps), "--", trace])


def merge(profiles: Sequence[bytes]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.json") for number in range(len(profiles))]
        for path, profile in zip(paths, profiles, strict=True):
            path.write_bytes(profile)
        return xgraph([str(path) for path in paths])


def merge_fleet(client: Client, traces: Sequence[str], maps: Sequence[str], fan_in: int) -> bytes:
    # A file may have changed since an earlier call, so its path must not stand for the result.
    level = [client.submit(summarise, trace, maps, pure=False) for trace in traces]
    while len(level) > 1:
        starts = range(0, len(level), fan_in)
        level = [client.submit(merge, level[start : start + fan_in]) for start in starts]
    profile: bytes = level[0].result()
    return profile


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("traces", nargs="+", metavar="TRACE")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the merged profile")
    parser.add_argument("-m", "--map", action="append", default=[], help="as xgraph's -m")
    parser.add_argument("--scheduler", help="a cluster's address; else one is started here")
    parser.add_argument("--workers", type=int, default=2, help="of the cluster started here")
    parser.add_argument("--fan-in", type=int, default=16, help="profiles to merge in one step")
    options = parser.parse_args()
    if options.fan_in < 2 or options.workers < 1:
        parser.error("--fan-in must be at least 2, and --workers at least 1")

    with ExitStack() as stack:
        cluster = options.scheduler or stack.enter_context(
            LocalCluster(
                n_workers=options.workers,
                threads_per_worker=1,
                host="127.0.0.1",
                # Without an address, the scheduler's status pages would listen on every interface.
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                worker_dashboard_address="127.0.0.1:0",
                local_directory=stack.enter_context(tempfile.TemporaryDirectory()),
            )
        )
        client = stack.enter_context(Client(cluster))
        try:
            profile = merge_fleet(client, options.traces, options.map, options.fan_in)
        except (RuntimeError, OSError) as error:
            sys.exit(str(error))
    options.output.write_bytes(profile)


if __name__ == "__main__":
    main()
