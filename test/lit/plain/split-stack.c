// A function that moves to a new piece of stack is left alone.
// RUN: %fresh && gcc -fsplit-stack %s -o prog
// RUN: xgraph record ./prog 2> notes && grep 'could not be patched safely' notes

static int descend(int depth) {
  volatile char bytes[1000];
  bytes[0] = 1;
  return depth ? descend(depth - 1) + bytes[0] : 0;
}

int main(void) {
  return descend(20000) != 20000;
}
