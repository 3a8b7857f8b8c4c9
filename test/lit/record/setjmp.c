// clang-format off
// A longjmp ends the frames that it leaves, whatever the C library keeps in a jmp_buf.
// RUN: %fresh && cc -shared -fPIC %S/Inputs/other_setjmp.S -o libother.so
// RUN: %xray_cc %s -o clang-built && %gcc_cc %s -o gcc-built
// RUN: for program in clang-built gcc-built; do for library in '' ./libother.so; do \
// RUN:   xgraph record env LD_PRELOAD="$library:%build/lib/xgraph/libxgraph-record.so" ./$program && \
// RUN:   xgraph trace.xray --strict -f json > profile.json && \
// RUN:   python3 %S/Inputs/blocked.py profile.json catcher || exit 1; done; done
// clang-format on
#undef _FORTIFY_SOURCE /* NOLINT(*-reserved-identifier) */
#include <setjmp.h>
#include <unistd.h>

static volatile int sink;
static jmp_buf landing;

__attribute__((noinline)) static void thrower(void) {
  if (!sink)
    longjmp(landing, 1);
}

__attribute__((noinline)) static void middle(void) {
  thrower();
  sink++;
}

__attribute__((noinline)) static void catcher(void) {
  if (!setjmp(landing))
    middle();
  usleep(20000);
  sink = 0;
}

int main(void) {
  catcher();
  return sink;
}
