/* Where the timer's handler returns to. Debuggers and unwinders know it by these very bytes, and by
 * its having no unwind entry, not even for the byte before it. */
#include <sys/syscall.h>

  .section .note.GNU-stack, "", @progbits
  .text
  .globl xg_signal_return
  .hidden xg_signal_return
  nop
xg_signal_return:
  movq $SYS_rt_sigreturn, %rax
  syscall
