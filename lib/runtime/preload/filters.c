/* Passes on what seccomp filters forbid: to new threads, and through our variable to new programs.
 */
#include "runtime/preload/preload.h"

#include "runtime/bytes.h"
#include "runtime/confine.h"

#include <fcntl.h>

enum { STATUS_BYTES = 4096, STARTING_THREADS = 256, DIGIT_BITS = 4 };

static _Thread_local xg_confinement own_confinement __attribute__((tls_model("initial-exec")));
static _Atomic unsigned level; /* at least the xg_seccomp_level of any thread */
static _Atomic xg_purposes announced;

xg_confinement *xg_own_confinement(void) {
  return &own_confinement;
}

/* The loader has just made these three system calls, so any filter allows them. */
static unsigned read_own_level(void) {
  static char status[STATUS_BYTES];
  const long file = XG_SYSTEM_CALL(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
  if (file >= 0) {
    XG_SYSTEM_CALL(SYS_read, file, status, sizeof status - 1);
    XG_SYSTEM_CALL(SYS_close, file);
  }
  return xg_seccomp_level(status);
}

static unsigned read_field(const char *fields, xg_filter_field field) {
  unsigned number = 0;
  for (size_t i = 0; i < XG_FILTER_DIGITS; i++) {
    const char digit = fields[field * XG_FILTER_DIGITS + i];
    number = number << DIGIT_BITS | (unsigned)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
  }
  return number;
}

static void write_field(char *fields, xg_filter_field field, unsigned number) {
  for (size_t i = XG_FILTER_DIGITS; i-- > 0; number >>= DIGIT_BITS)
    fields[field * XG_FILTER_DIGITS + i] = "0123456789abcdef"[number % (1 << DIGIT_BITS)];
}

void xg_inherit_filters(const char *fields) {
  level = read_own_level();
  if (level > read_field(fields, XG_FILTERS_OF_RECORD))
    xg_forbid_calls_to_all(level > read_field(fields, XG_FILTERS_JUDGED)
                               ? XG_ALL_CALLS
                               : read_field(fields, XG_FILTERS_FORBID));
}

/* The verdict comes first, so that an exec in another thread never finds the level without it. */
void xg_pass_on_filters(char *const *environment) {
  const xg_purposes forbidden = announced | xg_calls_forbidden_to_any_thread();
  char *fields = forbidden ? xg_find_filter_fields(environment) : NULL;
  if (!fields)
    return;
  write_field(fields, XG_FILTERS_FORBID, forbidden);
  atomic_thread_fence(memory_order_release);
  write_field(fields, XG_FILTERS_JUDGED, level);
}

void xg_announce_filter(xg_purposes forbidden) {
  if (!xg_find_recorder())
    return;
  if (forbidden & XG_CALLS_TO_START)
    xg_notify(XG_NOTICE_SECCOMP, NULL, NULL);
  announced |= forbidden;
  level += level ? 1 : XG_FIRST_SECCOMP_LEVEL;
  xg_pass_on_filters(environ);
}

typedef struct {
  _Atomic bool taken;
  xg_purposes forbidden;
  void *(*routine)(void *argument);
  void *argument;
} starting_thread;

/* It ends in a jump, and so leaves no frame. */
static void *start_thread(void *item) {
  starting_thread *start = item;
  void *(*const routine)(void *argument) = start->routine;
  void *const argument = start->argument;
  own_confinement = (xg_confinement){true, start->forbidden};
  start->taken = false;
  return routine(argument);
}

/* A thread that finds no room here is taken to have every filter of the process. */
void xg_pass_filters_to_thread(uint64_t *routine, uint64_t *argument) {
  static starting_thread starting[STARTING_THREADS];
  for (starting_thread *each = starting; each < starting + STARTING_THREADS; each++) {
    if (each->taken || atomic_exchange(&each->taken, true))
      continue;
    each->forbidden = xg_forbidden_calls();
    each->routine = (void *(*)(void *)) * routine;
    each->argument = (void *)*argument;
    *routine = (uint64_t)start_thread;
    *argument = (uint64_t)each;
    return;
  }
}
