/* Folded stacks: a line for each stack, with its frames between semicolons and then its weight.
 *
 * The format has no escapes, so a semicolon in a name becomes a colon. */
#include "support/text/text.h"
#include "write/export.h"
#include "write/stacks/listing.h"

#include <inttypes.h>

/* The format has no escapes, so a semicolon in a name must give way. */
static GPtrArray *frame_names(const xg_profile *profile) {
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  for (size_t i = 0; i < profile->function_count; i++)
    g_ptr_array_add(names, g_strdelimit(xg_printable(profile->functions[i].name), ";", ':'));
  return names;
}

static void write_lines(const xg_profile *profile, const xg_stack_listing *listing,
                        const xg_stack_walk *walk, FILE *out) {
  GPtrArray *names = frame_names(profile);
  size_t *lengths = g_new0(size_t, walk->deepest + 1); /* of the line up to each depth */
  GString *line = g_string_new(NULL);
  for (const xg_stack_step *step = walk->steps + 1; step < walk->steps + walk->count; step++) {
    g_string_truncate(line, lengths[step->depth - 1]);
    if (step->depth == 1 && listing->per_thread) {
      g_string_printf(line, "thread_%s;", xg_thread_label(NULL, step).text);
      g_strdelimit(line->str, " ", '_');
    }
    g_string_append_c(g_string_append(line, names->pdata[step->stack->function]), ';');
    lengths[step->depth] = line->len;

    uint64_t weight = xg_stack_weight(step->stack, listing->weighing);
    if (listing->weighing == XG_WEIGH_TIME && !listing->llvm_layout)
      weight = xg_export_value(profile, weight);
    if (weight || step->stack->count) {
      fwrite(line->str, 1, line->len - !listing->llvm_layout, out);
      fprintf(out, " %" PRIu64 "\n", weight);
    }
  }
  g_string_free(line, TRUE);
  g_free(lengths);
  g_ptr_array_unref(names);
}

xg_error *xg_write_folded(const xg_document *document, FILE *out) {
  xg_stack_listing listing = xg_listing_of(document);
  xg_stack_walk walk;
  xg_error *error = xg_stack_walk_to_list(document->profile, listing.weighing, &walk);
  if (!error)
    write_lines(document->profile, &listing, &walk, out);
  xg_stack_walk_clear(&walk);
  return error;
}
