// After each way of leaving frames, the catcher sleeps.
#include <csetjmp>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART extern "C" __attribute__((noinline))

static volatile int sink;
static std::jmp_buf escape;

APART void cleans_up() {
  sink = 0;
}
struct guard {
  __attribute__((always_inline)) ~guard() {
    cleans_up();
  }
};

APART void leaves(int how) {
  if (how == 1)
    throw 1;
  if (how == 2)
    std::longjmp(escape, 1);
  if (how == 3)
    pthread_exit(nullptr);
  if (how == 4)
    _exit(0);
}
APART void passes_on(int how) {
  leaves(how + sink);
  sink = 0;
}
APART void *has_guard(void *how) {
  const guard own;
  passes_on(how ? 1 : 3);
  return nullptr;
}
APART void catches() {
  try {
    has_guard(escape);
  } catch (int) {
  }
  sink = usleep(1);
}
APART void lands() {
  if (!setjmp(escape))
    passes_on(2);
  sink = usleep(1);
}
APART void vforks() {
  if (!vfork())   // NOLINT(*vfork)
    passes_on(4); // NOLINT(*-unix.Vfork)
  sink = usleep(1);
  wait(nullptr);
}

int main() { // NOLINT(*-exception-escape)
  for (int i = 0; i < 3; i++) {
    catches();
    lands();
    vforks();
  }
  pthread_t thread;
  return pthread_create(&thread, nullptr, has_guard, nullptr) || pthread_join(thread, nullptr);
}
