#include "record/ptrace/inject.h"

#include "record/launch.h"
#include "record/tracee/mappings.h"
#include "record/tracee/process.h"
#include "runtime/arena.h"
#include "symbols/binary/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NAP_NANOSECONDS = 30000, PATIENCE_MICROSECONDS = 10000000, RED_ZONE_BYTES = 128 };
enum { NAME_BYTES = 32, HAS_BASE_INSTRUCTIONS = 2 /* in AT_HWCAP2 */ };

/* The runtime's file: a segment of code from its start, and one of data. Addresses are its own. */
typedef struct {
  const char *bytes; /* NULL if it is not installed */
  size_t size;
  char name[NAME_BYTES]; /* of its mapping, which tells one build from another */
  uint64_t entry, code_end, injection, end;
  GElf_Phdr data;
  Elf_Data *relocations; /* of pointers in the data; may be NULL */
} runtime_file;

static uint64_t whole_pages(uint64_t size) {
  return (size + XG_PAGE_BYTES - 1) / XG_PAGE_BYTES * XG_PAGE_BYTES;
}

static bool has_plain_relocations(const runtime_file *file) {
  GElf_Rela each;
  for (int i = 0; gelf_getrela(file->relocations, i, &each); i++)
    if (GELF_R_TYPE(each.r_info) != R_X86_64_RELATIVE ||
        each.r_offset - file->data.p_vaddr > file->data.p_filesz - sizeof(uint64_t))
      return false;
  return true;
}

static bool read_layout(Elf *elf, runtime_file *file) {
  GElf_Ehdr head;
  GElf_Shdr injection, other;
  GElf_Phdr part;
  if (!gelf_getehdr(elf, &head) || !xg_elf_section_named(elf, XG_INJECTION_SECTION, &injection) ||
      injection.sh_size != sizeof(xg_injection))
    return false;
  for (int i = 0; gelf_getphdr(elf, i, &part); i++) {
    if (part.p_type == PT_LOAD && (part.p_flags & PF_W))
      file->data = part;
    else if (part.p_type == PT_LOAD && part.p_offset == part.p_vaddr)
      file->code_end = whole_pages(part.p_vaddr + part.p_memsz);
  }
  file->entry = head.e_entry;
  file->injection = injection.sh_addr;
  file->end = whole_pages(file->data.p_vaddr + file->data.p_memsz);
  file->relocations = elf_getdata(xg_elf_next_section(elf, NULL, SHT_RELA, &other), NULL);
  return file->code_end && file->code_end <= file->data.p_vaddr && has_plain_relocations(file);
}

static const runtime_file *runtime(void) {
  static runtime_file file;
  static Elf *elf; /* stays open */
  char *path = elf ? NULL : xg_runtime_file(XG_INJECTED_RUNTIME);
  if (path && (elf = xg_elf_open(path)) && read_layout(elf, &file)) {
    file.bytes = elf_rawfile(elf, &file.size);
    char *digest =
        g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)file.bytes, file.size);
    g_snprintf(file.name, sizeof file.name, XG_INJECTED_FILE "-%.12s", digest);
    g_free(digest);
  }
  g_free(path);
  return &file;
}

const char *xg_why_no_injection(void) {
  if (!runtime()->bytes)
    return "that takes x86-64, and the file " XG_INJECTED_RUNTIME " of this xgraph";
  return getauxval(AT_HWCAP2) & HAS_BASE_INSTRUCTIONS
             ? NULL
             : "that takes Linux 5.9, and a processor with FSGSBASE";
}

uint64_t xg_injection_address(const xg_injected *target, size_t offset) {
  return target->base + runtime()->injection + offset;
}

bool xg_load_injection(xg_injected *target) {
  return xg_read_memory(target->process.pid, xg_injection_address(target, 0), &target->injection,
                        sizeof target->injection) &&
         target->injection.parked_count <= XG_MOST_PARKED &&
         target->injection.kept_count <= XG_MOST_KEPT_STUBS;
}

bool xg_save_injection(const xg_injected *target) {
  return xg_write_memory(target->process.pid, xg_injection_address(target, 0), &target->injection,
                         sizeof target->injection);
}

static void set_base(xg_injected *target, uint64_t base) {
  target->base = base;
  target->code_end = base + runtime()->code_end;
}

xg_error *xg_injected_open(xg_injected *target, bool judged) {
  GArray *mappings = xg_mappings_of(target->process.pid);
  target->base = target->code_end = 0;
  target->injection = (xg_injection){0};
  XG_EACH_MAPPING(each, mappings) {
    if (xg_mapping_is_named(each, runtime()->name) && !each->offset)
      set_base(target, each->start);
  }
  g_array_unref(mappings);
  if (target->base && !xg_load_injection(target))
    return xg_fail("process %d has written over the recorder's memory", target->process.pid);
  return xg_borrow_thread(&target->process, judged, &target->borrowed);
}

void xg_injected_close(xg_injected *target) {
  xg_give_back(&target->borrowed);
  xg_resume_process(&target->process);
}

#define CALL(target, name, ...) call(target, SYS_##name, (uint64_t[XG_CALL_ARGUMENTS]){__VA_ARGS__})

/* -1 with errno if it fails. */
static int64_t call(xg_injected *target, long number, const uint64_t *arguments) {
  const int64_t result = xg_borrowed_call(&target->borrowed, number, arguments);
  errno = result < 0 ? (int)-result : errno;
  return MAX(result, -1);
}

/* The name lies on the thread's stack for a moment. */
static int64_t create_file(xg_injected *target) {
  const pid_t pid = target->process.pid;
  const uint64_t place = target->borrowed.thread->registers.rsp - RED_ZONE_BYTES;
  char before[NAME_BYTES];
  if (!xg_read_memory(pid, place, before, sizeof before) ||
      !xg_write_memory(pid, place, runtime()->name, sizeof before))
    return -1;
  const int64_t file = CALL(target, memfd_create, place, MFD_CLOEXEC);
  const int cause = errno;
  xg_write_memory(pid, place, before, sizeof before);
  errno = cause;
  return file;
}

static bool fill_file(pid_t pid, int64_t number) {
  char path[64];
  g_snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, (int)number);
  int fd = open(path, O_WRONLY | O_CLOEXEC);
  const bool filled =
      fd >= 0 && write(fd, runtime()->bytes, runtime()->size) == (ssize_t)runtime()->size;
  xg_close(&fd);
  return filled;
}

static int64_t map_zeros(xg_injected *target, uint64_t address, uint64_t size) {
  return CALL(target, mmap, address, size, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), UINT64_MAX);
}

/* A file of its own making is one that the process can map, whatever its user and its root are. */
static bool map_runtime(xg_injected *target) {
  const int64_t file = create_file(target);
  if (file < 0)
    return false;
  const int64_t base =
      fill_file(target->process.pid, file) ? map_zeros(target, 0, runtime()->end) : -1;
  const bool mapped = base > 0 && CALL(target, mmap, base, runtime()->code_end,
                                       PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, file) > 0;
  const int cause = errno;
  if (mapped)
    set_base(target, (uint64_t)base);
  else if (base > 0)
    CALL(target, munmap, base, runtime()->end);
  CALL(target, close, file);
  errno = cause;
  return mapped;
}

static bool write_data(const xg_injected *target) {
  const runtime_file *file = runtime();
  uint8_t *bytes = g_memdup2(file->bytes + file->data.p_offset, file->data.p_filesz);
  GElf_Rela each;
  for (int i = 0; gelf_getrela(file->relocations, i, &each); i++)
    memcpy(bytes + (each.r_offset - file->data.p_vaddr),
           &(uint64_t){target->base + (uint64_t)each.r_addend}, sizeof(uint64_t));
  const bool written = xg_write_memory(target->process.pid, target->base + file->data.p_vaddr,
                                       bytes, file->data.p_filesz);
  g_free(bytes);
  return written;
}

xg_error *xg_inject_runtime(xg_injected *target) {
  const runtime_file *file = runtime();
  const bool fresh = target->base
                         ? map_zeros(target, target->code_end, file->end - file->code_end) > 0
                         : map_runtime(target);
  target->injection.first_thread_block[0] =
      xg_injection_address(target, offsetof(xg_injection, first_thread_block));
  if (!fresh || !write_data(target) || !xg_save_injection(target))
    return xg_fail_errno("process %d cannot map the recorder", target->process.pid);
  return NULL;
}

void xg_prepare_threads(xg_injected *target) {
  XG_EACH_STOPPED(thread, &target->process) {
    thread->registers.gs_base = xg_injection_address(target, offsetof(xg_injection, no_owner));
    if (!thread->registers.fs_base)
      thread->registers.fs_base = target->injection.first_thread_block[0];
  }
}

/* True if it was the runtime's. Once we have shut our side, it closes its own. */
static bool receive(const xg_injected *target, const xg_reception *reception, int listener) {
  int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC), maps = -1;
  const bool ours = connection >= 0 && xg_channel_peer(connection).pid == target->process.pid;
  xg_notice notice;
  if (connection >= 0 && !ours && reception->defer)
    reception->defer(reception->context, g_steal_fd(&connection));
  struct pollfd watched = {connection, POLLIN, 0};
  if (ours && poll(&watched, 1, PATIENCE_MICROSECONDS / 1000) == 1 &&
      xg_channel_receive(connection, &notice, sizeof notice, &maps) == sizeof notice) {
    reception->answer(reception->context, connection, &notice, g_steal_fd(&maps));
    shutdown(connection, SHUT_WR);
    poll(&watched, 1, PATIENCE_MICROSECONDS / 1000);
  }
  xg_close(&maps);
  xg_close(&connection);
  return ours;
}

static bool is_done(const xg_injected *target) {
  uint32_t done = false;
  xg_read_memory(target->process.pid, xg_injection_address(target, offsetof(xg_injection, done)),
                 &done, sizeof done);
  return done;
}

static xg_error *run(xg_injected *target, xg_task task, const xg_reception *reception) {
  const uint64_t thread_pointer = target->borrowed.thread->registers.fs_base;
  target->injection.task = task;
  target->injection.done = false;
  if (!xg_save_injection(target) ||
      !xg_run_borrowed(&target->borrowed, target->base + runtime()->entry,
                       thread_pointer ? thread_pointer : target->injection.first_thread_block[0],
                       xg_injection_address(target, offsetof(xg_injection, no_owner))))
    return xg_fail_to_seize(target->process.pid, errno);
  struct pollfd listeners[XG_LISTENERS];
  for (size_t i = 0; i < XG_LISTENERS; i++)
    listeners[i] = (struct pollfd){reception ? reception->listeners->sockets[i] : -1, POLLIN, 0};
  bool heard = !reception;
  for (gint64 deadline = g_get_monotonic_time() + PATIENCE_MICROSECONDS;
       !is_done(target) && xg_borrowed_runs(&target->borrowed) &&
       g_get_monotonic_time() < deadline;) {
    ppoll(listeners, heard ? 0 : XG_LISTENERS, &(struct timespec){0, NAP_NANOSECONDS}, NULL);
    for (size_t i = 0; i < XG_LISTENERS && !heard; i++)
      if (listeners[i].revents && (heard = receive(target, reception, listeners[i].fd)))
        deadline = g_get_monotonic_time() + PATIENCE_MICROSECONDS;
  }
  xg_halt_borrowed(&target->borrowed);
  if (!xg_load_injection(target) || !target->injection.done)
    return xg_fail("the recorder did not run in process %d, which may have ended",
                   target->process.pid);
  return heard ? NULL
               : xg_fail("process %d cannot reach us by a Unix socket; it may have too many files "
                         "open, or be in a container that only root can enter",
                         target->process.pid);
}

xg_error *xg_start_runtime(xg_injected *target, const xg_reception *reception) {
  target->injection.in_program = xg_entry_point_of(target->process.pid);
  return run(target, XG_TASK_START, reception);
}

xg_error *xg_run_task(xg_injected *target, xg_task task) {
  return run(target, task, NULL);
}

xg_error *xg_release_runtime(xg_injected *target) {
  xg_prepare_threads(target);
  xg_error *error = xg_run_task(target, XG_TASK_RELEASE);
  for (uint32_t i = 0; !error && i < target->injection.parked_count; i++)
    if (target->injection.parked[i].park)
      error = xg_fail("process %d cannot move its code back", target->process.pid);
  if (error)
    return error;
  target->injection.in_use = false;
  target->injection.parked_count = 0;
  return xg_inject_runtime(target);
}
