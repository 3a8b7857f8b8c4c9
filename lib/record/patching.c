/* Gives a program's processes their patched code, and switches its sites. */
#include "record/program.h"

#include "record/clock.h"
#include "record/policy/choice.h"
#include "record/probes/placing.h"
#include "record/sites/coroutines.h"
#include "record/sites/roles.h"

#include <sys/resource.h>
#include <sys/uio.h>

static xg_image *image_at(const xg_program *program, guint index) {
  return program->images->pdata[index];
}

static xg_image_use use_of_images(const xg_program *program) {
  const xg_record_settings *settings = program->settings;
  const bool counts = xg_counts(settings, &settings->choice);
  return (xg_image_use){.has_ring = program->ring_bytes > 0 && !settings->standby,
                        .may_count = counts,
                        .standby = settings->standby,
                        .changes_modes =
                            !settings->standby && (counts || settings->choice.overhead > 0)};
}

/* Takes over the text. */
static void add_refusal(xg_program *program, char *text) {
  if (g_ptr_array_find_with_equal_func(program->refusals, text, g_str_equal, NULL))
    g_free(text);
  else
    g_ptr_array_add(program->refusals, text);
}

static void heed_refusals(xg_program *program, const xg_image *image) {
  XG_EACH_SITE(site, image->sites) {
    if (!site->id)
      continue;
    xg_traced *function = xg_traced_of(&program->functions, image->member.id_base + site->id);
    function->refused |= site->refusal != XG_ACCEPTED;
    function->must_be_timed |= site->operand == XG_SLED_ENTRY_WITH_ARGUMENT;
  }
  const xg_map *map = image->member.object->map;
  for (const xg_sled *sled = map->sleds; sled && sled < map->sleds + map->sled_count; sled++)
    if (sled->kind == XG_SLED_CUSTOM_EVENT) /* it labels its function's frame */
      xg_traced_of(&program->functions, image->member.id_base + sled->id)->must_be_timed = true;
  if (program->settings->lists_untraced)
    xg_list_refusals(image->sites, image->member.object, program->notes);
  xg_object *object = image->member.object;
  char *text = object->map->sled_count ? xg_describe_refusals(image->sites, object) : NULL;
  if (!text)
    return;
  xg_note(program->notes, "%s: %s", program->name, text);
  add_refusal(program, text);
}

/* mlockall fails if all that a process has mapped is over its limit, used or not. So the buffers
 * get only a small part of what is left, most of which the program has yet to map. */
static void allow_for_locking(xg_program *program, const xg_arrival *arrival) {
  enum { PARTS = 16 };
  struct rlimit locked;
  if (!xg_object_has_dynamic_symbol(arrival->object, "mlockall") ||
      getrlimit(RLIMIT_MEMLOCK, &locked) != 0)
    return;
  uint64_t mapped = 0;
  XG_EACH_MAPPING(each, arrival->tracee->mappings) {
    mapped += each->end - each->start;
  }
  if (mapped < locked.rlim_cur)
    program->drain.arena.controls->spare_chunks =
        (uint32_t)MIN((locked.rlim_cur - mapped) / PARTS / XG_CHUNK_BYTES, XG_MOST_SPARE_CHUNKS);
}

static xg_error *add_member(xg_program *program, const xg_arrival *arrival, xg_member *member) {
  if (xg_functions_find(&program->functions, arrival->object, member))
    return NULL;
  if (!xg_functions_add(&program->functions, arrival->object, arrival->is_program, member))
    return xg_fail("the trace has no ids left for its functions");
  xg_find_coroutines(arrival->object);
  xg_choose_in(&program->functions, member, &program->choice);
  allow_for_locking(program, arrival);
  return NULL;
}

/* *found stays NULL if the process has the image already. */
static xg_error *find_image(xg_program *program, const xg_arrival *arrival, xg_member member,
                            xg_image **found) {
  uint64_t bias = 0;
  xg_mapping_bias(arrival->code, arrival->object, &bias);
  for (guint i = program->images->len; i-- > 0;) {
    xg_image *image = image_at(program, i);
    if (image->member.object != member.object || image->bias != bias)
      continue;
    if (image->at_start || (xg_image_reuse(image, arrival->tracee) && (*found = image)))
      return NULL;
  }
  xg_error *error =
      xg_image_create(arrival->tracee, arrival->code, member, use_of_images(program), found);
  if (error)
    return error;
  (*found)->at_start = arrival->notice->kind == XG_NOTICE_STARTED;
  g_ptr_array_add(program->images, *found);
  xg_functions_add_load(&program->functions,
                        (xg_load){member, (*found)->bias, &(*found)->trampolines});
  heed_refusals(program, *found);
  xg_program_add_recorder_code(program, (*found)->stubs.out.address, (*found)->stubs.out.capacity);
  const GArray *counting = (*found)->stubs.counting_code;
  for (guint i = 0; i < counting->len; i++)
    xg_functions_add_counting_code(&program->functions,
                                   g_array_index(counting, xg_address_range, i));
  xg_place_probes(&program->collector.probes, *found, &program->functions,
                  program->drain.arena.controls, program->notes);
  xg_image_switch(*found, &program->functions, program->switched_on);
  return NULL;
}

/* Cancelling a thread that waits in the hook unwinds through it, and no unwinder knows of an
 * injected runtime. */
static void hook_system_calls(xg_program *program, xg_tracee *tracee, const xg_image *image,
                              xg_call_sites *call_sites) {
  const xg_address_range stubs = program->may_cancel
                                     ? (xg_address_range){0, 0}
                                     : xg_hook_system_calls(call_sites, tracee, image);
  if (stubs.end == stubs.start && !program->collector.sees_calls &&
      xg_object_holds_glibc(image->member.object))
    add_refusal(program,
                g_strdup_printf("no wait has a holder, since %s",
                                program->may_cancel
                                    ? "the program may call pthread_cancel"
                                    : "the C library's system calls could not be patched"));
  if (stubs.end == stubs.start)
    return;
  xg_program_add_recorder_code(program, stubs.start, stubs.end - stubs.start);
  program->collector.sees_calls = true;
}

static xg_error *patch_object(xg_program *program, const xg_arrival *arrival,
                              xg_call_sites *call_sites) {
  xg_member member;
  xg_image *image = NULL;
  xg_error *error = add_member(program, arrival, &member);
  if (!error)
    error = find_image(program, arrival, member, &image);
  if (image)
    error = xg_image_install(image, arrival->tracee);
  if (image && !error)
    hook_system_calls(program, arrival->tracee, image, call_sites);
  if (image && image->at_start)
    xg_image_close_file(image);
  if (error)
    add_refusal(program, g_strdup_printf("%s not traced: %s", arrival->object->map->module,
                                         xg_error_message(error)));
  g_clear_pointer(&program->mappings, g_array_unref);
  program->mappings = g_array_ref(arrival->tracee->mappings);
  g_clear_pointer(&program->unwinder, xg_unwinder_free);
  return xg_error_wrap(error, "its code cannot be patched");
}

static void add_imports(xg_program *program, const xg_object *object) {
  if (!xg_libraries_add_imports(&program->libraries, object))
    return;
  xg_libraries_wake(&program->libraries);
  xg_choose_woken(&program->functions, &program->choice);
  xg_program_switch(program);
}

xg_error *xg_program_add_object(xg_program *program, const xg_arrival *arrival,
                                xg_call_sites *call_sites) {
  if (program->cut)
    return NULL;
  for (guint i = 0; i < arrival->importers->len; i++)
    add_imports(program, arrival->importers->pdata[i]);
  program->may_cancel |=
      xg_tracee_is_injected(arrival->tracee) && xg_object_may_cancel(arrival->object);
  xg_arrival chosen = *arrival;
  xg_error *error = arrival->library_code ? xg_libraries_view(&program->libraries, arrival->object,
                                                              arrival->library_code, &chosen.object)
                                          : xg_trace_whole(arrival->object, arrival->is_library);
  return error || !chosen.object ? error : patch_object(program, &chosen, call_sites);
}

void xg_program_look_for_made_code(xg_program *program) {
  const gint64 now = g_get_monotonic_time();
  if (program->makes_code || now < program->next_look_for_code)
    return;
  program->began = program->began ? program->began : now;
  program->next_look_for_code = now + (now - program->began) / 2;
  GArray *mappings = xg_mappings_of(program->pid);
  XG_EACH_MAPPING(each, mappings) {
    program->makes_code |=
        each->executable &&
        (!*each->path || g_str_has_prefix(each->path, "[anon") ||
         (xg_mapping_is_memory_file(each) && !strstr(each->path, "xgraph-") && each->offset == 0));
  }
  program->makes_code &= xg_mappings_share(mappings, program->drain.arena.inode);
  g_array_unref(mappings);
}

uint64_t xg_program_moved(const xg_program *program, uint64_t address) {
  for (guint i = 0; i < program->images->len; i++)
    address = xg_trampolines_resume_at(&image_at(program, i)->trampolines, address);
  return address;
}

xg_error *xg_program_replace_probes(xg_program *program, xg_probe_specs *specs, xg_notes *notes) {
  xg_probes *probes = &program->collector.probes;
  xg_begin_probes(probes, specs, &program->functions, program->drain.arena.controls);
  for (guint i = 0; i < program->images->len; i++)
    xg_place_probes(probes, image_at(program, i), &program->functions,
                    program->drain.arena.controls, notes);
  return xg_check_probes(probes, &program->functions, false);
}

void xg_program_switch(xg_program *program) {
  for (guint i = 0; i < program->images->len; i++)
    xg_image_switch(image_at(program, i), &program->functions, program->switched_on);
}

bool xg_program_returns_from_signal(void *context, uint64_t address) {
  const xg_program *program = context;
  uint8_t bytes[16];
  const struct iovec ours = {bytes, sizeof bytes}, theirs = {(void *)address, sizeof bytes};
  const ssize_t size = process_vm_readv(program->pid, &ours, 1, &theirs, 1, 0);
  return xg_x86_returns_from_signal((xg_x86_code){bytes, (size_t)MAX(size, 0), address});
}

void xg_program_switch_on(xg_program *program, xg_choice choice) {
  program->choice = choice;
  xg_program_make_unwinder(program);
  xg_drain_settle_counts(&program->drain, true);
  program->switched_on = true;
  xg_program_switch(program);
  xg_collector *collector = &program->collector;
  collector->ticks_per_second = xg_ticks_per_second();
  collector->times_calls = choice.overhead > 0 || xg_counts(program->settings, &choice);
  collector->listening = true;
  xg_program_start_sampling(program);
  program->budget = (xg_budget){collector->running, xg_tracing_cost(collector), 0};
  xg_begin_counting(&program->counting, collector);
  xg_keyed_clear(&collector->site_tallies);
  program->drain.arena.controls->generation = ++collector->generation;
}

void xg_program_switch_off(xg_program *program) {
  program->collector.listening = program->switched_on = false;
  program->choice = program->settings->choice;
  xg_program_switch(program);
  xg_program_stop_sampling(program);
}
