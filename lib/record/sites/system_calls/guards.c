#include "record/sites/system_calls/guards.h"

#include "record/sites/plan/unwind_entries.h"
#include "runtime/arena.h"
#include "support/scratch.h"
#include "symbols/binary/elf_file.h"
#include "x86/system_calls.h"

#include <linux/prctl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* x86-64's numbers, whatever we are built for. */
enum {
  CLONE = 56,
  FORK = 57,
  EXECVE = 59,
  EXIT = 60,
  PRCTL = 157,
  EXIT_GROUP = 231,
  SECCOMP = 317,
  RSEQ = 334
};
enum { IS_SECCOMP = 1, IS_PRCTL = 2, IS_CONFINING_OPTION = 4, IS_ACT = 8 };

typedef struct {
  uint64_t offset; /* in the file, of the window */
  uint8_t size;    /* 0 if there is none */
  uint8_t bytes[XG_X86_LONGEST_GUARDED];
  bool confines; /* or else only an injected runtime needs to see it */
} guard;

typedef struct {
  GArray *guards;
  bool is_c_library;
  /* The latest stubs, which serve again after dlclose and dlopen. */
  uint64_t code_address, stubs_address, stubs_inode;
} findings;

static void free_findings(void *item) {
  g_array_unref(((findings *)item)->guards);
  g_free(item);
}

void xg_guards_clear(xg_guards *guards) {
  g_clear_pointer(&guards->by_identity, g_hash_table_unref);
}

static unsigned sort_number(uint32_t number) {
  if (number == PR_SET_SECCOMP || number == PR_SET_TSC)
    return IS_CONFINING_OPTION;
  if (number == CLONE || number == FORK || number == EXECVE || number == EXIT ||
      number == EXIT_GROUP || number == RSEQ)
    return IS_ACT;
  return number == SECCOMP ? IS_SECCOMP : number == PRCTL ? IS_PRCTL : 0;
}

typedef struct {
  Elf *elf;
  GArray *entries; /* of xg_unwind_entry, once needed */
  GArray *guards;
  xg_x86_code section;
  uint64_t section_offset;
  uint64_t lone_address; /* of an instruction that is in no known function, or 0 */
} search;

/* Outside a function the bytes may be data, so only a plain number is believed. */
static void add_guard(void *context, const xg_x86_system_call *call) {
  search *job = context;
  if (job->lone_address &&
      (call->address != job->lone_address || call->number == XG_X86_ANY_NUMBER))
    return;
  const uint64_t start = call->address - call->window;
  const bool is_safe = call->is_one_instruction
                           ? !job->lone_address || call->number != IS_ACT
                           : !job->lone_address && call->window &&
                                 (call->number & ~IS_CONFINING_OPTION) &&
                                 !xg_x86_jumps_into(job->section, start, call->address);
  guard found = {.offset = job->section_offset + start - job->section.address,
                 .size = is_safe ? call->window : 0,
                 .confines =
                     (call->number & IS_SECCOMP) ||
                     ((call->number & IS_PRCTL) && (call->first_argument & IS_CONFINING_OPTION))};
  memcpy(found.bytes, job->section.bytes + (start - job->section.address), found.size);
  g_array_append_vals(job->guards, &found,
                      found.confines || (found.size && (call->number & IS_ACT)));
}

/* The C library ends an entry just before the instruction that starts a thread. */
static const xg_unwind_entry *entry_at(GArray *entries, uint64_t address) {
  const guint count = xg_rows_up_to(entries, address);
  const xg_unwind_entry *entry = count ? &g_array_index(entries, xg_unwind_entry, count - 1) : NULL;
  return entry && address <= entry->end ? entry : NULL;
}

/* Returns the address up to which it has looked. */
static uint64_t examine(search *job, uint64_t address, uint64_t way) {
  if (!job->entries)
    job->entries = xg_read_unwind_entries(job->elf);
  const xg_unwind_entry *entry = entry_at(job->entries, address);
  if (entry && entry->is_signal_frame) /* which begins a byte early, and only returns */
    return address + 1;
  if (entry && entry->start < job->section.address)
    entry = NULL;
  const uint64_t end = MAX(entry ? entry->end : 0, address + XG_X86_SYSTEM_CALL_BYTES);
  xg_x86_code code = xg_x86_skip(job->section, (entry ? entry->start : way) - job->section.address);
  code.size = MIN(code.size, end - code.address);
  job->lone_address = entry ? 0 : address;
  xg_x86_visit_system_calls(code, sort_number, add_guard, job);
  return end;
}

static void search_section(search *job) {
  for (xg_x86_code rest = job->section; (rest = xg_x86_find_system_call(rest)).size;) {
    const uint64_t way = xg_x86_way_to(job->section, rest.address);
    rest = xg_x86_skip(rest, way ? examine(job, rest.address, way) - rest.address : 1);
  }
}

/* The preloaded runtime sees the calls of the C library already. */
static findings *search_file(int fd, bool is_injected) {
  findings *found = g_new0(findings, 1);
  search job = {.elf = xg_elf_from_fd(fd),
                .guards = found->guards = g_array_new(FALSE, FALSE, sizeof(guard))};
  size_t size = 0;
  const uint8_t *bytes = job.elf ? (const uint8_t *)elf_rawfile(job.elf, &size) : NULL;
  GElf_Shdr header;
  found->is_c_library = bytes && !is_injected && xg_elf_dynamic_symbol(job.elf, "prctl").address &&
                        xg_elf_dynamic_symbol(job.elf, "syscall").address &&
                        xg_elf_dynamic_symbol(job.elf, "clone").address;
  for (Elf_Scn *each = NULL; bytes && !found->is_c_library &&
                             (each = xg_elf_next_section(job.elf, each, SHT_PROGBITS, &header));) {
    if (!(header.sh_flags & SHF_EXECINSTR) || header.sh_offset > size)
      continue;
    job.section = (xg_x86_code){bytes + header.sh_offset,
                                MIN(header.sh_size, size - header.sh_offset), header.sh_addr};
    job.section_offset = header.sh_offset;
    search_section(&job);
  }
  g_clear_pointer(&job.entries, g_array_unref);
  elf_end(job.elf);
  return found;
}

static findings *findings_for(xg_guards *guards, const xg_tracee *tracee, const xg_mapping *code,
                              bool is_program) {
  int fd = xg_mapping_open(code, tracee->pid, is_program);
  if (fd < 0)
    return NULL;
  if (!guards->by_identity)
    guards->by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_findings);
  char *identity = xg_file_identity(fd);
  findings *found = g_hash_table_lookup(guards->by_identity, identity);
  if (!found || (found->is_c_library && xg_tracee_is_injected(tracee)))
    g_hash_table_insert(guards->by_identity, g_steal_pointer(&identity),
                        found = search_file(fd, xg_tracee_is_injected(tracee)));
  g_free(identity);
  xg_close(&fd);
  return found;
}

static uint64_t address_of(const guard *each, const xg_mapping *code) {
  return code->start + each->offset - code->offset;
}

static bool leads_to_stubs(const xg_tracee *tracee, xg_x86_code window) {
  const xg_mapping *target = xg_mapping_at(tracee->mappings, xg_x86_decode(window).target);
  return target && strstr(target->path, XG_GUARDS_FILE);
}

/* Adds those that are still to be patched. False if one that is needed cannot be. */
static bool choose(const GArray *all, const xg_tracee *tracee, const xg_mapping *code,
                   GArray *chosen) {
  bool whole = true;
  for (guint i = 0; i < all->len; i++) {
    const guard *each = &g_array_index(all, guard, i);
    uint8_t now[XG_X86_LONGEST_GUARDED];
    const xg_x86_code window = {now, each->size, address_of(each, code)};
    if (window.address < code->start || window.address + each->size >= code->end ||
        !(each->confines || xg_tracee_is_injected(tracee)))
      continue;
    const bool is_read = each->size && xg_tracee_read(tracee, window.address, now, window.size);
    if (is_read && memcmp(now, each->bytes, each->size) == 0)
      g_array_append_vals(chosen, each, 1);
    else
      whole &= !each->confines || (is_read && leads_to_stubs(tracee, window));
  }
  return whole;
}

static uint64_t page_of(uint64_t address) {
  return address / XG_PAGE_BYTES * XG_PAGE_BYTES;
}

static bool place_stubs(findings *found, xg_tracee *tracee, const xg_mapping *code,
                        xg_code_source *stubs) {
  const xg_mapping *earlier = xg_mapping_at(tracee->mappings, found->stubs_address);
  struct stat file;
  stubs->address = found->stubs_address;
  if (earlier && earlier->inode == found->stubs_inode && code->start == found->code_address)
    return true;
  if (!xg_tracee_add_code_near(tracee, code->start, stubs) || fstat(stubs->file, &file) != 0)
    return false;
  found->code_address = code->start;
  found->stubs_address = stubs->address;
  found->stubs_inode = file.st_ino;
  return true;
}

/* The file has the stubs, and then a copy of the mapping. */
static bool write_file(const GArray *chosen, const xg_tracee *tracee, const xg_mapping *code,
                       xg_code_source stubs) {
  const size_t size = stubs.size + code->end - code->start;
  uint8_t *bytes = g_malloc0(size);
  xg_x86_output out = {.bytes = bytes,
                       .size = sizeof *tracee->hooks,
                       .capacity = stubs.size,
                       .address = stubs.address};
  memcpy(bytes, &tracee->hooks[XG_HOOK_GUARD], out.size);
  out.failed = !xg_tracee_read(tracee, code->start, bytes + stubs.size, size - stubs.size);
  for (guint i = 0; i < chosen->len && !out.failed; i++) {
    const guard *each = &g_array_index(chosen, guard, i);
    const xg_x86_code window = {each->bytes, each->size, address_of(each, code)};
    const uint64_t stub = xg_x86_add_guard(&out, window, stubs.address);
    xg_x86_patch patch;
    out.failed |= !xg_x86_patch_jump(window, stub, &patch);
    memcpy(bytes + stubs.size + (window.address - code->start), patch.bytes, patch.size);
    xg_tracee_note_move(tracee, (xg_moved_code){window.address, window.size, stub});
  }
  const bool written = !out.failed && pwrite(stubs.file, bytes, size, 0) == (ssize_t)size;
  g_free(bytes);
  return written;
}

/* A running process gets single pages, since what replaces its code loses the file's name. Any
 * other gets all, so that the mapping stays in one piece. */
static bool copy_code(const GArray *chosen, const xg_tracee *tracee, const xg_mapping *code,
                      xg_code_source stubs) {
  for (guint i = 0; i < chosen->len;) {
    const guard *each = &g_array_index(chosen, guard, i);
    const uint64_t start = tracee->plan ? page_of(address_of(each, code)) : code->start;
    uint64_t end = tracee->plan ? start + XG_PAGE_BYTES : code->end;
    for (; i < chosen->len && address_of(each, code) < end; i++, each++)
      end = MAX(end, page_of(address_of(each, code) + each->size) + XG_PAGE_BYTES);
    if (!xg_tracee_copy_code(tracee, (xg_code_source){stubs.file, stubs.size + start - code->start,
                                                      end - start, start}))
      return false;
  }
  return true;
}

static bool install(findings *found, const GArray *chosen, xg_tracee *tracee,
                    const xg_mapping *code) {
  xg_code_source stubs = {.size =
                              page_of((uint64_t)chosen->len * XG_X86_GUARD_BYTES) + XG_PAGE_BYTES};
  stubs.file = xg_memory_file(XG_GUARDS_FILE, stubs.size + code->end - code->start);
  const bool installed = stubs.file >= 0 && place_stubs(found, tracee, code, &stubs) &&
                         write_file(chosen, tracee, code, stubs) &&
                         copy_code(chosen, tracee, code, stubs);
  xg_close(&stubs.file);
  xg_tracee_refresh(tracee);
  return installed;
}

bool xg_guard_code(xg_guards *guards, xg_tracee *tracee, const xg_mapping *code, bool is_program,
                   bool may_run) {
  const bool is_ours = tracee->hooks[XG_HOOK_GUARD] - code->start < code->end - code->start;
  findings *found = is_ours || xg_mapping_is_memory_file(code)
                        ? NULL
                        : findings_for(guards, tracee, code, is_program);
  if (!found)
    return true;
  GArray *chosen = g_array_new(FALSE, FALSE, sizeof(guard));
  bool whole = choose(found->guards, tracee, code, chosen);
  if (chosen->len && (may_run || code->writable || !install(found, chosen, tracee, code)))
    for (guint i = 0; i < chosen->len; i++)
      whole &= !g_array_index(chosen, guard, i).confines;
  g_array_unref(chosen);
  return whole;
}
