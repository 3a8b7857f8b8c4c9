// clang-format off
// XRay's custom events and logged arguments are labels too, with our recorder and with XRay's.
// RUN: %fresh && %xray_cc -include xgraph/fdr.h %s -o events
// RUN: for options in '' '--min-duration 50us' '--mode fdr'; do xgraph record $options -- ./events 200 && \
// RUN:   xgraph tail trace.xray --function handle | FileCheck %s || exit 1; done
// CHECK: The label [/item/77] accounts for {{.*}} of the tail: it has 1 of the 2 slow calls, and 0.50% of all calls.
// CHECK: start label
// CHECK-NEXT: s /item/77 +
// RUN: xgraph tail trace.xray --function handle -f json | grep -c '"label":"/item/77"' | grep -x 2
//
// A label that comes long after the entry, in another piece of the trace, still gives the row.
// RUN: xgraph record --every-call -- ./events 1 && xgraph trace.xray --by-label -f json | %show count | FileCheck %s --check-prefix=ROWS
// ROWS: handle [/item/0]: 1
// ROWS: numbered [0]: 1
// ROWS: late [<&>"\]: 1
// ROWS: late [<&>"\]>tick: 30000
//
// Past 500 values the rare ones share a row, and the frequent ones keep theirs.
// RUN: xgraph record -- ./events 1 60000 && %S/Inputs/rows -j1 2>&1 | FileCheck %s --check-prefix=MANY
// RUN: xgraph trace.xray --by-label -j1 -o one.json && xgraph trace.xray --by-label -j4 -f json | cmp one.json
// MANY-DAG: numbered [(others)]: 40000
// MANY-DAG: numbered [0]: 10001
// MANY-DAG: numbered [3]: 10000
//
// Rows are functions in every command, and their labels stay text.
// RUN: xgraph trace.xray --by-label --all -f svg | python3 -c "import sys, xml.etree.ElementTree as tree; \
// RUN:   assert any(r'late [<&>' + chr(34) + r'\]' in text for text in tree.parse(sys.stdin).getroot().itertext())"
// RUN: for command in account top 'stack --all' table 'convert -f trace_event' 'graph -f html' \
// RUN:     'diff one.json --all' 'tail --function numbered'; do \
// RUN:   xgraph $command trace.xray --by-label | grep -cF 'numbered [3]' || exit 1; done
// RUN: xgraph account trace.xray --by-label --focus 'numbered \[3\]' -f csv | grep -c numbered | grep -x 1
// clang-format on
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef __clang__
#define __xray_customevent(text, size) // NOLINT(bugprone-reserved-identifier)
#endif

volatile long sink;

__attribute__((noinline, xray_always_instrument, xray_log_args(1))) int handle(const char *url,
                                                                               int slow) {
  __xray_customevent(url, strlen(url));
  usleep(slow ? 200000 : 100);
  return 1;
}

__attribute__((noinline, xray_always_instrument, xray_log_args(1))) void numbered(long number) {
  sink = number;
}

__attribute__((noinline)) void tick(void) {
  sink++;
}

__attribute__((noinline)) void late(void) {
  for (int i = 0; i < 30000; i++)
    tick();
  __xray_customevent("<&>\"\\", 6);
}

int main(int count, char **arguments) {
  for (long i = 0; i < strtol(arguments[1], NULL, 10); i++) {
    char url[32];
    snprintf(url, sizeof url, "/item/%ld", i);
    handle(url, i == 77);
  }
  numbered(0);
  late();
  for (long i = 0; count > 2 && i < strtol(arguments[2], NULL, 10); i++)
    numbered(i % 3 ? 10 + i : i % 6);
}
