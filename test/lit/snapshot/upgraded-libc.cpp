// clang-format off
// A server whose C library has been replaced on disk, and whose mappings keep changing, is attached
// to by a thread's id. Its own methods are no lock's wrappers, although their names end so.
// ALLOW_RETRIES: 0
// RUN: %fresh && %gcc_cxx %s -o prog && mkdir lib && cp $(gcc -print-file-name=libc.so.6) lib
// RUN: LD_LIBRARY_PATH=lib ./prog & until test $(ls /proc/$!/task | wc -l) = 2; do sleep 0.05; done; \
// RUN:   test $(id -u) != 0 || rm lib/*; thread=$(ls /proc/$!/task | grep -vx $!); \
// RUN:   for i in 1 2 3 4; do xgraph snapshot $thread --for 100ms; grep -c xgraph /proc/$!/maps; done > counts; \
// RUN:   kill $!; wait
// RUN: test $(sort -u counts | wc -l) = 1
// RUN: xgraph waits snapshot.xray | grep 'Store::ReadWithLock .*pthread_mutex_lock .*Store::CompactUnderLock'
// clang-format on
#include <mutex>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <thread>
#include <unistd.h>

#define APART __attribute__((noinline))

static std::mutex lock;
static volatile int sink;

struct Store {
  APART static void CompactUnderLock() {
    {
      const std::scoped_lock held(lock);
      usleep(5000);
    }
    sink = 1;
  }

  APART static void ReadWithLock() {
    { const std::scoped_lock held(lock); }
    sink = 2;
  }
};

int main() {
  alarm(60);
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  std::thread([] {
    for (;; usleep(1000))
      Store::CompactUnderLock();
  }).detach();
  for (size_t pages = 1;; pages = pages % 7 + 1) {
    sink = mmap(nullptr, 4096 * pages, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != nullptr;
    Store::ReadWithLock();
    usleep(2000);
  }
}
