#include <unistd.h>

static volatile unsigned sink;

__attribute__((noinline)) void tiny(void) {
  sink++;
}

__attribute__((noinline)) void sometimes_slow(long turn) {
  if (turn % 2000 == 1000)
    usleep(3000);
  sink++;
}

__attribute__((noinline)) void step(long turn) {
  for (int i = 0; i < 200; i++)
    tiny();
  sometimes_slow(turn);
  sink++;
}

int main(void) {
  for (long turn = 0; turn < 50000; turn++)
    step(turn);
  return 0;
}
