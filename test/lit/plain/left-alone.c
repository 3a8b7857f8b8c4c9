// clang-format off
// Code that a program makes as it runs is left alone, and so is Go's. A line says so.
// RUN: %fresh && %gcc_cc %s -o prog && xgraph record ./prog 2>&1 | grep 'JIT-compiled code is not traced'
// RUN: %counts | grep 'main>called_back: '
// RUN: objcopy --add-section .go.buildinfo=/dev/null prog go-prog
// RUN: %exits 1 xgraph record ./go-prog 2> said | grep -x ran && grep 'go-prog is Go code, which is left alone' said
// clang-format on
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int called_back(void) {
  return usleep(30000);
}

int main(void) {
  static const char jump_to_argument[] = "\xFF\xE7";
  void *code = mmap(NULL, sizeof jump_to_argument, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, jump_to_argument, sizeof jump_to_argument);
  for (int i = 0; i < 12; i++)
    ((int (*)(int (*)(void)))code)(called_back);
  return puts("ran") < 0;
}
