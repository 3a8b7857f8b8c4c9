#include "record/sites/system_calls/seen_calls.h"

#include "record/sites/plan/unwind_entries.h"
#include "runtime/arena.h"
#include "runtime/seen_calls.h"
#include "support/containers/array.h"
#include "support/scratch.h"
#include "symbols/binary/binary.h"
#include "symbols/binary/elf_file.h"
#include "x86/system_calls.h"
#include "x86/wrapping.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LONGEST_SITE = 64, JOINED_PAGES = 4 };

typedef struct {
  uint64_t address; /* the object's own */
  xg_hook hook;     /* the slow one follows the call */
  bool is_general;  /* it is in `syscall`, by which Rust's and C++'s locks wait */
  uint8_t size, bytes[LONGEST_SITE];
} site;

typedef struct {
  GArray *sites;
  xg_x86_code function;
  uint64_t cancellable; /* of the function that xg_x86_find_cancellable tells of, or 0 */
  bool calls_cancellable, is_general;
} search;

static void keep(const search *job, xg_x86_code code, xg_hook hook) {
  if (!code.size || code.size > LONGEST_SITE)
    return;
  site found = {code.address, hook, job->is_general, (uint8_t)code.size, {0}};
  memcpy(found.bytes, code.bytes, code.size);
  g_array_append_val(job->sites, found);
}

static void add_cancellable(void *context, uint64_t address, uint64_t target, bool is_call) {
  search *job = context;
  if (!is_call || target != job->cancellable)
    return;
  xg_x86_code code = xg_x86_skip(job->function, address - job->function.address);
  code.size = xg_x86_decode(code).size;
  keep(job, code, XG_HOOK_CANCELLABLE);
  job->calls_cancellable = true;
}

/* An unknown number is taken only where it is known what the function is for. */
static void add_site(void *context, const xg_x86_call_site *call) {
  const search *job = context;
  const bool wanted = call->number == XG_X86_UNKNOWN_CALL
                          ? job->is_general || job->calls_cancellable ||
                                xg_x86_mentions(job->function, XG_CALL_futex)
                          : xg_subject_of_call(call->number) != XG_UNSEEN_CALL;
  const bool follows = !call->before.size && call->number == XG_CALL_read;
  if (wanted)
    keep(job, follows ? call->after : call->before, follows ? XG_HOOK_SLOW : XG_HOOK_SYSTEM_CALL);
}

static int compare_sites(const void *a, const void *b) {
  return XG_COMPARE(((const site *)a)->address, ((const site *)b)->address);
}

static uint64_t find_cancellable(const xg_object *object, const GArray *entries) {
  const uint64_t inside = xg_x86_find_cancellable(*xg_code_segments(object->code, &(size_t){0}));
  for (guint i = 0; inside && i < entries->len; i++) {
    const xg_unwind_entry *entry = &g_array_index(entries, xg_unwind_entry, i);
    if (entry->start <= inside && inside < entry->end)
      return entry->start;
  }
  return 0;
}

/* Not by the debug file, which takes long to unpack. */
static uint64_t find_general_call(const xg_object *object) {
  const uint64_t address =
      xg_elf_dynamic_symbol(xg_binary_elf(object->map->binary), "syscall").address;
  return address ? address : xg_code_symbol(object->code, "syscall");
}

static GArray *find_sites(const xg_object *object) {
  search job = {.sites = g_array_new(FALSE, FALSE, sizeof(site))};
  GArray *entries = xg_read_unwind_entries(xg_binary_elf(object->map->binary));
  job.cancellable = find_cancellable(object, entries);
  const uint64_t general = find_general_call(object);
  for (guint i = 0; i < entries->len; i++) {
    const xg_unwind_entry *entry = &g_array_index(entries, xg_unwind_entry, i);
    job.function = xg_code_from(object->code, entry->start);
    job.function.size = MIN(job.function.size, entry->end - entry->start);
    if (entry->is_signal_frame || entry->start == job.cancellable ||
        !xg_x86_find_system_call(job.function).size)
      continue;
    job.calls_cancellable = false;
    job.is_general = entry->start == general;
    if (job.cancellable)
      xg_x86_walk_branches(job.function, add_cancellable, &job);
    xg_x86_find_call_sites(job.function, add_site, &job);
  }
  g_array_sort(job.sites, compare_sites);
  g_array_unref(entries);
  return job.sites;
}

void xg_call_sites_clear(xg_call_sites *known) {
  g_clear_pointer(&known->identity, g_free);
  g_clear_pointer(&known->sites, g_array_unref);
}

static void learn(xg_call_sites *known, const xg_object *object) {
  if (g_strcmp0(object->identity, known->identity) == 0)
    return;
  xg_call_sites_clear(known);
  *known = (xg_call_sites){g_strdup(object->identity), find_sites(object)};
}

/* The file holds the stubs, and then the library's code, of which only some pages are filled. */
typedef struct {
  xg_tracee *tracee;
  const xg_image *image;
  xg_address_range library; /* its code, from the start of a page */
  int file;
  xg_x86_output stubs;
  uint8_t *code;
  GArray *runs; /* of xg_code_source: those pages */
} patching;

/* False if the site does not lie in the code, or that cannot be read. */
static bool fetch(patching *job, uint64_t at, size_t size) {
  const uint64_t start = job->library.start, length = job->library.end - start;
  if (at >= length || size > length - at)
    return false;
  const uint64_t first = at / XG_PAGE_BYTES * XG_PAGE_BYTES;
  const uint64_t end = (at + size + XG_PAGE_BYTES - 1) / XG_PAGE_BYTES * XG_PAGE_BYTES;
  xg_code_source *run =
      job->runs->len ? &g_array_index(job->runs, xg_code_source, job->runs->len - 1) : NULL;
  const uint64_t filled = run ? run->address + run->size - start : 0;
  const bool joins = run && first <= filled + (uint64_t)JOINED_PAGES * XG_PAGE_BYTES;
  const uint64_t from = joins ? filled : first;
  if (from >= end)
    return true;
  if (!xg_tracee_read(job->tracee, start + from, job->code + from, end - from))
    return false;
  if (joins)
    run->size += end - from;
  else
    g_array_append_vals(
        job->runs,
        &(xg_code_source){job->file, job->stubs.capacity + first, end - first, start + first}, 1);
  return true;
}

/* The bytes at which an instruction runs, which may be in a trampoline; or NULL. */
static uint8_t *find_instruction(patching *job, uint64_t address, size_t size) {
  const xg_image *image = job->image;
  const uint64_t in_image = address - image->stubs.out.address, at = address - job->library.start;
  if (in_image < image->own_size)
    return size <= image->own_size - in_image ? image->bytes + in_image : NULL;
  return fetch(job, at, size) ? job->code + at : NULL;
}

/* A guard or a debugger may have changed the code. */
static bool is_unchanged(patching *job, xg_x86_code code) {
  for (size_t size; code.size; code = xg_x86_skip(code, size)) {
    size = xg_x86_decode(code).size;
    const uint8_t *bytes =
        find_instruction(job, xg_trampolines_copy_of(&job->image->trampolines, code.address), size);
    if (!bytes || memcmp(bytes, code.bytes, size) != 0)
      return false;
  }
  return true;
}

static void patch_site(patching *job, const site *each) {
  const xg_x86_code code = {each->bytes, each->size, job->image->bias + each->address};
  const uint64_t place = xg_trampolines_copy_of(&job->image->trampolines, code.address);
  const size_t size = xg_x86_decode(code).size;
  uint8_t *bytes = find_instruction(job, place, size);
  if (!bytes)
    return;
  const xg_x86_instruction now = xg_x86_decode((xg_x86_code){bytes, size, place});
  const bool is_guarded = each->is_general && each->hook == XG_HOOK_SYSTEM_CALL &&
                          now.kind == XG_X86_JUMP && now.target &&
                          xg_tracee_is_injected(job->tracee);
  if (!is_guarded && !is_unchanged(job, code))
    return;
  const uint64_t hook = job->stubs.address + each->hook * sizeof(uint64_t);
  xg_x86_patch patch;
  if (is_guarded
          ? xg_x86_wrap_one_call(code, place, &job->stubs, XG_CALL_futex, now.target, hook, &patch)
      : each->hook == XG_HOOK_SLOW
          ? xg_x86_follow_system_call(code, place, &job->stubs, XG_MARK_AFTER_READ, hook, &patch)
      : each->hook == XG_HOOK_CANCELLABLE
          ? xg_x86_wrap_cancellable(code, place, &job->stubs, hook, &patch)
          : xg_x86_wrap_system_call(code, place, &job->stubs, hook, &patch))
    memcpy(bytes, patch.bytes, patch.size);
}

static bool patch_all(patching *job, const GArray *sites) {
  xg_x86_output *stubs = &job->stubs;
  xg_code_source source = {.file = job->file, .size = stubs->capacity};
  if (!xg_tracee_add_code_near(job->tracee, job->library.start, &source))
    return false;
  stubs->address = source.address;
  stubs->size = sizeof job->tracee->hooks;
  memcpy(stubs->bytes, job->tracee->hooks, stubs->size);
  for (guint i = 0; i < sites->len; i++)
    patch_site(job, &g_array_index(sites, site, i));
  for (guint i = 0; i < job->runs->len; i++)
    xg_tracee_copy_code(job->tracee, g_array_index(job->runs, xg_code_source, i));
  return true;
}

xg_address_range xg_hook_system_calls(xg_call_sites *known, xg_tracee *tracee,
                                      const xg_image *image) {
  const xg_object *object = image->member.object;
  /* Our pages would hide sleds that are switched in the image. */
  const bool may_cover = image->copied || (tracee->plan && !object->map->sled_count);
  if (!xg_object_holds_glibc(object) || !image->at_start || !may_cover)
    return (xg_address_range){0, 0};
  learn(known, object);
  const xg_x86_code *text = xg_code_segments(object->code, &(size_t){0});
  const xg_address_range library = {.start = (image->bias + text->address) / XG_PAGE_BYTES *
                                             XG_PAGE_BYTES,
                                    .end = image->bias + text->address + text->size};
  patching job = {.tracee = tracee, .image = image, .library = library};
  const size_t stub_bytes =
      sizeof tracee->hooks + (size_t)known->sites->len * XG_X86_CALL_STUB_BYTES;
  job.stubs.capacity = (stub_bytes / XG_PAGE_BYTES + 1) * XG_PAGE_BYTES;
  const size_t code_bytes = ((library.end - library.start) / XG_PAGE_BYTES + 1) * XG_PAGE_BYTES;
  const size_t size = job.stubs.capacity + code_bytes;
  job.file = xg_memory_file("xgraph-calls", size);
  uint8_t *bytes =
      job.file < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, job.file, 0);
  bool done = false;
  if (bytes != MAP_FAILED) {
    job.stubs.bytes = bytes;
    job.code = bytes + job.stubs.capacity;
    job.runs = g_array_new(FALSE, FALSE, sizeof(xg_code_source));
    done = patch_all(&job, known->sites);
    g_array_unref(job.runs);
    if (!tracee->plan) /* the process has its own copy */
      madvise(job.code, code_bytes, MADV_REMOVE);
    munmap(bytes, size);
    xg_tracee_refresh(tracee);
  }
  xg_close(&job.file);
  return (xg_address_range){job.stubs.address, job.stubs.address + (done ? job.stubs.capacity : 0)};
}
