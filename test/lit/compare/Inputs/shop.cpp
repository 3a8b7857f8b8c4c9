// A benchmark that mostly waits, so that a busy machine cannot change the verdict on it.
#include <algorithm>
#include <unistd.h>
#include <vector>

static volatile int sink;

#ifdef RENAMED
#define price cost
#endif

[[gnu::noinline]] void price() {
  usleep(500);
  sink++;
}

[[gnu::noinline]] void list_items() {
#ifdef SLOW
  std::vector<int> items(200000);
  for (int i = 0; i < 200000; i++)
    items[i] = i * 7919 % 10007;
  std::stable_sort(items.begin(), items.end());
  sink = items[5];
#endif
  usleep(500);
  sink++;
}

int main() {
  for (int i = 0; i < 30; i++) {
    price();
    if (i % 3 == 0)
      list_items();
  }
  usleep(40000);
  return 0;
}
