// clang-format off
// A function is traced whole or not at all, and the reason is told. It is left to the samples.
// RUN: %fresh && %xray_cc %s -o prog && python3 %S/Inputs/spoil_exit.py prog spoiled
// RUN: xgraph record ./prog 2>&1 | FileCheck %s
// RUN: xgraph trace.xray --strict -f json 2> said | %show count > counts && FileCheck %s < said
// RUN: grep -x 'spoiled>leaf: 1' counts && grep -x 'spoiled: -' counts
// CHECK-DAG: 1 function of prog not traced (spoiled): the compiler's hook is not of a form
// CHECK-DAG: 2 typed events were left out, since the types 0x7801 to 0x7803 are xgraph's own
// REQUIRES: llvm-22
// clang-format on
static volatile int sink;

__attribute__((noinline)) void leaf(void) {
  for (unsigned type = 0x7802; type <= 0x7804; type++)
    __xray_typedevent(type, "event", 5);
}

__attribute__((noinline)) void spoiled(void) {
  leaf();
  sink++;
}

int main(void) {
  spoiled();
  return 0;
}
