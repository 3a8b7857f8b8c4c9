.macro function name
  .globl \name
  .hidden \name
  .type \name, @function
  .p2align 5
\name:
  .cfi_startproc
.endm

.macro end name
  .cfi_endproc
  .size \name, . - \name
.endm

.macro keep registers:vararg
  .irp register, \registers
  push %\register
  .cfi_adjust_cfa_offset 8
  .endr
.endm

.macro restore registers:vararg
  .irp register, \registers
  pop %\register
  .cfi_adjust_cfa_offset -8
  .endr
.endm

  .section .note.GNU-stack, "", @progbits
  .text
