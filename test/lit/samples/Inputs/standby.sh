#!/bin/bash
# Takes a snapshot of ./prog, a build of shares.c.
set -euxo pipefail

exec 3< <(exec timeout 20 xgraph record --standby ./prog endless)
wrapper=$!
trap 'kill $wrapper' EXIT
read -r -u 3
recorder=$(grep -l "^PPid:.$wrapper$" /proc/[0-9]*/status 2> /dev/null | cut -d / -f 3) || true
has_events() { find "/proc/$recorder/fd" -lname '*perf_event*' | grep -q .; }

if has_events; then exit 1; fi
xgraph snapshot "$recorder" --for 800ms -o trace.xray
if has_events; then exit 1; fi
