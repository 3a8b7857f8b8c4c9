/* Usage: shapes [step | tick]
 * Prints what the functions of shapes.S return. With a word, signals interrupt them, after each
 * instruction or by a timer, and each must be able to unwind as far as main. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

#define UNWINDING(EACH)                                                                            \
  EACH(calls_at_once)                                                                              \
  EACH(calls_through_pointer)                                                                      \
  EACH(loops_at_entry)                                                                             \
  EACH(returns_in_one_byte)                                                                        \
  EACH(jumps_if_odd)                                                                               \
  EACH(falls_into_next)                                                                            \
  EACH(has_cold_part)                                                                              \
  EACH(has_table) EACH(jumps_either_way) EACH(has_no_room) EACH(passes_flags) EACH(holds_data)
#define OTHERS(EACH) EACH(is_called_midway) EACH(returns_by_pushing) EACH(has_no_table)
#define DECLARE(name) unsigned name(unsigned number);
#define ADD(name) sum = 31 * sum + name(number);
UNWINDING(DECLARE)
OTHERS(DECLARE)

enum { TICKS = 6000 };

void set_flags(unsigned long flags);
int main(int argc, char **argv);
static volatile long interruptions, cut_short;
static volatile int is_inside;

static _Unwind_Reason_Code look_for_main(struct _Unwind_Context *frame, void *found) {
  *(int *)found |= _Unwind_GetRegionStart(frame) == (_Unwind_Ptr)main;
  return _URC_NO_REASON;
}

static void on_signal(int number) {
  int found = 0;
  if (number != SIGALRM || is_inside) {
    _Unwind_Backtrace(look_for_main, &found); /* NOLINT(*-signal-handler) */
    interruptions++;
    cut_short += !found;
  }
  if (number == SIGALRM && interruptions < TICKS)
    ualarm(30, 0); /* NOLINT(*-signal-handler) */
}

__attribute__((noinline)) static unsigned call_all(unsigned number, unsigned long flags) {
  unsigned sum = 0;
  is_inside = 1;
  set_flags(flags);
  UNWINDING(ADD)
  sum += getppid() < 0;
  set_flags(0);
  is_inside = 0;
  OTHERS(ADD)
  return sum;
}

int main(int argc, char **argv) {
  enum { TRAP_FLAG = 0x100 };
  const int steps = argc > 1 && !strcmp(argv[1], "step"), ticks = argc > 1 && !steps;
  on_signal(0);
  signal(SIGTRAP, on_signal);
  signal(SIGALRM, on_signal);
  for (unsigned number = 0; number < 6; number++)
    printf("%u\n", call_all(number, steps ? TRAP_FLAG : 0));
  if (ticks)
    ualarm(30, 0);
  for (unsigned number = 0; ticks && interruptions < TICKS; number++)
    call_all(number % 6, 0);
  fprintf(stderr, "%ld interruptions, %ld cut short\n", interruptions, cut_short);
  return cut_short != 0;
}
