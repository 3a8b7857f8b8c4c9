/* Usage: distinct_labels CALLS. Each call has a key of its own. */
#include <stdio.h>
#include <stdlib.h>

volatile char sink;

__attribute__((noinline)) void submit(long number) {
  sink = (char)number;
}

__attribute__((noinline)) void look_up(const char *key, long number) {
  sink = (char)(key[0] + number);
}

int main(int count, char **arguments) {
  for (long i = 0, calls = count > 1 ? strtol(arguments[1], NULL, 10) : 0; i < calls; i++) {
    char key[32];
    snprintf(key, sizeof key, "user:%ld", i);
    submit(i);
    look_up(key, i);
  }
}
