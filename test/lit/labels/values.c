// clang-format off
// Values of every kind, wherever the calling convention or an optimiser has put them.
// RUN: %fresh && cp %s values.c
// RUN: for build in 'gcc -g -O0' 'gcc -g -O2' 'gcc -gdwarf-4 -O1' 'clang -g -O0' 'clang -g -O2' '%xray_cc'; do \
// RUN:   $build values.c -o values && xgraph record --label 'by_name:key' --label 'by_position:arg2' \
// RUN:     --label 'member:r->command->name' --label 'array:r.id' --label 'element:r->words[1]' \
// RUN:     --label 'enumerated:r->kind' --label 'fields:r->delta' --label 'fields:r->urgent' \
// RUN:     --label 'in_registers:p.second' --label 'on_stack:h' --label 'on_stack:big.words[2]' \
// RUN:     --label 'slice:s' --label 'bad:text' --label 'cloned:kind' -- ./values && \
// RUN:   %S/Inputs/rows | LC_ALL=C sort | FileCheck %s --match-full-lines --implicit-check-not=[ || exit 1; done
//
// CHECK: array [abcd]: 1
// CHECK: bad []: 3
// CHECK: bad [end]: 1
// CHECK: bad [{{(x){200}…}}]: 1
// CHECK: by_name [\xff;"<b]: 1
// CHECK: by_name [user:1]: 2
// CHECK: by_position [-7]: 1
// CHECK: cloned [3]: 2
// CHECK: element [second]: 1
// CHECK: enumerated [FAILED]: 1
// CHECK: fields [-3 true]: 1
// CHECK: in_registers [9]: 1
// CHECK: member []: 1
// CHECK: member [get]: 1
// CHECK: on_stack [8 30]: 1
// CHECK: slice [sli]: 1
//
// Without debug information a position counts the integers and pointers. A labelled function is
// timed, however short it is and whatever else is asked.
// RUN: gcc -O2 values.c -o bare
// RUN: xgraph record --skip by_ --overhead 1% --label by_name:arg1:string --label by_position:arg1:int \
// RUN:   --label on_stack:arg6:hex --label hot:arg1 -- ./bare 30000
// RUN: %S/Inputs/rows | FileCheck %s --check-prefix=BARE
// RUN: xgraph trace.xray -f json | %show count counted | grep -x 'hot: 30000 -'
// BARE-DAG: by_name [user:1]: 2
// BARE-DAG: by_position [-7]: 1
// BARE-DAG: on_stack [0x5]: 1
// BARE-DAG: hot [2]: 10000
//
// A mistake ends it before the program runs, and leaves the last trace.
// RUN: gcc -g -O2 values.c -o values && cp trace.xray kept.xray
// RUN: for label in by_nmae:key nothing_like_it:key by_name:kee 'member:r->comand' by_position:arg1 member:*r \
// RUN:     by_name:key:text by_name inlined:number; do \
// RUN:   %exits 2 xgraph record --label "$label" -- ./values 2>&1; done | FileCheck %s --check-prefix=WRONG --implicit-check-not=ran
// RUN: %exits 2 xgraph record --label by_name:key -- ./bare 2>&1 | grep 'build with -g'
// RUN: %exits 2 xgraph record --label by_name:kee -- sh -c './values; echo ran' | not grep ran
// RUN: cmp trace.xray kept.xray
// WRONG: no function 'by_nmae'; did you mean 'by_name'?
// WRONG: no function 'nothing_like_it'; it has {{.*}}by_name
// WRONG: 'kee' is not one of its arguments, which are key
// WRONG: 'r' has no member 'comand'; it has command, id, words, kind, delta and urgent
// WRONG: 'arg1' is a floating-point number
// WRONG: is neither an integer nor a string; its members are command, id
// WRONG: ':text' is not one of
// WRONG: it is not FUNCTION:VALUE
// WRONG: has inlined inlined everywhere
// clang-format on
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define CALLED __attribute__((noinline))

enum kind { READ, FAILED = -2 };
struct command {
  long flags;
  const char *name;
};
struct request {
  struct command *command;
  char id[4];
  char **words;
  enum kind kind;
  int delta : 5;
  bool urgent : 1;
};
struct pair {
  double weight;
  int first, second;
};
struct big {
  long words[4];
};
struct slice {
  size_t length;
  const char *data;
};

volatile long sink;

CALLED void by_name(const char *key) {
  sink = (long)key;
}
CALLED void by_position(double ratio, int number) {
  sink = (long)ratio + number;
}
CALLED void member(struct request *r) {
  sink = (long)r;
}
CALLED void array(struct request *r) {
  sink = (long)r + 1;
}
CALLED void element(struct request *r) {
  sink = (long)r + 2;
}
CALLED void enumerated(struct request *r) {
  sink = (long)r + 3;
}
CALLED void fields(struct request *r) {
  sink = (long)r + 4;
}
CALLED void in_registers(float before, struct pair p) {
  sink = (long)(before + p.weight) + p.first + p.second;
}
CALLED struct big on_stack(int a, int b, struct big big, int c, int d, int e, int f, short h) {
  sink = a + b + c + d + e + f + h;
  return big;
}
CALLED void slice(struct slice s) {
  sink = (long)s.data + (long)s.length;
}
CALLED void bad(const char *text) {
  sink = (long)text + 5;
}
CALLED void hot(long number) {
  sink = number + 6;
}
CALLED static void cloned(int unused, int constant, int kind) {
  (void)unused;
  sink = (long)constant * kind;
}
static inline void inlined(int number) {
  sink = number;
}

int main(int count, char **arguments) {
  puts("ran");
  struct request request = {&(struct command){0, "get"},
                            {'a', 'b', 'c', 'd'},
                            (char *[]){"first", "second"},
                            FAILED,
                            -3,
                            1};
  /* Some versions of clang would make a copy of the function for each constant. */
  const char *volatile user = "user:1", *volatile odd = "\xff;\"<b";
  by_name(user), by_name(user), by_name(odd);
  by_position(0.5, -7);
  member(&request), member(&(struct request){.command = (void *)0xdead0000});
  array(&request), element(&request), enumerated(&request), fields(&request);
  in_registers(1, (struct pair){2, 8, 9});
  on_stack(1, 2, (struct big){{10, 20, 30, 40}}, 3, 4, 5, 6, 8);
  slice((struct slice){3, "slice"});
  sink = 3;
  const int kind = (int)sink;
  cloned(1, 5, kind), cloned(2, 5, kind), inlined(kind);

  char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4096, 4096, PROT_NONE);
  bad(NULL), bad((char *)-1), bad(pages + 4096), bad(memset(pages, 'x', 300));
  bad(memcpy(pages + 4092, "end", 4));
  for (long i = 0, calls = count > 1 ? strtol(arguments[1], NULL, 10) : 0; i < calls; i++)
    hot(i % 3);
}
