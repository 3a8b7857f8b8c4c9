/* The benchmark harnesses that are known by the names of their functions. */
#ifndef XG_ANALYZE_DIFF_NORMALISE_HARNESS_H
#define XG_ANALYZE_DIFF_NORMALISE_HARNESS_H

#include <stdbool.h>

/* Whether a function repeats a benchmark's code as often as its harness asks. */
bool xg_is_harness_loop(const char *name);
bool xg_is_google_benchmark(const char *name);
/* Whether only such a function calls this one. It shows one that was inlined. */
bool xg_marks_harness_loop(const char *name);
/* Whether it is the harness's own code, even where that is kept in the project. */
bool xg_is_harness_code(const char *name);

#endif
