// What the programs of bench/fibers measure of themselves.
#ifndef BENCH_LATENCIES_H
#define BENCH_LATENCIES_H

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <vector>

#define APART __attribute__((noinline))

inline std::atomic<int> sink;
inline std::mutex latencies_lock;
inline std::vector<double> latencies;

struct stopwatch {
  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();
  double microseconds() const {
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - began)
        .count();
  }
  void stop() const {
    const double took = microseconds();
    const std::scoped_lock held(latencies_lock);
    latencies.push_back(took);
  }
};

inline void spin(std::chrono::microseconds length) {
  for (const stopwatch watch; watch.microseconds() < static_cast<double>(length.count());)
    continue;
}

inline void print_latencies() {
  std::sort(latencies.begin(), latencies.end());
  std::printf("%.1f %.1f\n", latencies[latencies.size() / 2],
              latencies[latencies.size() * 99 / 100]);
}

#endif
