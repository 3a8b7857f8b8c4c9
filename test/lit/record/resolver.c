// clang-format off
// A library's IFUNC resolver runs before the loader has relocated the runtime, and may call functions
// that the runtime interposes.
// RUN: %fresh && cc -shared -fPIC -Wl,-z,now -DLIBRARY %s -o libresolves.so
// RUN: %xray_cc %s ./libresolves.so -o prog && ./prog && xgraph record ./prog
// clang-format on
#ifdef LIBRARY
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int right(void) {
  return 0;
}

static int wrong(void) {
  return 1;
}

static int (*resolve(void))(void) {
  const int works = syscall(SYS_getpid) > 0 && syscall(SYS_close, -1) == -1;
  return works && prctl(PR_GET_DUMPABLE) == 1 ? right : wrong;
}

static int chosen(void) __attribute__((ifunc("resolve")));

int status(void) {
  return chosen();
}
#else
int status(void);

int main(void) {
  return status();
}
#endif
