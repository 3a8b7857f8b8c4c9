#if __has_include(<yaml-cpp/yaml.h>)
#include "yaml_cases.h"

#include <benchmark/benchmark.h>

#define CASE(name)                                                                                 \
  static void BM_##name(benchmark::State &state) {                                                 \
    const yaml_cases cases;                                                                        \
    for (auto _ : state)                                                                           \
      benchmark::DoNotOptimize(cases.name());                                                      \
  }                                                                                                \
  BENCHMARK(BM_##name)

CASE(parse);
CASE(emit);
CASE(clone);
CASE(encode);
BENCHMARK_MAIN();
#endif
