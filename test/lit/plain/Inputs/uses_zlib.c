/* A handler whose time is in libraries, with wrappers that end in a jump into one. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define APART __attribute__((noinline))

#ifdef PLUGIN
int plugged(void) {
  return getuid() == (uid_t)-1;
}
#else
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile size_t size = 1 << 20;

APART void wipe(Bytef *bytes) {
  memset(bytes, 1, size);
}

APART void unlock(void) {
  pthread_mutex_unlock(&lock);
}

APART int compare(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

APART int handle(void) {
  Bytef *from = malloc(size), packed[1 << 16];
  wipe(from);
  const int failure = compress2(packed, &(uLongf){sizeof packed}, from, size, 1);
  free(from);
  qsort((const char *[]){"b", "a"}, 2, sizeof(char *), compare);
  pthread_mutex_lock(&lock);
  unlock();
  return failure + usleep(2000);
}

int main(int argc, char **argv) {
  int failures = 0;
  for (int i = 0; i < 5; i++)
    failures += handle();
  if (argc > 1)
    failures += ((int (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "plugged"))();
  return failures;
}
#endif
