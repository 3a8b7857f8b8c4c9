/* Installs a filter without the C library. */
#include "confine.h"

void install_filter(void) {
  long result = SYS_seccomp;
  __asm__ volatile("syscall"
                   : "+a"(result)
                   : "D"(SECCOMP_SET_MODE_FILTER), "S"(0), "d"(FILTER(few_calls))
                   : "rcx", "r11", "memory");
}
