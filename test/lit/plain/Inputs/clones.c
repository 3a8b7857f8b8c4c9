/* gcc makes a cold part, a part that it splits off, and a copy for a constant argument. */
#include <stdio.h>
#include <stdlib.h>

static volatile int sink;

__attribute__((noinline, cold)) static void rare(int number) {
  sink = number;
}

__attribute__((noinline)) void has_cold(int number) {
  if (number % 10 == 0) {
    rare(number);
    sink++;
  }
  sink++;
}

__attribute__((noinline)) static int has_copy(int number, int constant) {
  return sink = number * constant;
}

void has_part(int number) {
  if (number % 2)
    return;
  for (int i = 0; i < number; i++)
    fprintf(stderr, "%.0s%.0s", getenv("PATH"), getenv("PATH"));
  fflush(stderr), fflush(stdout), fflush(stderr), fflush(stdout), fflush(stderr), fflush(stdout);
}

void (*volatile pointer)(int) = has_part;

int main(void) {
#ifdef __clang__
  void (*nested)(int) = rare; /* it has no nested functions */
#else
  __attribute__((noinline)) int nested(int number) {
    return sink += number;
  }
#endif
  for (int i = 0; i < 20; i++) {
    has_cold(i);
    has_copy(i, 3);
    pointer(i);
    has_part(i);
    nested(i);
  }
  return 0;
}
