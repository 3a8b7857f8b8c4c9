// --when takes the names that tail takes.
// RUN: %fresh && %xray_cxx %s -o server
// RUN: xgraph record --standby -- ./server 'xgraph snapshot $PPID --when "handle>1us" -o s.xray'
// RUN: xgraph tail s.xray --function handle --above 1us | grep handle
#include <cstdlib>
#include <thread>
#include <unistd.h>

namespace {
[[gnu::noinline]] int handle(int microseconds) {
  return usleep(microseconds) + 1;
}
} // namespace

int main(int, char **argv) {
  std::thread([argv] { _exit(system(argv[1]) != 0); }).detach();
  while (handle(200))
    continue;
}
