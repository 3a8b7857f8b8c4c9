// extract writes what llvm-xray writes, byte for byte.
// RUN: %fresh
// RUN: %xray_cxx %s -o prog
// RUN: cp prog stripped && llvm-strip stripped
// RUN: for binary in prog stripped %S/Inputs/x86_64.macho %traces/dso/libdso_lib.so \
// RUN:     %traces/sleds_cross/{x86_64,aarch64,armv7,loongarch64}.elf \
// RUN:     %if llvm-22 %{ %traces/sleds_cross/riscv64.elf %}; do \
// RUN:   for flags in "" "-s" "--symbolize --no-demangle"; do \
// RUN:     llvm-xray extract $flags $binary > theirs.yaml && \
// RUN:     xgraph extract -q $flags $binary | diff theirs.yaml - || exit 1; done; done

// A map reads back as it was written, and is demangled on the way.
// RUN: xgraph extract -s prog -o map.yaml
// RUN: xgraph extract -s --no-demangle prog | xgraph extract -s - | diff map.yaml -
// RUN: gzip -c prog | xgraph extract -s - | diff map.yaml -

// llvm-xray refuses these CPUs.
// RUN: for cpu in hexagon mips mips64el s390x; do \
// RUN:   xgraph extract -s %traces/sleds_cross/$cpu.elf \
// RUN:     | FileCheck %s --check-prefix=CPU || exit 1; done
// CPU: id: 1, {{.*}} function-name: leaf,
// CPU: id: 2, {{.*}} function-name: hop,
// CPU: id: 3, {{.*}} function-name: _start,

// RUN: %exits 2 xgraph extract prog -o prog
// RUN: %exits 2 xgraph extract prog stripped

#define TRACED __attribute__((noinline))

static volatile int sink;

struct Bits {
  int value;
};

TRACED Bits operator|(Bits a, Bits b) {
  return {a.value | b.value};
}

template <typename Function> TRACED void call(Function function) {
  function();
}

TRACED void größe() {
  sink = 1;
}

[[clang::xray_always_instrument, clang::xray_log_args(1)]] TRACED void with_argument(int value) {
  __xray_customevent("event", 5);
  sink = value;
}

extern "C" TRACED void null() {
  größe();
}

int main() {
  call([] { with_argument((Bits{sink} | Bits{2}).value); });
}
