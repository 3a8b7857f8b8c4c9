// clang-format off
// Whatever ran and was not traced is told, with its cause.
// RUN: %fresh && %gcc_cc %s -o prog && %gcc_cc -shared -fPIC -DPLUGIN %s -o plugin.so
//
// RUN: xgraph record ./prog spawn 2>&1 | grep 'not traced: ./prog was started without LD_PRELOAD'
// RUN: %exits 1 xgraph record env -i sh -c ./prog 2>&1 | grep 'not written: sh was started without'
// RUN: xgraph record ./prog descriptors 2>&1 | grep 'not traced: .*prog: .*Too many open files'
// RUN: xgraph record ./prog dlmopen 2>&1 | grep 'not traced: ./plugin.so was loaded by dlmopen'
//
// A program that outlives the command, or starts after it.
// RUN: xgraph record ./prog daemon 2> said; rm running; grep 'prog is still running' said
// RUN: touch running && xgraph record sh -c './prog; while test -e running; do sleep 0.1; done &' \
// RUN:   2> said; rm running; grep -E 'sh outlives the command|sleep is still running' said
//
// No call is lost while threads load and unload a plugin, whether its code is copied or live.
// RUN: for options in '' '--overhead 1000%'; do xgraph record $options ./prog race && \
// RUN:   %counts | grep -x 'use_plugin>plugged: 1000' || exit 1; done
//
// RUN: %gcc_cc -shared -fPIC -nostartfiles -DPLUGIN %s -o plugin.so
// RUN: xgraph record ./prog dlopen 2>&1 | grep "not traced: .*plugin.so was loaded without the C lib"
// clang-format on
#ifdef PLUGIN
int plugged(int number) {
  return number + 1;
}
#else
#define _GNU_SOURCE /* NOLINT(*-reserved-identifier) */
#include <dlfcn.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) static void use_plugin(void *plugin) {
  if (!plugin || ((int (*)(int))dlsym(plugin, "plugged"))(1) != 2 || dlclose(plugin) != 0)
    abort();
}

static void *reload(void *unused) {
  for (int i = 0; i < 500; i++)
    use_plugin(dlopen("./plugin.so", RTLD_NOW));
  return unused;
}

static void start(char *self, char **environment) {
  pid_t child;
  int status;
  if (posix_spawn(&child, self, NULL, NULL, (char *[]){self, NULL}, environment) != 0 ||
      waitpid(child, &status, 0) != child || status)
    abort();
}

int main(int argc, char **argv) {
  const char *how = argc > 1 ? argv[1] : "";
  if (!strcmp(how, "spawn"))
    start(argv[0], (char *[]){"LANG=C", NULL});
  if (!strcmp(how, "descriptors")) {
    closefrom(3);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){4, 4});
    start(argv[0], environ);
  }
  if (!strcmp(how, "dlopen"))
    use_plugin(dlopen("./plugin.so", RTLD_NOW));
  if (!strcmp(how, "dlmopen"))
    use_plugin(dlmopen(LM_ID_NEWLM, "./plugin.so", RTLD_NOW));
  if (!strcmp(how, "daemon") && fclose(fopen("running", "w")) == 0 && daemon(1, 0) == 0)
    while (access("running", F_OK) == 0)
      usleep(10000);
  if (!strcmp(how, "race")) {
    pthread_t other;
    pthread_create(&other, NULL, reload, NULL);
    reload(NULL);
    pthread_join(other, NULL);
  }
  return 0;
}
#endif
