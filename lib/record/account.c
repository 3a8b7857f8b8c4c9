/* What a trace says of how it was recorded, and of what it lacks. */
#include "record/program.h"

#include "record/clock.h"
#include "record/collect/probes/spans.h"
#include "support/text/text.h"
#include "support/text/units.h"

#include <inttypes.h>

static const struct {
  bool loses_calls;
  const char *text;
} missed[XG_MISSED_KINDS] = {
    [XG_MISSED_THREADS] = {true, "some threads were not traced, as too many ran at once"},
    [XG_MISSED_HANDLER_EVENTS] = {true, "signal handlers that interrupted the recorder were not "
                                        "traced, for want of rseq or under seccomp"},
    [XG_MISSED_CLONE_EVENTS] = {true, "a child of clone(CLONE_VM) was not traced, as it has no "
                                      "thread-local storage of its own"},
    [XG_MISSED_CLOCK] = {true, "a process forbade reading the processor's counter, and was traced "
                               "no further"},
    [XG_MISSED_LOADS] = {false, "code that dlopen loaded under seccomp, or out of record's reach, "
                                "is not traced"},
    [XG_MISSED_WAITS] = {false, "in a thread that is confined with seccomp, waiting counts as "
                                "running"},
    [XG_MISSED_PROGRAMS] = {false, "programs that start under its seccomp filter are not traced"},
    [XG_MISSED_RECORDER] = {true, "record stood still for too long, so the program went on without "
                                  "it"},
    [XG_MISSED_LABELS] = {false, "values in memory were not read where a seccomp filter forbids "
                                 "process_vm_readv, so those labels are empty"},
};

enum { NAME_COLUMNS = 60 };

static void add_part(char **text, const char *part) {
  char *longer = *text ? g_strconcat(*text, "; ", part, NULL) : g_strdup(part);
  g_free(*text);
  *text = longer;
}

/* Most large programs have a few, for all kinds of reasons. Those that have sleds are told of
 * elsewhere. */
static void add_unpatched(const xg_functions *functions, xg_recording *account) {
  size_t count = 0;
  char *first = NULL;
  for (guint i = 0; i < functions->members->len; i++) {
    const xg_member *member = xg_member_at(functions, i);
    xg_map *map = member->object->map;
    for (uint32_t id = 1; !map->sled_count && id <= map->function_count; id++) {
      const xg_traced *function = xg_traced_of(functions, member->id_base + id);
      if (function->refused && !function->unchosen && !count++ &&
          xg_map_name(map, xg_map_find(map, id)))
        first = xg_text_shorten(xg_map_name(map, xg_map_find(map, id)), NAME_COLUMNS);
    }
  }
  char *text =
      count == 1 && first
          ? g_strdup_printf("%s could not be patched safely", first)
          : g_strdup_printf("%s could not be patched safely; record --list-untraced tells which",
                            xg_human_counted(count, "function").text);
  if (count)
    add_part(&account->unmeasured, text);
  g_free(text);
  g_free(first);
}

static void add_omissions(const xg_program *program, xg_recording *account) {
  const xg_arena_file *arena = &program->drain.arena;
  for (xg_missed kind = 0; kind < XG_MISSED_KINDS; kind++)
    if (arena->controls->missed[kind] && (kind != XG_MISSED_WAITS || program->drain.lacks_switches))
      add_part(missed[kind].loses_calls ? &account->lost : &account->unmeasured, missed[kind].text);
  if (arena->lacks_memory)
    add_part(&account->lost, "record ran out of memory, so the program went on without it");
  for (guint i = 0; i < program->refusals->len; i++)
    add_part(&account->unmeasured, program->refusals->pdata[i]);
  add_unpatched(&program->functions, account);
  if (program->makes_code)
    add_part(&account->unmeasured, "JIT-compiled code is not traced");
  if (!program->collector.reserved_events)
    return;
  char *text = g_strdup_printf("%" PRIu64 " typed events were left out, since the types 0x7801 to "
                               "0x7803 are xgraph's own",
                               program->collector.reserved_events);
  add_part(&account->unmeasured, text);
  g_free(text);
}

static void add_spans(const xg_program *program, bool whole_run, xg_recording *account) {
  const xg_probes *probes = &program->collector.probes;
  for (guint i = 0; xg_has_spans(probes) && i < probes->specs->spans->len; i++) {
    xg_recording_add_span(account, program->functions.spans[i].id, probes->specs->spans->pdata[i]);
    char *text = probes->count ? xg_describe_unjoined(probes, i, whole_run) : NULL;
    if (text)
      add_part(&account->unmeasured, text);
    g_free(text);
  }
}

static char *pattern_of(const xg_pattern *regex) {
  return regex ? g_strdup(xg_pattern_text(regex)) : NULL;
}

xg_recording xg_program_account(const xg_program *program, const xg_excerpt *part,
                                const char *cut) {
  const bool goes_on = part && xg_arena_is_used(&program->drain.arena);
  xg_recording account = {.ours = true,
                          .overhead_per_call = (double)program->collector.calibration.call_cost,
                          .left_out_ids = xg_functions_left_out(&program->functions),
                          .counted_ids = xg_functions_counted(&program->functions),
                          .min_duration_ns = program->settings->min_nanoseconds,
                          .max_depth = program->settings->max_depth,
                          .only = pattern_of(program->choice.only),
                          .skip = pattern_of(program->choice.skip),
                          .lost = g_strdup(cut),
                          .partial = part || cut,
                          .times_open_calls = true,
                          .began = part ? part->began : 0,
                          .ended = goes_on && !program->collector.stop_time ? xg_ticks() : 0};
  account.clock_step = xg_clock_step();
  add_omissions(program, &account);
  add_spans(program, !account.partial, &account);
  char *unsampled = xg_program_describe_sampling(program, &account);
  if (unsampled)
    add_part(&account.unmeasured, unsampled);
  g_free(unsampled);
  return account;
}

void xg_note_omissions(const xg_recording *account, const char *program, xg_notes *notes) {
  if (account->lost)
    xg_note(notes, "%s: %s", program, account->lost);
  if (account->unmeasured)
    xg_note(notes, "%s: %s", program, account->unmeasured);
}
