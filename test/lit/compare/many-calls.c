/* A run of very many calls is traced whole only if there is a change to find.
 * A busy machine can make the function seem slow now and then, and then it stays traced.
 * ALLOW_RETRIES: 3
 * RUN: %fresh && %xray_cc %s -o prog
 * RUN: xgraph compare --base ./prog --head ./prog --threshold 10000% --time-limit 1ms --keep same
 * RUN: grep '"left_out":\["tiny"' same/head.1.json
 *
 * RUN: xgraph compare --base ./prog --head './prog; sleep 0.3' --keep slower
 * RUN: %show count < slower/base.1.json | grep -x 'tiny: 20000000'
 * RUN: %show count < slower/head.1.json | grep -x 'tiny: 20000000'
 */
__attribute__((noinline)) static void tiny(void) {
  __asm__ volatile("");
}

int main(void) {
  for (int i = 0; i < 20000000; i++)
    tiny();
  return 0;
}
