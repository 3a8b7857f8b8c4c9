// clang-format off
// Arguments that are not where the usual convention would have them, and a struct that is no string.
// RUN: %fresh && g++ -O2 -g %s -o prog
// RUN: xgraph record --label after_copy:number --label windows:number -- ./prog
// RUN: %S/Inputs/rows | grep -cF '[42]: 1' | grep -x 2
// RUN: %exits 2 xgraph record --label stock:item -- ./prog 2>&1 | grep 'neither an integer nor a string'
// clang-format on
#define CALLED __attribute__((noinline))

volatile long sink;

struct Copied {
  Copied() = default;
  Copied(const Copied &other, int more = 0) : first(other.first + more) {}
  long first = 1, second = 2;
};

struct Item {
  const char *name;
  int count;
};

CALLED void after_copy(Copied copied, int number) { // NOLINT(performance-unnecessary-value-param)
  sink = number + copied.first;
}

CALLED __attribute__((ms_abi)) void windows(int number) {
  sink = number;
}

CALLED void stock(Item item) {
  sink = item.count + *item.name;
}

int main(int count, char **) {
  after_copy(Copied(), 41 + count);
  windows(41 + count);
  stock({"apples", count});
}
