/* A run of very many calls is traced once, with its shortest functions counted.
 * RUN: %fresh && %xray_cc %s -o prog
 * RUN: xgraph compare --base ./prog --head ./prog --threshold 10000% --time-limit 1ms --keep same
 * RUN: %show count timed < same/head.1.json | grep -x 'tiny: 20000000 False'
 */
__attribute__((noinline)) static void tiny(void) {
  __asm__ volatile("");
}

int main(void) {
  for (int i = 0; i < 20000000; i++)
    tiny();
  return 0;
}
