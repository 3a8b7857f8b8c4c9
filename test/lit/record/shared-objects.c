// Linked objects get the numbers that the runtime gives them, which follow their dependencies and
// not only the order of linking. Each library's function is called a different number of times.
// REQUIRES: llvm-22
// clang-format off
// RUN: %fresh
// DEFINE: %{link} = -fPIC -L. -Wl,--no-as-needed -Wl,-rpath,'$ORIGIN' %s
// DEFINE: %{cc} = %xray_cc %{link}
// RUN: %{cc} -fxray-shared -shared -DNAME=one -o libone.so
// RUN: %{cc} -fxray-shared -shared -DNAME=two -o libtwo.so
// RUN: %{cc} -fxray-shared -shared -DNAME=three -o libthree.so -lone
// RUN: %{cc} -shared -DNAME=untraced -o libuntraced.so
// RUN: %{cc} -fxray-shared -shared -DNAME=four -o plugin.so
// RUN: %{cc} -fxray-shared -o prog -lone -ltwo -luntraced -lthree
// RUN: xgraph record --mode basic ./prog 2>&1 | grep 'libuntraced.so is instrumented but .* -fxray-shared'
// RUN: env RELOAD=1 xgraph record -o fast.xray ./prog && rm prog *.so
// RUN: xgraph trace.xray -f json | %show count module | FileCheck %s
// RUN: xgraph fast.xray -f json | %show count module | FileCheck %s
//
// gcc's, and more objects than an FDR record can number.
// DEFINE: %{gcc} = %gcc_cc %{link}
// RUN: for name in one two three more{1..16}; do %{gcc} -shared -DNAME=$name -o lib$name.so; done
// RUN: %{gcc} -shared -DNAME=four -o plugin.so && %{gcc} -o prog -lone -ltwo -lthree -lmore{1..16}
// RUN: xgraph record ./prog && xgraph trace.xray -f json | %show count | FileCheck %s --check-prefix=MANY
// clang-format on
// MANY-DAG: {{^}}one: 1
// MANY-DAG: {{^}}three: 3
// MANY-DAG: {{^}}four: 4
//
// CHECK-DAG: {{^}}one: 1 libone.so
// CHECK-DAG: {{^}}two: 2 libtwo.so
// CHECK-DAG: {{^}}three: 3 libthree.so
// CHECK-DAG: {{^}}four: 4 plugin.so

#ifdef NAME
void NAME(void) {}
#else
#include <dlfcn.h>
#include <stdlib.h>

int main(void) {
  static const char *const names[] = {"one", "two", "three", "four"};
  for (int i = 0; i < 4; i++) {
    for (int call = 0; call <= i; call++) {
      static void *plugin;
      if (plugin && getenv("RELOAD"))
        dlclose(plugin);
      plugin = dlopen("./plugin.so", RTLD_NOW | RTLD_GLOBAL);
      ((void (*)(void))dlsym(RTLD_DEFAULT, names[i]))();
    }
  }
}
#endif
