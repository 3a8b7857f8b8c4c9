// clang-format off
// A span joins an address only within its process, and knows one also if it is low and has no type.
// RUN: %fresh && gcc -no-pie %s -o prog
// RUN: xgraph record --span 'job=submit:arg1..run:arg1' -- ./prog 2>&1 | grep 'lacks 2 of its 4 requests'
// RUN: xgraph trace.xray -f json | python3 -c "import json, sys; p = json.load(sys.stdin); \
// RUN:   [job] = [f for f in p['functions'] if f['name'] == 'job']; \
// RUN:   assert job['count'] == 2 and job['min'] > 0.09 * p['ticks_per_second'], job"
// clang-format on
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void submit(char *request) {
  *request = 1;
}

static void run(char *request) {
  *request = 0;
}

int main(void) {
  char *request = malloc(1);
  const pid_t child = fork();
  submit(request);
  usleep(child ? 0 : 50000);
  submit(request);
  usleep(100000);
  run(request);
  free(request);
  return child && wait(NULL) != child;
}
