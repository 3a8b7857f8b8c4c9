/* The two builds give the same ids to different functions. */
#include <string.h>
#include <unistd.h>

#ifdef OLD
#define FIRST slow
#define SECOND fast
#else
#define FIRST fast
#define SECOND slow
#endif

__attribute__((noinline)) int FIRST(int microseconds) {
  return usleep(microseconds) + 1;
}

__attribute__((noinline)) int SECOND(int microseconds) {
  return usleep(microseconds) + 2;
}

#ifndef LIBRARY
int main(int argc, char **argv) {
  memset(argv[0], 'x', strlen(argv[0])); /* a process title */
  return slow(50000) + fast(argc) != 3;
}
#endif
