#if __has_include(<yaml-cpp/yaml.h>)
#include "yaml_cases.h"

#include <chrono>
#include <cstdio>

template <class Work> static void measure(const char *name, Work work) {
  using clock = std::chrono::steady_clock;
  long count = 0;
  for (const auto end = clock::now() + std::chrono::milliseconds(30); clock::now() < end; count++)
    work();
  std::printf("%s: %ld\n", name, count);
}

int main() {
  const yaml_cases cases;
  measure("parse", [&] { cases.parse(); });
  measure("emit", [&] { cases.emit(); });
  measure("clone", [&] { cases.clone(); });
  measure("encode", [&] { cases.encode(); });
}
#endif
