/* The caller keeps values in registers that an ordinary callee may change.
 * RUN: %fresh && %xray_cc -O2 %s -o prog && ./prog > untraced
 * RUN: xgraph record ./prog | cmp - untraced
 */
#include <stdio.h>

static volatile long source = 3;

__attribute__((noinline, preserve_most)) static void seldom(void) {
  source += 7;
}

int main(void) {
  const long a = source, b = source * 3, c = source + 5, d = source * 7, e = source + 11,
             f = source * 13, g = source + 17, h = source * 19, i = source + 23, j = source * 29,
             k = source + 31, l = source * 37, m = source + 41;
  seldom();
  printf("%ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld\n", a, b, c, d, e, f, g, h, i, j, k,
         l, m);
  return 0;
}
