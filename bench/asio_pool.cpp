// Jobs in Asio's thread pool, which now and then queue behind a long one. It prints the median and
// the p99 of their latencies, in nanoseconds.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <unistd.h>
#include <utility>
#include <vector>

#include <boost/asio.hpp>

using namespace std::chrono;

volatile int sink;

__attribute__((noinline)) void spin(microseconds length) {
  for (const auto end = steady_clock::now() + length; steady_clock::now() < end;)
    sink = 1;
}

__attribute__((noinline)) void small_job() {
  spin(20us);
  sink = 1;
}

__attribute__((noinline)) void big_job() {
  spin(20ms);
  sink = 1;
}

int main() { // NOLINT(bugprone-exception-escape)
  std::vector<nanoseconds> latencies;
  boost::asio::thread_pool pool(1);
  for (int i = 0; i < 1000; i++) {
    if (i % 200 == 0)
      boost::asio::post(pool, [] { big_job(); });
    boost::asio::post(pool, [&latencies, posted = steady_clock::now()] {
      small_job();
      latencies.push_back(steady_clock::now() - posted);
    });
    usleep(500);
  }
  pool.join();
  std::sort(latencies.begin(), latencies.end());
  std::printf("%ld %ld\n", latencies[500].count(), latencies[990].count());
}
