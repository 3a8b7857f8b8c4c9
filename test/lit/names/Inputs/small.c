static volatile int sink;

__attribute__((noinline)) static void leaf(void) {
  sink++;
}

int main(void) {
  for (int i = 0; i < 3; i++)
    leaf();
  return 0;
}
