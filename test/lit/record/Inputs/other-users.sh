#!/bin/bash
# Usage: other-users.sh BUILD_FOLDER, as root, beside `prog`, a build of hazards.c.
set -euxo pipefail

# A server that gives up root still leaves its FDR log.
xgraph record --mode fdr ./prog drop-root
xgraph trace.xray -f json | show-profile count | grep -x 'leaf: 3000'

# Another user may not be able to reach the build.
common=$(mktemp -d /tmp/xgraph-test-XXXXXX)
trap 'rm -r "$common"' EXIT
mkdir "$common"/{bin,lib}
cp "$1/bin/xgraph" prog "$common/bin"
cp -r "$1/lib/xgraph" "$common/lib"
chmod -R a+rX "$common"
chmod 1777 "$common"
cd "$common"
as_nobody() { setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; }

echo theirs > trace.xray
chmod 666 trace.xray
{ as_nobody bin/xgraph record bin/prog return 2>&1 || true; } | grep 'belongs to another user'
grep -x theirs trace.xray
as_nobody bin/xgraph record -o mine.xray bin/prog return
xgraph mine.xray -f json | show-profile count | grep -x 'leaf: 3000'

# The loader preloads nothing into a program with capabilities, and that is known at the start.
cp bin/prog bin/capable
if /sbin/setcap cap_net_raw+p bin/capable; then
  { as_nobody bin/xgraph record --standby bin/capable 2>&1 || true; } | grep 'has file capabilities'
fi
