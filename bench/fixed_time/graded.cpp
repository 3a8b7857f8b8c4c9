// Twenty benchmarks of yaml-cpp. With SLOWER in the environment, each does its argument's
// percentage more work, so the true change is known, and no code moves.
#if __has_include(<yaml-cpp/yaml.h>)
#include <benchmark/benchmark.h>
#include <yaml-cpp/yaml.h>

#include <cstdlib>

static void BM_parse(benchmark::State &state) {
  const long rounds = 100 + (std::getenv("SLOWER") ? state.range(0) : 0);
  for (auto _ : state)
    for (long i = 0; i < rounds; i++)
      benchmark::DoNotOptimize(YAML::Load("a: 1"));
}
BENCHMARK(BM_parse)->ArgsProduct({{0, 3, 5, 10, 20}, {1, 2, 3, 4}});
BENCHMARK_MAIN();
#endif
