// Hot short functions that are reached in every way. Its calls do not vary from run to run.
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACED extern "C" __attribute__((noinline))

static thread_local volatile unsigned sink;
static thread_local jmp_buf landing;
static const unsigned rounds = 60000;

TRACED void leaf(unsigned i) {
  sink = sink + i;
}

TRACED void other_leaf(unsigned i) {
  sink = sink ^ i;
}

static void (*volatile const targets[])(unsigned) = {leaf, other_leaf};

TRACED void jumps(unsigned i) {
  sink = sink + 1;
  leaf(i);
}

TRACED void jumps_twice(unsigned i) {
  sink = sink + 2;
  i % 3 ? jumps(i) : other_leaf(i);
}

TRACED void jumps_by_pointer(unsigned i) {
  targets[i % 2](i);
}

static void (*volatile const jumpers[])(unsigned) = {jumps, jumps_twice, jumps_by_pointer, leaf};

TRACED unsigned recurses(unsigned depth) {
  const unsigned deeper = depth ? recurses(depth - 1) : 0;
  sink = sink + deeper;
  return sink;
}

TRACED int compares(const void *a, const void *b) {
  leaf(1);
  return *static_cast<const int *>(a) - *static_cast<const int *>(b);
}

TRACED void sorts(void) {
  int numbers[] = {3, 1, 2};
  qsort(numbers, 3, sizeof *numbers, compares);
  sink = sink + numbers[0];
}

TRACED void rare(void) {
  sink = sink + 3;
}

TRACED void inner(unsigned i) {
  if (i % 5000 == 0)
    rare();
  sink = sink + 4;
}

TRACED void outer(unsigned i) {
  inner(i);
  sink = sink + 5;
}

TRACED void takes_20_us(void) {
  for (const auto start = __builtin_ia32_rdtsc(); __builtin_ia32_rdtsc() - start < 60000;)
    continue;
}

TRACED void mostly_short(unsigned i) {
  if (i == rounds + 1)
    takes_20_us();
  sink = sink + 6;
}

TRACED void timed_jumper(unsigned i) {
  sink = sink + 7;
  mostly_short(i);
}

TRACED void leaves(unsigned i) {
  if (i % 3000 == 0)
    throw 1;
  if (i % 3000 == 1)
    longjmp(landing, 1);
}

TRACED void catches(unsigned i) {
  try {
    if (!setjmp(landing))
      leaves(i);
  } catch (int) {
    other_leaf(i);
  }
  sink = sink + 8;
}

TRACED void *work(void *) {
  for (unsigned i = 0; i < rounds; i++) {
    jumpers[i % 4](i);
    jumps_twice(i);
    recurses(i % 4);
    sorts();
    outer(i);
    mostly_short(i);
    catches(i);
    if (i % 1000 == 0)
      timed_jumper(i);
    // So that the recorder can follow, however crowded the machine is.
    if (i % 10000 == 0)
      usleep(10000);
  }
  timed_jumper(rounds + 1);
  sink = sink + 9;
  return nullptr;
}

int main(int argc, char **argv) {
  pthread_t thread;
  pthread_create(&thread, nullptr, work, nullptr);
  work(nullptr);
  pthread_join(thread, nullptr);
  const pid_t child = fork();
  work(nullptr);
  if (!child)
    _exit(0);
  waitpid(child, nullptr, 0);
  printf("%u\n", sink);
  fflush(stdout);
  if (argc > 1 && strcmp(argv[1], "dies") == 0)
    raise(SIGKILL);
  return 0;
}
