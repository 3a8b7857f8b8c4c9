/* Sleeps for 100 ms in `nap`, with enough calls around it to fill several of FDR's buffers. */
#include <unistd.h>

static volatile int sink;

__attribute__((noinline)) static void tick(void) {
  sink++;
}

__attribute__((noinline)) static void nap(void) {
  usleep(100000);
  sink++;
}

int main(void) {
  for (int i = 0; i < 20000; i++) {
    tick();
    if (i == 10000)
      nap();
  }
  return 0;
}
