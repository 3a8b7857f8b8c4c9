// clang-format off
// What a killed record leaves can be opened with its names, though the program's file is gone.
// RUN: %fresh && %xray_cc %s -o built && %xray_cc -include xgraph/fdr.h %s -o with-fdr
// DEFINE: %{opens} = -f json 2> said | %show count | grep 'main>leaf: [0-9]\{4\}' && grep 'record was killed' said
//
// RUN: cp built prog && { xgraph record --ring-size 2M ./prog || true; } | cat && rm prog
// RUN: xgraph trace.xray.*.part %{opens}
// RUN: test $(cat trace.xray.*.part | wc -c) -gt 1000000 && test $(cat trace.xray.*.part | wc -c) -lt 2200000
// RUN: rm trace.xray.*
//
// RUN: for mode in basic:built fdr:with-fdr; do cp ${mode#*:} prog && \
// RUN:   { xgraph record --mode ${mode%%:*} ./prog || true; } | cat && rm prog && \
// RUN:   xgraph trace.xray.*.part/xray-log.* %{opens} && \
// RUN:   xgraph record ./built lives 2>&1 | grep 'holds the trace of a record that was killed' && \
// RUN:   left=$(realpath trace.xray.*.part) && rm -rf $left trace.xray* || exit 1; \
// RUN:   case $left in /var/tmp/.xgraph-*) rmdir $(dirname $left);; esac; done
// clang-format on
#include <glob.h>
#include <signal.h>
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) static void leaf(void) {
  sink++;
}

static int names_are_there(void) {
  glob_t found;
  const int there = glob("trace.xray.*-2.part.names", 0, NULL, &found) == 0 ||
                    glob("trace.xray.*.part/prog.names", 0, NULL, &found) == 0;
  if (there)
    globfree(&found);
  return there;
}

int main(int argc, char **argv) {
  (void)argv;
  for (int round = 0; argc == 1 && (round < 100 || !names_are_there()); round++) {
    for (int i = 0; i < 2000 && round < 2000; i++)
      leaf();
    if (usleep(2000) != 0 || round > 20000)
      return 9;
  }
  return argc == 1 ? kill(getppid(), SIGKILL) : 0;
}
