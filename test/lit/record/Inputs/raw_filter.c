/* Installs filters without the C library. */
#include "confine.h"

/* The number is not a constant here. */
__attribute__((noinline)) static long call(long number, long first, long second,
                                           const void *third) {
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(first), "S"(second), "d"(third)
                   : "rcx", "r11", "memory");
  return number;
}

static volatile long seccomp_number = SYS_seccomp, mode = SECCOMP_SET_MODE_FILTER, flags;

void install_filter(void) {
  call(seccomp_number, mode, flags, FILTER(few_calls));
}

void install_harmless_filter(void) {
  call(seccomp_number, mode, flags, FILTER(harmless));
}

#ifdef NO_ROOM
/* No guard fits before this instruction. */
__asm__(".text\nbare_call:\n.cfi_startproc\nsyscall\nret\n.cfi_endproc");
#endif
