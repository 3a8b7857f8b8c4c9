/* Usage: saves_result CALLS. Makes that many, and then writes a file to the working folder. */
#include <stdio.h>
#include <stdlib.h>

static volatile long sink;

__attribute__((noinline)) static void leaf(void) {
  sink++;
}

__attribute__((noinline)) static void work(long calls) {
  while (calls--)
    leaf();
  sink++;
}

int main(int argc, char **argv) {
  work(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
  FILE *result = fopen("result", "w");
  return !result || fprintf(result, "%65536ld\n", sink) < 0 || fclose(result) != 0;
}
