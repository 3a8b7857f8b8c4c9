/* Sees the C library's system calls. It tells of each one that took long, and of each one that may
 * end another thread's wait. A lock that is not contended makes none, and so costs nothing.
 *
 * After a call that blocked, the thread stores its arguments, its file and its stack. It stores
 * the same before a futex wake for which a thread waits, and before a call on a pipe that may end a
 * wait. */
#include "runtime/trace/pipes.h"

#include "runtime/bytes.h"
#include "runtime/seen_calls.h"

#include <fcntl.h>
#include <sys/socket.h>

enum { LONG_WAIT = 50, BETWEEN_SAMPLES = 100 }; /* in usual long gaps */
enum { SHORT_STACK_BYTES = 2048, SYSTEM_CALL_BYTES = 2 };

/* What xg_system_call_hook keeps on the stack. */
typedef struct {
  uint64_t began : 63; /* 0 if the call is of no interest */
  uint64_t writes_to_pipe : 1;
  int64_t number;
  uint64_t next; /* the address after the library's instruction */
} hook_frame;

/* NULL unless its calls count. A fork that it has announced must be its next event. */
static xg_thread *seeing_thread(void) {
  xg_thread *thread = xg_own_thread();
  return xg_shared && xg_shared->sees_calls && !xg_shared->closed && !xg_lacks_clock &&
                 xg_has_begun(thread) && !thread->untraced && !thread->fork && !thread->owner_tid &&
                 !thread->busy && thread->generation == xg_shared->generation
             ? thread
             : NULL;
}

/* The child of vfork or posix_spawn has its parent's storage. */
static bool enter(xg_thread *thread) {
  if (!xg_enter(thread))
    return false;
  const bool own = thread->may_call && XG_SYSTEM_CALL(SYS_getpid) == xg_process.pid;
  if (!own)
    xg_leave(thread);
  return own;
}

static _Atomic uint32_t *waiters_at(uint64_t address) {
  const uint64_t odd_factor = 0x9E3779B97F4A7C15;
  return &xg_shared->futex_waiters[(address * odd_factor >> 32) % XG_FUTEX_BUCKETS];
}

static void read_link(uint32_t descriptor, xg_seen_call *call) {
  char path[32];
  size_t length = xg_copy_text(path, sizeof path, "/proc/self/fd/", '\0');
  uint32_t unit = 1;
  while (descriptor / unit >= 10)
    unit *= 10;
  for (; unit; unit /= 10)
    path[length++] = (char)('0' + descriptor / unit % 10);
  path[length] = '\0';
  const long size = XG_SYSTEM_CALL(SYS_readlinkat, AT_FDCWD, path, call->link, XG_LINK_BYTES - 1);
  call->link[size > 0 ? size : 0] = '\0';
}

/* Reading the link takes several microseconds, which a short wait for a pipe is not worth. */
static void name_file(xg_seen_call *call, bool is_long) {
  socklen_t room = sizeof call->peer;
  if (S_ISSOCK(call->mode))
    XG_SYSTEM_CALL(SYS_getpeername, call->arguments[0], call->peer, &room);
  else if (call->mode && (is_long || !S_ISFIFO(call->mode)))
    read_link((uint32_t)call->arguments[0], call);
}

static bool is_write(int64_t number) {
  return number == XG_CALL_write || number == XG_CALL_writev;
}

static bool is_read(int64_t number) {
  return number == XG_CALL_read || number == XG_CALL_readv;
}

/* `began` is 0 before the call. */
static void describe(const xg_registers *registers, int64_t number, uint64_t began,
                     xg_seen_call *call) {
  const xg_ready ready = began ? xg_find_ready(number, registers) : (xg_ready){-1, false};
  call->number = number;
  call->result = (int64_t)registers->rax;
  call->began = began;
  call->arguments[0] = ready.number < 0 ? registers->rdi : (uint64_t)ready.number;
  call->arguments[1] = registers->rsi;
  call->link[0] = '\0';
  call->peer[0] = AF_UNSPEC;
  call->mode = 0;
  call->for_room = ready.for_room || (began ? is_write(number) : is_read(number));
  struct stat file;
  file.st_dev = file.st_ino = file.st_mode = 0;
  if ((ready.number >= 0 || xg_subject_of_call(number) == XG_ON_FILE) &&
      XG_SYSTEM_CALL(SYS_fstat, call->arguments[0], &file) == 0)
    xg_note_file(call, &file);
}

/* The stack is needed up to the return address of the top timed call. Where that is not known, the
 * rest of the page can be read without a system call, and is mostly enough. */
static bool add_stack(xg_thread *thread, const void *start, size_t most) {
  const uint32_t to_entry = thread->entry_sp - (uint32_t)(uint64_t)start;
  if (thread->entry_sp && to_entry < XG_PAGE_BYTES - sizeof(void *))
    return xg_add_payload(thread, start, to_entry + sizeof(void *));
  const size_t in_page = -(uint64_t)start % XG_PAGE_BYTES;
  return in_page >= most / 2 || !xg_can(thread, XG_CALLS_STACKS)
             ? xg_add_payload(thread, start, in_page < most ? in_page : most)
             : xg_add_memory(thread, (uint64_t)start, most);
}

static void note_entry(xg_thread *thread) {
  const xg_raw_event last = xg_last_event(thread);
  if (last.head != XG_MARK_WAITED && last.head != XG_MARK_WAKING && last.head != XG_MARK_RESUMED)
    thread->entry_sp = xg_head_is(last.head, XG_RAW_ENTRY) ? last.sp : 0;
}

/* `next` points at the address that the library goes on at, and its stack follows that. */
static bool add_registers(xg_thread *thread, const xg_registers *registers, const uint64_t *next,
                          uint64_t nanoseconds) {
  enum { RBX = 3, R12 = 12 };
  xg_sample_head head;
  head.nanoseconds = nanoseconds;
  head.registers[XG_RIP] = *next - SYSTEM_CALL_BYTES;
  head.registers[XG_RSP] = (uint64_t)(next + 1);
  head.registers[XG_RBP] = registers->rbp;
  head.registers[RBX] = registers->rbx;
  head.registers[R12] = registers->r12;
  return xg_add_payload(thread, &head, sizeof head);
}

static bool add_call(xg_thread *thread, const xg_seen_call *call, const xg_registers *registers,
                     const uint64_t *next, size_t stack_bytes) {
  const bool is_known = xg_awaits_events(call->number) && thread->loop_sp == next;
  thread->loop_sp = xg_awaits_events(call->number) ? next : thread->loop_sp;
  return xg_add_payload(thread, call, sizeof *call) && add_registers(thread, registers, next, 0) &&
         (is_known || add_stack(thread, next + 1, stack_bytes));
}

static bool may_wake(int64_t number, const xg_registers *registers, uint64_t time) {
  if (number == XG_CALL_futex)
    return !xg_futex_waits(registers->rsi) && *waiters_at(registers->rdi);
  return is_write(number) ? xg_may_wake_reader((uint32_t)registers->rdi, time)
                          : is_read(number) && xg_may_wake_writer((uint32_t)registers->rdi, time);
}

static bool tell_of_waking(xg_thread *thread, const xg_registers *registers, int64_t number,
                           const uint64_t *next) {
  xg_seen_call call;
  describe(registers, number, 0, &call);
  if (number != XG_CALL_futex)
    xg_learn_descriptor((uint32_t)registers->rdi, xg_is_on_pipe(&call));
  return (number == XG_CALL_futex || xg_is_on_pipe(&call)) &&
         add_call(thread, &call, registers, next, SHORT_STACK_BYTES);
}

/* After a long gap it reads the thread's usage, so that earlier waits are not taken for its own.
 * Returns the time at which it is done. */
static uint64_t begin_call(xg_thread *thread, const xg_registers *registers, int64_t number,
                           const uint64_t *next) {
  uint64_t time = xg_now();
  const bool wakes = may_wake(number, registers, time);
  const bool may_have_waited = !thread->slot->has_switches && xg_may_call(XG_CALLS_WAITS) &&
                               xg_is_reading_due(thread, xg_last_heard(thread, time), time);
  if ((wakes || may_have_waited) && enter(thread)) {
    if (xg_mark_slow_path(thread, time)) {
      const bool told = wakes && tell_of_waking(thread, registers, number, next);
      xg_add_mark(thread, told ? XG_MARK_WAKING : XG_MARK_RESUMED, 0, time = xg_now());
    }
    xg_leave(thread);
  }
  return thread->readings.called_at = time;
}

/* The child of posix_spawn closes only its own copy. */
static void note_closing(uint32_t descriptor) {
  xg_thread *thread = xg_is_known_pipe(descriptor) ? seeing_thread() : NULL;
  if (thread && xg_enter(thread)) {
    const bool is_child = thread->may_call && XG_SYSTEM_CALL(SYS_getpid) != xg_process.pid;
    xg_leave(thread);
    if (is_child)
      return;
  }
  xg_forget_descriptor(descriptor);
}

static void before_call(const xg_registers *registers, hook_frame *frame) {
  const int64_t number = frame->number;
  if (number == XG_CALL_close || number == XG_CALL_dup2 || number == XG_CALL_dup3)
    note_closing((uint32_t)(number == XG_CALL_close ? registers->rdi : registers->rsi));
  xg_thread *thread = xg_subject_of_call(number) ? seeing_thread() : NULL;
  frame->began = 0;
  if (!thread)
    return;
  note_entry(thread);
  if (number == XG_CALL_futex && xg_futex_waits(registers->rsi))
    ++*waiters_at(registers->rdi);
  frame->began = begin_call(thread, registers, number, &frame->next);
  frame->writes_to_pipe =
      is_write(number) && xg_begin_write((uint32_t)registers->rdi, frame->began);
}

static bool tell_of_wait(xg_thread *thread, const xg_registers *registers, int64_t number,
                         uint64_t began, const uint64_t *next) {
  const bool is_long = xg_now() - began > LONG_WAIT * xg_shared->long_gap;
  xg_seen_call call;
  describe(registers, number, began, &call);
  name_file(&call, is_long);
  /* An event loop may be woken for each request, and is idle until then. */
  if (xg_is_on_pipe(&call) && !xg_shared->awaits_pipes && !xg_awaits_events(number))
    xg_shared->awaits_pipes = true;
  return add_call(thread, &call, registers, next,
                  is_long ? XG_SAMPLED_STACK_BYTES : SHORT_STACK_BYTES);
}

static void end_call(xg_thread *thread, const xg_registers *registers, int64_t number,
                     uint64_t began, const uint64_t *next) {
  const uint64_t time = xg_now(), blockings = thread->readings.blockings;
  const bool took_long = time - began >= XG_LEAST_WAIT * xg_shared->long_gap;
  if ((took_long || xg_stamp(time - began, 0) >= thread->long_gap) && enter(thread)) {
    const bool surely_blocked = xg_awaits_events(number) && thread->slot->has_switches;
    thread->readings.ends_call = !surely_blocked;
    if (xg_mark_slow_path(thread, time)) {
      const bool blocked = surely_blocked || thread->readings.blockings != blockings ||
                           !xg_can(thread, XG_CALLS_WAITS);
      const bool told =
          took_long && blocked && tell_of_wait(thread, registers, number, began, next);
      xg_add_mark(thread, told ? XG_MARK_WAITED : XG_MARK_RESUMED, 0, xg_now());
    }
    xg_leave(thread);
  }
  thread->readings.called_at = time;
}

/* The timer never expires in the kernel, so the time there gets samples of its own. */
static void sample_call(xg_thread *thread, const xg_registers *registers, const hook_frame *frame) {
  const uint64_t ticks = thread->timer.in_kernel += thread->readings.called_at - frame->began;
  if (ticks < BETWEEN_SAMPLES * xg_shared->long_gap || !enter(thread))
    return;
  thread->timer.in_kernel = 0;
  const uint64_t nanoseconds = ticks * (1000000000 / XG_LONG_GAPS_A_SECOND) / xg_shared->long_gap;
  if (xg_mark_slow_path(thread, xg_now())) {
    const bool told = add_registers(thread, registers, &frame->next, nanoseconds) &&
                      add_stack(thread, &frame->next + 1, XG_SAMPLED_STACK_BYTES);
    xg_add_mark(thread, told ? XG_MARK_SAMPLE : XG_MARK_RESUMED, 0, xg_now());
  }
  xg_leave(thread);
}

/* The call may have begun in an earlier attachment, which counted it elsewhere. */
static void count_down(_Atomic uint32_t *count) {
  if (*count)
    --*count;
}

static void after_call(const xg_registers *registers, const hook_frame *frame) {
  if (frame->number == XG_CALL_epoll_ctl)
    xg_note_watch(registers);
  if (!frame->began)
    return;
  if (frame->writes_to_pipe)
    count_down(&xg_shared->pipe_writers);
  if (frame->number == XG_CALL_futex && xg_futex_waits(registers->rsi))
    count_down(waiters_at(registers->rdi));
  xg_thread *thread = seeing_thread();
  if (!thread)
    return;
  const uint64_t switches = thread->readings.switches;
  end_call(thread, registers, frame->number, frame->began, &frame->next);
  if (thread->timer.runs && thread->readings.switches == switches)
    sample_call(thread, registers, frame);
}

/* It may have begun at any time since the last event. */
static void after_read(const xg_registers *registers) {
  xg_thread *thread = seeing_thread();
  if (!thread)
    return;
  note_entry(thread);
  end_call(thread, registers, XG_CALL_read, xg_last_heard(thread, xg_now()),
           &registers->site_address);
  if (xg_shared->pipe_writers)
    begin_call(thread, registers, XG_CALL_read, &registers->site_address);
}

bool xg_see_call(const xg_registers *registers) {
  hook_frame *frame = (hook_frame *)((char *)registers + offsetof(xg_registers, return_address));
  if (!xg_shared && registers->head == XG_MARK_AFTER_CALL) /* it has outlasted an attachment */
    return true;
  if (registers->head == XG_MARK_BEFORE_CALL)
    before_call(registers, frame);
  else if (registers->head == XG_MARK_AFTER_CALL)
    after_call(registers, frame);
  else if (registers->head == XG_MARK_AFTER_READ)
    after_read(registers);
  else
    return false;
  return true;
}
