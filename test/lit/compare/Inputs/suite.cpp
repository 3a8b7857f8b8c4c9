// Fifty benchmarks that sleep, so that a busy machine cannot change the verdict on them. With SLOW,
// one of them makes its call four times in an iteration.
#include <benchmark/benchmark.h>
#include <cmath>
#include <cstdlib>
#include <unistd.h>

static volatile int sink;

[[gnu::noinline]] static void lookup() {
  usleep(500);
  sink = 1;
}

static void BM_same(benchmark::State &state) {
  while (state.KeepRunning())
    lookup();
  state.counters["real_time"] = NAN;
}
BENCHMARK(BM_same)->DenseRange(1, 49)->Iterations(2);

static void BM_lookup(benchmark::State &state) {
  const int calls = std::getenv("SLOW") ? 4 : 1;
  if (std::getenv("BROKEN"))
    state.SkipWithError("no such table");
  while (state.KeepRunning())
    for (int i = 0; i < calls; i++)
      lookup();
}
BENCHMARK(BM_lookup)->Name("lookup<a|b>(+)")->UseRealTime();

BENCHMARK_MAIN();
