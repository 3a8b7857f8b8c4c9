// Linked objects get the numbers that the runtime gives them, which follow their dependencies and
// not only the order of linking. Each library's function is called a different number of times.
// REQUIRES: llvm-22
// RUN: %fresh
// DEFINE: %{cc} = %xray_cc -fPIC -L. -Wl,--no-as-needed -Wl,-rpath,'$ORIGIN' %s
// RUN: %{cc} -fxray-shared -shared -DNAME=one -o libone.so
// RUN: %{cc} -fxray-shared -shared -DNAME=two -o libtwo.so
// RUN: %{cc} -fxray-shared -shared -DNAME=three -o libthree.so -lone
// RUN: %{cc} -shared -DNAME=untraced -o libuntraced.so
// RUN: %{cc} -fxray-shared -shared -DNAME=four -o plugin.so
// RUN: %{cc} -fxray-shared -o prog -lone -ltwo -luntraced -lthree
// RUN: xgraph record ./prog 2>&1 | grep 'libuntraced.so is instrumented but .* -fxray-shared'
// RUN: xgraph trace.xray 2>&1 > /dev/null | grep 'no names for shared object 4; add -m 4='
// RUN: xgraph trace.xray -m 4=plugin.so -f json | %inputs/show-profile count module | FileCheck %s
// RUN: xgraph record -m 4=plugin.so ./prog && rm prog *.so
// RUN: xgraph trace.xray -f json | %inputs/show-profile count module | FileCheck %s
// CHECK-DAG: {{^}}one: 1 libone.so
// CHECK-DAG: {{^}}two: 2 libtwo.so
// CHECK-DAG: {{^}}three: 3 libthree.so
// CHECK-DAG: {{^}}four: 4 plugin.so

#ifdef NAME
void NAME(void) {}
#else
#include <dlfcn.h>

int main(void) {
  static const char *const names[] = {"one", "two", "three", "four"};
  dlopen("./plugin.so", RTLD_NOW | RTLD_GLOBAL);
  for (int i = 0; i < 4; i++)
    for (int call = 0; call <= i; call++)
      ((void (*)(void))dlsym(RTLD_DEFAULT, names[i]))();
}
#endif
