#include "record/tracee/unwind.h"

#include "runtime/events.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { RBX = 3, RBP = 6, RSP = 7, R12 = 12, SOME_THREAD = 1, DEEPEST = 4096 };

struct xg_unwinder {
  Dwfl *modules; /* or NULL */
  const xg_functions *functions;
  /* While it unwinds. */
  uint64_t origin; /* of the copy */
  const uint8_t *bytes;
  size_t size;
  xg_registers registers;
  GArray *frames; /* innermost first */
  bool awaits_sp;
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
  dwfl_thread_state_register_pc(thread, saved->return_address - 1);
  return dwfl_thread_state_registers(thread, RBX, 1, &saved->rbx) &&
         dwfl_thread_state_registers(thread, RBP, 2,
                                     (Dwarf_Word[]){saved->rbp, job->origin + sizeof *saved}) &&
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

/* libdw takes the descriptor over if it can use the file. */
static void report(Dwfl *modules, const char *path, int fd, uint64_t base, bool base_is_bias) {
  if (fd >= 0 && !dwfl_report_elf(modules, path, path, fd, base, base_is_bias))
    close(fd);
}

static bool is_loaded(const GArray *loads, const xg_mapping *mapping) {
  for (guint i = 0; i < loads->len; i++)
    if (g_str_has_prefix(mapping->path, g_array_index(loads, xg_load, i).member.object->path))
      return true;
  return false;
}

/* Our own copies of instrumented objects serve even if their files have been replaced. */
static void report_modules(const xg_unwinder *unwinder, const GArray *mappings, pid_t pid) {
  const GArray *loads = unwinder->functions->loads;
  if (!loads)
    return;
  XG_EACH_MAPPING(each, mappings) {
    const bool begins_object = each->offset == 0 && !each->writable && *each->path == '/' &&
                               !g_str_has_prefix(each->path, "/dev/");
    if (begins_object && !xg_mapping_is_memory_file(each) && !is_loaded(loads, each))
      report(unwinder->modules, each->path, xg_mapping_open(each, pid, false), each->start, false);
  }
  for (guint i = loads->len; i-- > 0;) {
    const xg_load *load = &g_array_index(loads, xg_load, i);
    const xg_object *object = load->member.object;
    const xg_mapping *code = xg_mapping_at(mappings, load->bias + object->map->sleds->address);
    if (code && code->executable)
      report(unwinder->modules, object->path, fcntl(object->fd, F_DUPFD_CLOEXEC, 0), load->bias,
             true);
  }
}

xg_unwinder *xg_unwinder_create(const GArray *mappings, pid_t pid, const xg_functions *functions) {
  static const Dwfl_Callbacks files = {dwfl_linux_proc_find_elf, find_no_debug_file, NULL, NULL};
  static const Dwfl_Thread_Callbacks state = {
      .next_thread = next_thread, .memory_read = read_word, .set_initial_registers = set_registers};
  xg_unwinder *unwinder = g_new0(xg_unwinder, 1);
  unwinder->functions = functions;
  if (!(unwinder->modules = dwfl_begin(&files)))
    return unwinder;
  report_modules(unwinder, mappings, pid);
  if (dwfl_report_end(unwinder->modules, NULL, NULL) != 0 ||
      !dwfl_attach_state(unwinder->modules, NULL, pid, &state, unwinder))
    g_clear_pointer(&unwinder->modules, dwfl_end);
  return unwinder;
}

void xg_unwinder_free(xg_unwinder *unwinder) {
  if (!unwinder)
    return;
  dwfl_end(unwinder->modules);
  g_free(unwinder);
}

/* A frame's `sp` is known only once its caller's stack pointer is. */
static int add_frame(Dwfl_Frame *frame, void *context) {
  xg_unwinder *job = context;
  Dwarf_Addr address;
  Dwarf_Word stack;
  bool exact;
  if (!dwfl_frame_pc(frame, &address, &exact) || dwfl_frame_reg(frame, RSP, &stack) != 0)
    return DWARF_CB_ABORT;
  if (job->awaits_sp)
    g_array_index(job->frames, xg_inherited, job->frames->len - 1).sp =
        (uint32_t)(stack - sizeof stack);
  xg_inherited found = {xg_function_at(job->functions, address - !exact),
                        (uint32_t)stack + INT32_MAX / 2};
  job->awaits_sp = found.id;
  g_array_append_vals(job->frames, &found, found.id != 0);
  return ++job->steps < DEEPEST ? DWARF_CB_OK : DWARF_CB_ABORT;
}

GArray *xg_unwind(xg_unwinder *unwinder, const GByteArray *copy) {
  GArray *frames = g_array_new(FALSE, FALSE, sizeof(xg_inherited));
  xg_stack_copy top;
  if (copy->len < sizeof top)
    return frames;
  memcpy(&top, copy->data, sizeof top);
  const xg_inherited leaving = {xg_head_id(top.registers.head), top.registers.sp};
  g_array_append_vals(frames, &leaving, xg_head_is_exit(top.registers.head));
  *unwinder = (xg_unwinder){.modules = unwinder->modules,
                            .functions = unwinder->functions,
                            .origin = top.address,
                            .bytes = copy->data + offsetof(xg_stack_copy, registers),
                            .size = copy->len - offsetof(xg_stack_copy, registers),
                            .registers = top.registers,
                            .frames = frames};
  if (unwinder->modules)
    dwfl_getthread_frames(unwinder->modules, SOME_THREAD, add_frame, unwinder);
  xg_inherited *const list = (xg_inherited *)frames->data;
  for (guint i = 0; i < frames->len / 2; i++) {
    const xg_inherited inner = list[i];
    list[i] = list[frames->len - 1 - i];
    list[frames->len - 1 - i] = inner;
  }
  return frames;
}
