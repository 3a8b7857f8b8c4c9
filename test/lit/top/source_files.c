// A trace's functions get their files from the program's debug information.
//
// RUN: %fresh && %xray_cc %s -o program && xgraph record -- ./program
// RUN: xgraph top trace.xray --stat count --exclude-file 'vendor/' -f csv | FileCheck %s
// CHECK:      name,value,share
// CHECK-NEXT: main,1,1
// CHECK-NOT:  {{.}}
//
// RUN: xgraph top trace.xray --stat count --group-by file -f csv | FileCheck %s --check-prefix FILE
// FILE: vendor/library.c,,3,0.75
// FILE: source_files.c,,1,0.25
void borrowed(void);

int main(void) {
  for (int i = 0; i < 3; i++)
    borrowed();
  return 0;
}

#line 1 "vendor/library.c"
__attribute__((noinline)) void borrowed(void) {
  __asm__ volatile("");
}
