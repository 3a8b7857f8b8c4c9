// clang-format off
// An instruction that has moved can still raise an exception, which its own function catches, and a
// thread that is cancelled anywhere runs its destructors.
// RUN: %fresh && %gcc_cxx -O2 -fnon-call-exceptions %s -o prog && ./prog > untraced
// RUN: xgraph record ./prog | cmp - untraced && %counts | grep -x 'main>loads: 2'
// clang-format on
#include <csignal>
#include <cstdio>
#include <pthread.h>
#include <unistd.h>

#define APART extern "C" __attribute__((noinline))

static volatile int sink, destroyed, began;
static int *volatile nowhere;

APART int loads(const int *from) {
  try {
    return *from;
  } catch (int number) {
    return -number;
  }
}

APART void spins() {
  sink = sink + 1;
}

APART void loops() {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr); // NOLINT(cert-*, concurrency-*)
  for (began = 1;;)
    spins();
}

void (*volatile work)() = loops;

static void *run(void *) {
  struct guard {
    ~guard() {
      destroyed = destroyed + 1;
    }
  } own;
  work();
  return nullptr;
}

int main() {
  struct sigaction action = {};
  action.sa_handler = [](int number) { throw number; };
  action.sa_flags = SA_NODEFER;
  sigaction(SIGSEGV, &action, nullptr);
  const int one = 1;
  std::printf("%d %d\n", loads(&one), loads(nowhere));
  for (int i = 0; i < 40; i++) {
    pthread_t thread;
    began = 0;
    pthread_create(&thread, nullptr, run, nullptr);
    while (!began)
      usleep(100);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
  }
  std::printf("%d\n", destroyed);
}
