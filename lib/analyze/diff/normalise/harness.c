#include "analyze/diff/normalise/harness.h"

#include <glib.h>
#include <string.h>

/* These are how names begin. nanobench, criterion and Rust's own harness inline the benchmark.
 */
static const char *const loops[] = {"Catch::Benchmark::Chronometer::measure<",
                                    "ankerl::nanobench::Bench& ankerl::nanobench::Bench::run<",
                                    "criterion::bencher::Bencher",
                                    "<criterion::bencher::Bencher",
                                    "test::bench::ns_iter_inner",
                                    "test::bench::iter"};
static const char *const scopes[] = {
    "benchmark::internal::", "benchmark::State::", "Catch::",      "ankerl::nanobench::",
    "criterion::",           "<criterion::",       "test::bench::"};

static bool begins_with_any(const char *name, const char *const *starts, size_t count) {
  name += g_str_has_prefix(name, "void ") ? strlen("void ") : 0; /* as a template's begins */
  bool found = false;
  for (size_t i = 0; i < count; i++)
    found |= g_str_has_prefix(name, starts[i]);
  return found;
}

/* Those of the function itself, and not of one that it is local to or a template over. */
static const char *own_parameters(const char *name) {
  const char *suffix = strstr(name, " (."), *at = suffix ? suffix : name + strlen(name);
  for (int depth = 0; at-- > name;) {
    depth += (*at == ')') - (*at == '(');
    if (*at == '(' && !depth)
      return at;
  }
  return "";
}

bool xg_is_google_benchmark(const char *name) {
  return strstr(own_parameters(name), "benchmark::State&");
}

bool xg_is_harness_loop(const char *name) {
  return begins_with_any(name, loops, G_N_ELEMENTS(loops)) || xg_is_google_benchmark(name) ||
         strstr(own_parameters(name), "Catch::Benchmark::Chronometer");
}

bool xg_marks_harness_loop(const char *name) {
  return g_str_has_prefix(name, "ankerl::nanobench::detail::IterationLogic::numIters");
}

bool xg_is_harness_code(const char *name) {
  return begins_with_any(name, scopes, G_N_ELEMENTS(scopes));
}
