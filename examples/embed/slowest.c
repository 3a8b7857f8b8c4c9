/* Uses libxgraph.
 *
 *     slowest TRACE           prints the edge with the highest p99, and writes slowest.svg
 *     slowest TRACE EARLIER   also names what became over 25% slower since EARLIER
 *
 * Build it with: cc slowest.c $(pkg-config --cflags --libs xgraph) */
#include <inttypes.h>
#include <xgraph/xgraph.h>

static void print_slowest_edge(const xgraph_profile *profile) {
  uint64_t highest = 0, p99;
  size_t from = 0, to = 0, caller, callee;
  for (size_t edge = 0; xgraph_edge_ends(profile, edge, &caller, &callee); edge++) {
    if (caller != 0 && xgraph_edge_statistic(profile, edge, "p99", &p99) && p99 > highest) {
      highest = p99;
      from = caller;
      to = callee;
    }
  }
  printf("%s -> %s: p99 is %" PRIu64 " ticks, at %" PRIu64 " a second\n",
         xgraph_function_name(profile, from), xgraph_function_name(profile, to), highest,
         xgraph_ticks_per_second(profile));
}

static xgraph_error *draw(const xgraph_profile *profile, FILE *out) {
  xgraph_write_options options = {
      .size = sizeof options, .format = "svg", .edge_label = "p99", .edge_colour = "max"};
  return xgraph_write(profile, &options, out);
}

static xgraph_error *print_regressions(const char *earlier_path, xgraph_profile *profile) {
  xgraph_profile *earlier = NULL;
  xgraph_diff *diff = NULL;
  xgraph_error *error = xgraph_load(&earlier_path, 1, NULL, &earlier);
  if (!error)
    error = xgraph_compare(&earlier, 1, &profile, 1, 0.25, &diff);
  const char *name;
  double change;
  for (size_t rank = 0; !error && (name = xgraph_diff_regression(diff, rank, &change)); rank++)
    printf("%s: %+.0f%%\n", name, 100 * change);
  xgraph_diff_free(diff);
  xgraph_profile_free(earlier);
  return error;
}

int main(int argc, char **argv) {
  if (argc < 2) {
    fputs("usage: slowest TRACE [EARLIER]\n", stderr);
    return 2;
  }
  xgraph_profile *profile = NULL;
  xgraph_error *error = xgraph_load((const char *[]){argv[1]}, 1, NULL, &profile);
  if (!error) {
    for (size_t i = 0; xgraph_note(profile, i); i++)
      fprintf(stderr, "note: %s\n", xgraph_note(profile, i));
    print_slowest_edge(profile);
    FILE *picture = fopen("slowest.svg", "w");
    if (picture) {
      error = draw(profile, picture);
      fclose(picture);
    } else {
      perror("slowest.svg");
    }
  }
  if (!error && argc > 2)
    error = print_regressions(argv[2], profile);
  if (error)
    fprintf(stderr, "error: %s\n", xgraph_error_message(error));
  int status = error != NULL;
  xgraph_error_free(error);
  xgraph_profile_free(profile);
  return status;
}
