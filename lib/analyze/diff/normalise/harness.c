#include "analyze/diff/normalise/harness.h"

#include <glib.h>
#include <string.h>

/* Of Google Benchmark, Catch2, nanobench, criterion and Rust's own. A loop's is any part of its
 * name, which may be a parameter, and the others are how a name begins. */
static const char *const loops[] = {"benchmark::State&",
                                    "Catch::Benchmark::Chronometer",
                                    "Catch::Benchmark::Detail::repeater<",
                                    "ankerl::nanobench::Bench::run<",
                                    "criterion::bencher::Bencher",
                                    "test::bench::ns_iter_inner"};
static const char *const scopes[] = {
    "benchmark::internal::", "benchmark::State::", "Catch::",
    "ankerl::nanobench::",   "criterion::",        "test::bench::"};

bool xg_is_harness_loop(const char *name) {
  bool found = false;
  for (size_t i = 0; i < G_N_ELEMENTS(loops); i++)
    found |= strstr(name, loops[i]) != NULL;
  return found;
}

bool xg_marks_harness_loop(const char *name) {
  return g_str_has_prefix(name, "ankerl::nanobench::detail::IterationLogic::numIters");
}

bool xg_is_harness_code(const char *name) {
  name += g_str_has_prefix(name, "void ") ? strlen("void ") : 0; /* as a template's begins */
  bool found = false;
  for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++)
    found |= g_str_has_prefix(name, scopes[i]);
  return found;
}
