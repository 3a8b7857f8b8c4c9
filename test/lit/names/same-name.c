// Static functions of one name are told apart by their files.
// RUN: %fresh && cp %s a.c && cp %s b.c
// RUN: %xray_cc -O0 -DENTRY=other -c a.c && %xray_cc -O0 -DENTRY=main b.c a.o -o prog
// RUN: xgraph record ./prog && xgraph trace.xray --all -f md | FileCheck %s
// CHECK-DAG: helper {{.?}}(a.c
// CHECK-DAG: helper {{.?}}(b.c
// RUN: %exits 2 xgraph tail trace.xray --function helper 2>&1 | grep -F "'helper (a.c)' or '#"
// RUN: xgraph tail trace.xray --function 'helper (b.c)' | grep -F 'helper (b.c) has no slow calls'

int other(void);

static int helper(void) {
  return 0;
}

int ENTRY(void) {
  return helper() + (ENTRY == other ? 0 : other());
}
