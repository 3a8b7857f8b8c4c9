#!/bin/bash
# Usage: names.sh MODE SOURCE COMPILER... Names come from the build that really ran.
set -euxo pipefail
mode=$1 source=$2
shift 2

record() { xgraph record --mode "$mode" "$@"; }
slow_is_slow() { xgraph top "$1" --hide usleep --top 1 -f csv | grep -w slow; }

mkdir -p old new
"$@" -DOLD "$source" -o old/app
"$@" "$source" -o new/app
cp old/app app
record -- sh -c 'cp new/app app && ./app'
slow_is_slow trace.xray
record -- sh -c './app; cp old/app app; ./app'
slow_is_slow trace.xray
slow_is_slow trace.2.xray
record -- env -C new ./app
slow_is_slow trace.xray

echo 'int slow(int), fast(int); int main(void) { return slow(50000) + fast(1) != 3; }' > user.c
"$@" -fxray-shared -fPIC -shared -DLIBRARY -DOLD "$source" -o old/libtwo.so
"$@" -fxray-shared -fPIC -shared -DLIBRARY "$source" -o new/libtwo.so
"$@" -fxray-shared user.c -Lold -ltwo "-Wl,-rpath,$PWD/old" -o user
record -- env LD_LIBRARY_PATH=new ./user
slow_is_slow trace.xray

# A map of a shared object leaves each program its own names.
record -o old.xray old/app
record -o new.xray new/app
xgraph top old.xray new.xray -m 1=old/libtwo.so --hide "usleep|memset|strlen" --stat min --top 1 -f csv | grep -w main
xgraph top old.xray new.xray -m 1=old/libtwo.so --stat max --min 10ms -f csv | not grep -w fast
