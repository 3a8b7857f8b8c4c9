/* Folded stacks, as flame graph tools write them: "main;parse;read 12" on each line.
 *
 * A line that starts with "# " is a comment. Fractional weights are rounded, and are refused if
 * that would change them by more than 1% in all. */
#include "profile/stacks.h"
#include "read/reader.h"
#include "support/text/units.h"

#include <math.h>
#include <string.h>

enum { FRAMES_OF_A_LONG_LINE = 16 };

/* The share of the weights that may be lost to rounding. */
static const double tolerated_rounding = 0.01;

typedef struct {
  xg_profile *profile;
  xg_stack_tree tree;
  GHashTable *functions; /* indexes by name */
  size_t lines, lines_with_two_weights, stray_lines, first_stray;
  double weight, rounded_off;
} folding;

static bool is_skipped(const char *line) {
  return !*line || strcmp(line, "#") == 0 || g_str_has_prefix(line, "# ");
}

/* The number that ends a stripped line, after a blank; NULL if there is none. */
static char *find_weight(char *line) {
  char *end = line + strlen(line), *start = end;
  while (start > line && !g_ascii_isspace(start[-1]))
    start--;
  if (start == line || !g_ascii_isdigit(*start) || start[strspn(start, "0123456789.eE+-")])
    return NULL;
  char *parsed;
  g_ascii_strtod(start, &parsed);
  return parsed == end ? start : NULL;
}

static bool begins_long_stack(const char *line) {
  size_t frames = 0;
  for (const char *at = line; (at = strchr(at, ';')); at++)
    frames++;
  return frames >= FRAMES_OF_A_LONG_LINE && !strchr("{<", *line) && !strstr(line, "\":");
}

static bool claims(const xg_input *input) {
  if (strlen(input->head) != input->head_size)
    return false;
  char **lines = g_strsplit_set(input->head, "\r\n", -1);
  bool cut = input->head_size == XG_HEAD_BYTES;
  size_t fitting = 0, others = 0, nested = 0;
  for (char **line = lines; *line; line++) {
    if (cut && !line[1]) {
      nested += begins_long_stack(*line);
      fitting += begins_long_stack(*line);
    } else if (!is_skipped(g_strstrip(*line))) {
      bool fits = find_weight(*line) != NULL;
      fitting += fits;
      others += !fits;
      nested += fits && strchr(*line, ';');
    }
  }
  g_strfreev(lines);
  /* Without a semicolon, "key: 1" or a table of tabs is the likelier reading. */
  bool flat = fitting && !others && !strpbrk(input->head, "\t=") && !strstr(input->head, ": ");
  return nested ? 2 * fitting >= others : flat;
}

static xg_error *read_weight(folding *state, const char *text, uint64_t *weight) {
  double exact = g_ascii_strtod(text, NULL);
  if (!g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, weight, NULL)) {
    if (exact >= 0x1p63)
      return xg_fail("the weight %.40s is too large; scale the weights down", text);
    *weight = (uint64_t)llround(exact);
  }
  state->weight += exact;
  state->rounded_off += fabs(exact - (double)*weight);
  return NULL;
}

static xg_error *push_frame(folding *state, char *name, uint32_t *stack) {
  uint32_t function = GPOINTER_TO_UINT(g_hash_table_lookup(state->functions, name));
  if (!function) {
    uint32_t id = (uint32_t)state->profile->function_count;
    xg_error *error = xg_profile_add_function(state->profile, id, name, &function);
    if (error)
      return error;
    g_hash_table_insert(state->functions, name, GUINT_TO_POINTER(function));
  }
  return xg_stack_tree_child(&state->tree, *stack, function, 0, stack);
}

static xg_error *read_line(folding *state, char *line) {
  char *number = find_weight(line);
  if (!number)
    return xg_fail("expected frames, a space and a weight of 0 or more, as in 'main;parse 12'");
  uint64_t weight = 0;
  xg_error *error = read_weight(state, number, &weight);
  *number = '\0';
  state->lines++;
  state->lines_with_two_weights += find_weight(g_strchomp(line)) != NULL;

  uint32_t stack = XG_ROOT;
  for (char *frame; !error && (frame = strsep(&line, ";"));)
    if (*g_strstrip(frame))
      error = push_frame(state, frame, &stack);
  if (error)
    return error;
  if (stack == XG_ROOT)
    return xg_fail("a weight without any frames; remove the line");
  uint64_t *self = &state->tree.stacks[stack].self;
  return g_uint64_checked_add(self, *self, weight) ? NULL : xg_fail_overflow();
}

/* Such as a collapser's warning. With frames, it is a stack whose weight is wrong. */
static bool is_stray(char *line) {
  return !find_weight(line) && (*line == '#' || !strchr(line, ';'));
}

static void report_strays(const folding *state, const char *name) {
  xg_note(state->profile->notes, "%s: skipped %s without a weight, first line %zu", name,
          xg_human_counted(state->stray_lines, "line").text, state->first_stray);
  state->profile->skipped_input = true;
}

static xg_error *check_weights(const folding *state, bool one_weight) {
  if (!one_weight && state->lines > 1 && state->lines_with_two_weights == state->lines)
    return xg_fail("every line has two weights, as difffolded.pl writes; give xgraph diff the two "
                   "files that it was made from, or --one-weight if the names end in numbers");
  if (state->rounded_off > tolerated_rounding * state->weight)
    return xg_fail("the weights are too small to round to whole numbers; multiply them by 1000 or "
                   "more");
  if (state->rounded_off > 0)
    xg_note(state->profile->notes, "fractional weights were rounded to whole numbers");
  return NULL;
}

static xg_error *read_profile(xg_input *input, const xg_read_options *options,
                              xg_profile *profile) {
  char *text = NULL;
  xg_error *error = xg_input_read_text(input, &text);
  folding state = {.profile = profile, .functions = g_hash_table_new(g_str_hash, g_str_equal)};
  size_t number = 1;
  for (char *rest = text, *line; !error && (line = strsep(&rest, "\n")); number++) {
    if (is_skipped(g_strstrip(line)))
      continue;
    if (!is_stray(line))
      error = xg_error_wrap(read_line(&state, line), "line %zu", number);
    else if (!state.stray_lines++)
      state.first_stray = number;
  }
  if (state.stray_lines)
    report_strays(&state, input->name);
  if (!error)
    error = check_weights(&state, options->one_weight);
  xg_stack_tree_hand_over(&state.tree, profile);
  g_hash_table_unref(state.functions);
  g_free(text);

  profile->unit = "samples";
  profile->stats = XG_HAS(XG_STAT_SUM) | XG_HAS(XG_STAT_SELF) | XG_HAS(XG_STAT_TOTAL);
  if (!error)
    error = xg_stacks_add_up(profile);
  return error ? error : xg_stacks_derive_graph(profile);
}

const xg_reader xg_folded_reader = {.name = "folded",
                                    .claims = claims,
                                    .mark = "^[^\\s;]++(;[^\\s;]++)++( \\d++)?\\r?$",
                                    .read_profile = read_profile};
