#include "record/code/unwind.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { RBX = 3, RBP = 6, RSP = 7, R12 = 12, SOME_THREAD = 1, DEEPEST = 4096 };

struct xg_unwinder {
  Dwfl *modules;
  /* While it unwinds. */
  const GArray *loads;
  uint64_t origin; /* of the copy */
  const uint8_t *bytes;
  size_t size;
  xg_registers registers;
  GArray *frames; /* innermost first */
  bool awaits_place;
  unsigned steps;
};

static bool read_word(Dwfl *modules, Dwarf_Addr address, Dwarf_Word *word, void *context) {
  (void)modules;
  const xg_unwinder *job = context;
  if (address - job->origin > job->size - sizeof *word)
    return false;
  memcpy(word, job->bytes + (address - job->origin), sizeof *word);
  return true;
}

static pid_t next_thread(Dwfl *modules, void *context, void **thread_context) {
  (void)modules;
  pid_t next = *thread_context ? 0 : SOME_THREAD;
  *thread_context = context;
  return next;
}

/* At a sled, the function's own frame is not there, so it starts as if the function had returned.
 */
static bool set_registers(Dwfl_Thread *thread, void *context) {
  const xg_unwinder *job = context;
  const xg_registers *saved = &job->registers;
  const Dwarf_Word slot = job->origin + sizeof *saved;
  Dwarf_Word caller = 0;
  read_word(NULL, slot, &caller, context);
  dwfl_thread_state_register_pc(thread, caller - 1);
  return dwfl_thread_state_registers(thread, RBX, 1, &saved->rbx) &&
         dwfl_thread_state_registers(thread, RBP, 2,
                                     (Dwarf_Word[]){saved->rbp, slot + sizeof slot}) &&
         dwfl_thread_state_registers(
             thread, R12, 4, (Dwarf_Word[]){saved->r12, saved->r13, saved->r14, saved->r15});
}

/* Debug files are not needed, and looking for them might go to a network. */
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word checksum,
                              char **found) {
  (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum,
      (void)found;
  return -1;
}

/* A file that was replaced on disk is read from the memory of `pid`. */
xg_unwinder *xg_unwinder_create(int maps_fd, pid_t pid) {
  static const Dwfl_Callbacks files = {dwfl_linux_proc_find_elf, find_no_debug_file, NULL, NULL};
  static const Dwfl_Thread_Callbacks state = {
      .next_thread = next_thread, .memory_read = read_word, .set_initial_registers = set_registers};
  xg_unwinder *unwinder = g_new0(xg_unwinder, 1);
  unwinder->modules = dwfl_begin(&files);
  FILE *maps =
      lseek(maps_fd, 0, SEEK_SET) == 0 ? fdopen(fcntl(maps_fd, F_DUPFD_CLOEXEC, 0), "r") : NULL;
  if (!maps || !unwinder->modules || dwfl_linux_proc_maps_report(unwinder->modules, maps) != 0 ||
      dwfl_report_end(unwinder->modules, NULL, NULL) != 0 ||
      !dwfl_attach_state(unwinder->modules, NULL, pid, &state, unwinder))
    g_clear_pointer(&unwinder, xg_unwinder_free);
  if (maps)
    fclose(maps);
  return unwinder;
}

void xg_unwinder_free(xg_unwinder *unwinder) {
  if (unwinder)
    dwfl_end(unwinder->modules);
  g_free(unwinder);
}

static uint32_t id_at(const GArray *loads, uint64_t address) {
  for (guint i = loads->len; i-- > 0;) {
    const xg_load *load = &g_array_index(loads, xg_load, i);
    const xg_extent *extent = xg_code_function(load->member.object->code, address - load->bias);
    const xg_map_function *function =
        extent ? xg_map_function_at(load->member.object->map, extent->start) : NULL;
    if (function)
      return load->member.id_base + function->id;
  }
  return 0;
}

/* A frame's place is known only once its caller's stack pointer is. */
static int take_frame(Dwfl_Frame *frame, void *context) {
  xg_unwinder *job = context;
  Dwarf_Addr address;
  Dwarf_Word stack;
  bool exact;
  if (!dwfl_frame_pc(frame, &address, &exact) || dwfl_frame_reg(frame, RSP, &stack) != 0)
    return DWARF_CB_ABORT;
  if (job->awaits_place)
    g_array_index(job->frames, xg_inherited, job->frames->len - 1).place =
        (uint32_t)(stack - sizeof stack);
  xg_inherited found = {id_at(job->loads, address - !exact), (uint32_t)stack + INT32_MAX / 2};
  job->awaits_place = found.id;
  g_array_append_vals(job->frames, &found, found.id != 0);
  return ++job->steps < DEEPEST ? DWARF_CB_OK : DWARF_CB_ABORT;
}

GArray *xg_unwind(xg_unwinder *unwinder, const GArray *loads, const GByteArray *copy) {
  GArray *frames = g_array_new(FALSE, FALSE, sizeof(xg_inherited));
  xg_stack_copy head;
  xg_registers registers;
  if (copy->len < sizeof head + sizeof registers + sizeof(uint64_t))
    return frames;
  memcpy(&head, copy->data, sizeof head);
  memcpy(&registers, copy->data + sizeof head, sizeof registers);
  const unsigned kind = registers.r10 >> 1 & 7;
  xg_inherited leaving = {(uint32_t)registers.r10 >> 4, (uint32_t)(registers.r10 >> 32)};
  g_array_append_vals(frames, &leaving, kind == XG_SLED_EXIT || kind == XG_SLED_TAIL_EXIT);
  if (unwinder) {
    *unwinder = (xg_unwinder){unwinder->modules,
                              loads,
                              head.registers_at,
                              copy->data + sizeof head,
                              copy->len - sizeof head,
                              registers,
                              frames,
                              false,
                              0};
    dwfl_getthread_frames(unwinder->modules, SOME_THREAD, take_frame, unwinder);
  }
  xg_inherited *const list = (xg_inherited *)frames->data;
  for (guint i = 0; i < frames->len / 2; i++) {
    const xg_inherited inner = list[i];
    list[i] = list[frames->len - 1 - i];
    list[frames->len - 1 - i] = inner;
  }
  return frames;
}
