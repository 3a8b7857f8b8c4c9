#if __has_include(<yaml-cpp/yaml.h>)
#include "yaml_cases.h"

#define CATCH_CONFIG_MAIN
#define CATCH_CONFIG_ENABLE_BENCHMARKING
#include <catch2/catch.hpp>

TEST_CASE("yaml-cpp") {
  const yaml_cases cases;
  BENCHMARK("parse") {
    return cases.parse();
  };
  BENCHMARK("emit") {
    return cases.emit();
  };
  BENCHMARK("clone") {
    return cases.clone();
  };
  BENCHMARK("encode") {
    return cases.encode();
  };
}
#endif
