/* The stubs of preload/interposed.def. */
#include "runtime/x86_64/macros.inc"

  .set stub_count, 0

.macro stub name
  .globl \name
  .type \name, @function
\name:
  .cfi_startproc
  endbr64
  mov $stub_count, %r11d
  jmp xg_forward
end \name
  .set stub_count, stub_count + 1
.endm

#define INTERPOSE(name, handler) stub name
#include "runtime/preload/interposed.def"

/* Pushes an xg_arguments. The handlers use no vector register. */
function xg_forward
  keep rax, r9, r8, rcx, rdx, rsi, rdi
  mov %r11d, %edi
  mov %rsp, %rsi
  call xg_before_call
  mov %rax, %r11
  restore rdi, rsi, rdx, rcx, r8, r9, rax
  jmp *%r11
end xg_forward
