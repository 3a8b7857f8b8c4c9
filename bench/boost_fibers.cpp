// Usage: boost_fibers THREADS
// fetch_user waits 1 ms, and render runs for 200 µs. fetch_order waits 10 ms, and 40 ms in 2% of
// the calls. Several threads steal the fibers from one another.
#include "latencies.h"

#include <boost/fiber/all.hpp>
#include <thread>

namespace fibers = boost::fibers;
using namespace std::chrono_literals;

APART void render() {
  spin(200us);
  sink++;
}

APART void fetch_user() {
  boost::this_fiber::sleep_for(1ms);
  sink++;
}

APART void fetch_order(int number) {
  boost::this_fiber::sleep_for(number % 50 ? 10ms : 40ms);
  sink++;
}

APART void handle_user() {
  fetch_user();
  render();
  sink++;
}

APART void handle_request(int number) {
  const stopwatch watch;
  fetch_order(number);
  watch.stop();
}

int main(int count, char **words) { // NOLINT(bugprone-exception-escape)
  const unsigned thread_count = count > 1 ? std::strtoul(words[1], nullptr, 0) : 1;
  fibers::barrier done(thread_count);
  std::vector<std::thread> threads(thread_count - 1);
  for (std::thread &thread : threads)
    thread = std::thread([&] {
      fibers::use_scheduling_algorithm<fibers::algo::work_stealing>(thread_count);
      done.wait();
    });
  if (thread_count > 1)
    fibers::use_scheduling_algorithm<fibers::algo::work_stealing>(thread_count);
  std::vector<fibers::fiber> all;
  for (int i = 0; i < 4; i++) {
    all.emplace_back([] {
      for (int j = 0; j < 200; j++)
        handle_user();
    });
    all.emplace_back([] {
      for (int j = 0; j < 50; j++)
        handle_request(j);
    });
  }
  for (fibers::fiber &each : all)
    each.join();
  done.wait();
  for (std::thread &thread : threads)
    thread.join();
  print_latencies();
}
