#include "record/tracee/unwind.h"

#include "record/launch.h"
#include "record/tracee/tracee.h"
#include "runtime/injection.h"
#include "support/scratch.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { RBX = 3, R12 = 12, SOME_THREAD = 1, DEEPEST = 4096, POPPED_BYTES = 64 };

struct xg_unwinder {
  Dwfl *modules; /* or NULL */
  const xg_functions *functions;
  /* While it unwinds. */
  const xg_sampled_stack *stack;
  const uint32_t *top_sp;
  xg_walked_frame *frames;
  size_t count, most;
  uint64_t registers[XG_RIP + 1]; /* that libdw starts from */
  bool begins, begins_again;
};

/* Unwind tables go on saying that a register is on the stack after it has been popped. The only one
 * that is needed is the frame pointer. */
static bool read_word(Dwfl *modules, Dwarf_Addr address, Dwarf_Word *word, void *context) {
  (void)modules;
  const xg_sampled_stack *stack = ((const xg_unwinder *)context)->stack;
  const uint64_t offset = address - stack->head.registers[XG_RSP];
  if (offset && -offset <= POPPED_BYTES)
    *word = stack->head.registers[XG_RBP];
  else if (offset < stack->size && stack->size - offset >= sizeof *word)
    memcpy(word, stack->bytes + offset, sizeof *word);
  else
    return false;
  return true;
}

static pid_t next_thread(Dwfl *modules, void *context, void **thread_context) {
  (void)modules;
  pid_t next = *thread_context ? 0 : SOME_THREAD;
  *thread_context = context;
  return next;
}

static bool set_registers(Dwfl_Thread *thread, void *context) {
  const uint64_t *registers = ((const xg_unwinder *)context)->registers;
  dwfl_thread_state_register_pc(thread, registers[XG_RIP]);
  return dwfl_thread_state_registers(thread, 0, XG_RIP, registers);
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

/* Every process has the same one as we have. */
static void report_vdso(Dwfl *modules, const xg_mapping *mapping) {
  const size_t size = mapping->end - mapping->start;
  const void *ours = (const void *)getauxval(AT_SYSINFO_EHDR);
  int fd = ours ? xg_memory_file("xgraph-vdso", size) : -1;
  if (fd >= 0 && pwrite(fd, ours, size, 0) != (ssize_t)size)
    xg_close(&fd);
  report(modules, mapping->path, fd, mapping->start, false);
}

/* Only root could open the process's own copy. */
static void report_injected_runtime(Dwfl *modules, const xg_mapping *mapping) {
  char *path = xg_runtime_file(XG_INJECTED_RUNTIME);
  if (path)
    report(modules, path, open(path, O_RDONLY | O_CLOEXEC), mapping->start, false);
  g_free(path);
}

/* Our own copies of instrumented objects serve even if their files have been replaced. */
static void report_modules(const xg_unwinder *unwinder, const GArray *mappings, pid_t pid) {
  const GArray *loads = unwinder->functions->loads;
  if (!loads)
    return;
  XG_EACH_MAPPING(each, mappings) {
    if (strcmp(each->path, "[vdso]") == 0)
      report_vdso(unwinder->modules, each);
    if (xg_mapping_is_named(each, XG_INJECTED_FILE))
      report_injected_runtime(unwinder->modules, each);
    const bool begins_object = each->offset == 0 && !each->writable && *each->path == '/' &&
                               !g_str_has_prefix(each->path, "/dev/");
    if (begins_object && !xg_mapping_is_memory_file(each) && !is_loaded(loads, each))
      report(unwinder->modules, each->path, xg_mapping_open(each, pid, false), each->start, false);
  }
  for (guint i = loads->len; i-- > 0;) {
    const xg_load *load = &g_array_index(loads, xg_load, i);
    const xg_object *object = load->member.object;
    const xg_mapping *code =
        xg_mapping_at(mappings, load->bias + xg_code_segments(object->code, &(size_t){0})->address);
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

bool xg_unwinder_knows(const xg_unwinder *unwinder, uint64_t address) {
  return (unwinder->modules && dwfl_addrmodule(unwinder->modules, address)) ||
         xg_locate(unwinder->functions, address, &(xg_origin){0});
}

char *xg_name_data(const xg_unwinder *unwinder, uint64_t address) {
  enum { LARGEST_LOCK = 64 };
  Dwfl_Module *module = unwinder->modules ? dwfl_addrmodule(unwinder->modules, address) : NULL;
  GElf_Off offset;
  GElf_Sym symbol;
  const char *name =
      module ? dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL) : NULL;
  if (!name || GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || offset >= symbol.st_size)
    return NULL;
  return symbol.st_size <= LARGEST_LOCK || !offset ? g_strdup(name)
                                                   : g_strdup_printf("%s+0x%" PRIx64, name, offset);
}

static uint64_t take_fingerprint(Dwfl_Frame *frame, const xg_walked_frame *found) {
  static const unsigned preserved[] = {RBX, XG_RBP, R12, R12 + 1, R12 + 2, R12 + 3};
  const uint64_t odd_factor = 0x9E3779B97F4A7C15;
  uint64_t sum = found->address * odd_factor + found->sp;
  for (size_t i = 0; i < G_N_ELEMENTS(preserved); i++) {
    Dwarf_Word value = 0;
    dwfl_frame_reg(frame, preserved[i], &value);
    sum = sum * odd_factor + value;
  }
  return sum;
}

/* libdw has no tables for our own code, so it is given the state that this code stands for. */
static bool leave_our_code(xg_unwinder *job) {
  uint64_t *registers = job->registers;
  for (xg_origin origin = {.in_stub = true};
       origin.in_stub && xg_locate(job->functions, registers[XG_RIP], &origin);) {
    registers[XG_RIP] = origin.address;
    registers[XG_RSP] += origin.depth;
    if (origin.in_stub && !read_word(NULL, registers[XG_RSP], &registers[XG_RIP], job))
      return false;
    registers[XG_RSP] += origin.in_stub ? sizeof(uint64_t) : 0;
  }
  return true;
}

static bool meets_our_code(xg_unwinder *job, Dwfl_Frame *frame) {
  Dwarf_Addr address;
  if (job->begins || !dwfl_frame_pc(frame, &address, NULL) ||
      !xg_locate(job->functions, address, &(xg_origin){0}))
    return false;
  for (unsigned i = 0; i < XG_RIP; i++)
    dwfl_frame_reg(frame, i, &job->registers[i]);
  job->registers[XG_RIP] = address;
  return job->begins_again = true;
}

/* Asking whether an address is exact makes libdw unwind one frame more. */
static int add_frame(Dwfl_Frame *frame, void *context) {
  xg_unwinder *job = context;
  xg_walked_frame found = {.exact = job->begins};
  if (meets_our_code(job, frame) || dwfl_frame_reg(frame, XG_RSP, &found.sp) != 0)
    return DWARF_CB_ABORT;
  job->begins = false;
  const bool past = job->top_sp && xg_is_past(found.sp, *job->top_sp);
  if (!dwfl_frame_pc(frame, &found.address, past ? NULL : &found.exact))
    return DWARF_CB_ABORT;
  found.fingerprint = take_fingerprint(frame, &found);
  job->frames[job->count++] = found;
  return past || job->count == job->most ? DWARF_CB_ABORT : DWARF_CB_OK;
}

size_t xg_walk_stack(xg_unwinder *unwinder, const xg_sampled_stack *stack, const uint32_t *top_sp,
                     xg_walked_frame *frames, size_t most) {
  *unwinder = (xg_unwinder){.modules = unwinder->modules,
                            .functions = unwinder->functions,
                            .stack = stack,
                            .top_sp = top_sp,
                            .frames = frames,
                            .most = most,
                            .begins_again = true};
  memcpy(unwinder->registers, stack->head.registers, sizeof unwinder->registers);
  while (unwinder->modules && unwinder->begins_again && leave_our_code(unwinder)) {
    unwinder->begins = true;
    unwinder->begins_again = false;
    dwfl_getthread_frames(unwinder->modules, SOME_THREAD, add_frame, unwinder);
  }
  return unwinder->count;
}

/* At a sled, the function's own frame is not there, so it starts as if the function had returned.
 */
static xg_sampled_stack *read_copy(const xg_stack_copy *top, const GByteArray *copy) {
  const xg_registers *saved = &top->registers;
  xg_sampled_stack *stack = xg_sampled_stack_create(copy->len - sizeof *top);
  memcpy(stack->bytes, copy->data + sizeof *top, stack->size);
  uint64_t *registers = stack->head.registers;
  registers[XG_RIP] = saved->return_address - 1;
  registers[XG_RSP] = top->address + sizeof *saved;
  registers[XG_RBP] = saved->rbp;
  registers[RBX] = saved->rbx;
  memcpy(registers + R12, (uint64_t[]){saved->r12, saved->r13, saved->r14, saved->r15},
         (XG_RIP - R12) * sizeof *registers);
  return stack;
}

GArray *xg_unwind(xg_unwinder *unwinder, const GByteArray *copy) {
  GArray *calls = g_array_new(FALSE, FALSE, sizeof(xg_inherited));
  xg_stack_copy top;
  if (copy->len < sizeof top)
    return calls;
  memcpy(&top, copy->data, sizeof top);
  xg_sampled_stack *stack = read_copy(&top, copy);
  xg_walked_frame *frames = g_new0(xg_walked_frame, DEEPEST);
  const size_t count = xg_walk_stack(unwinder, stack, NULL, frames, DEEPEST);
  for (size_t i = count; i-- > 0;) {
    /* A call's `sp` is known only if its caller's stack pointer is. */
    const xg_inherited call = {
        xg_function_at(unwinder->functions, frames[i].address - !frames[i].exact),
        (uint32_t)(i + 1 < count ? frames[i + 1].sp - sizeof(uint64_t)
                                 : frames[i].sp + INT32_MAX / 2)};
    g_array_append_vals(calls, &call, call.id != 0);
  }
  const xg_inherited leaving = {xg_head_id(top.registers.head), top.registers.sp};
  g_array_append_vals(calls, &leaving, xg_head_is_exit(top.registers.head));
  g_free(frames);
  g_free(stack);
  return calls;
}
