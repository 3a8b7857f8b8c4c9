__attribute__((noinline, xray_always_instrument, xray_log_args(1))) long logs(long number) {
  __xray_customevent("custom", 6);
  return 2 * number;
}

int main(int argc, char **argv) {
  (void)argv;
  long sum = 0;
  for (long i = 0; i < 3; i++)
    sum += logs(argc * 5000000000 + i);
  return sum != 30000000006;
}
