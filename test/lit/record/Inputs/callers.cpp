// Calls whose callers a trace alone gets wrong.
#include <csetjmp>
#include <cstdlib>
#include <stdexcept>
#include <unistd.h>

#ifdef __clang__
#define APART extern "C" __attribute__((noinline))
#else
#define APART extern "C" __attribute__((noipa))
#endif

static volatile int sink;
static std::jmp_buf escape;

APART void target() {
  sink = 1;
}
APART void other() {
  sink = 2;
}
void (*volatile pointer)() = target;
APART void jumps() {
  sink = 3;
  target();
}
APART void jumps_on() {
  sink = 4;
  jumps();
}
APART void jumps_by_pointer() {
  pointer();
}
APART void jumps_away() {
  srand(sink); // NOLINT(cert-*)
}
APART int jumps_to_sleep() {
  return usleep(20000);
}
void (*volatile handlers[])() = {jumps_away, other};

APART void throws() {
  throw std::runtime_error("on purpose");
}
APART void passes_on() {
  throws();
  sink = 5;
}
APART void after_catch() {
  sink = 6;
}
APART void catches() {
  for (int i = 0; i < 10; i++) {
    try {
      passes_on();
    } catch (const std::exception &) {
      usleep(2000);
      after_catch();
    }
  }
  sink = 7;
}

APART void leaps() {
  std::longjmp(escape, 1);
}
APART void lands() {
  if (!setjmp(escape))
    leaps();
  usleep(20000);
  after_catch();
  sink = 8;
}

APART void ping(int turns);
APART void pong(int turns) {
  sink = turns;
  ping(turns - 1);
}
APART void ping(int turns) {
  if (turns)
    pong(turns);
}

int main() {
  for (int i = 0; i < 10; i++) {
    jumps_on();
    jumps_by_pointer();
    jumps_away();
    other();
  }
  for (int i = 0; i < 10 + sink * 0; i++)
    handlers[i % 2]();
  jumps_to_sleep();
  catches();
  lands();
  ping(1000);
  return 0;
}
