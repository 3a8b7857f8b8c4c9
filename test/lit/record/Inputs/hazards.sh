#!/bin/bash
# Usage: hazards.sh PROGRAM, a build of hazards.c. Runs every scene under record.
set -euxo pipefail
ulimit -c 0
program=$1

record() {
  local wanted=$1 status=0
  shift
  xgraph record "$@" > said || status=$?
  [[ $status == "$wanted" ]]
  xgraph trace.xray -f json > profile.json
  show-profile count < profile.json > counts
}

for ending in 0:return 139:crash 137:kill 0:_exit 0:exec 0:drop-root 0:close-all 0:idle \
  0:threads 0:raw-fork 0:fork; do
  record "${ending%:*}" "$program" "${ending#*:}"
  grep -x 'leaf: 3000' counts
done
grep -x 'forks>in_child: 1' counts

record 0 "$program" registers
grep -x 'integers: 50' counts

record 0 "$program" signals
[[ $(grep -cxFf said counts) == 2 ]]
xgraph trace.xray --strict > /dev/null

record 0 "$program" jumping-signals
grep -xFf said counts
[[ $(grep -c '>calls:' counts) == 1 ]] # no frame that a jump has left becomes its caller

record 0 "$program" crowd
grep -x 'leaf: 30000' counts

record 0 "$program" page-faults
record 0 "$program" recorder-stalls
grep -x 'leaf: 6000000' counts
python3 -c 'import json; rows = json.load(open("profile.json"))["functions"]
assert all(row["blocked"] < 1e8 for row in rows if row["name"] != "main")'

# The program runs on without record, and what had been written can be opened.
cp trace.xray before
{ xgraph record "$program" recorder-dies || true; } | grep 'ran on'
cmp trace.xray before
xgraph trace.xray.*.part -f json 2> said | show-profile count | grep 'calls>leaf: '
grep 'the trace is cut: record was killed' said
xgraph record "$program" 2>&1 | grep 'part is the trace of a record that was killed'
rm trace.xray.*.part trace.xray.*.part.names

! compgen -G '.xgraph*' && ! compgen -G '*.part*'
