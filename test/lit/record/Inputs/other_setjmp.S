/* A C library that does not scramble the stack pointer as glibc 2.36 does. */
  .text
  .globl _setjmp, longjmp
  .type _setjmp, @function
  .type longjmp, @function
_setjmp:
  .set offset, 0
  .irp register, rsp, rbx, rbp, r12, r13, r14, r15
  mov %\register, offset(%rdi)
  .set offset, offset + 8
  .endr
  mov (%rsp), %rax
  mov %rax, offset(%rdi)
  xor %eax, %eax
  ret
longjmp:
  .set offset, 0
  .irp register, rsp, rbx, rbp, r12, r13, r14, r15
  mov offset(%rdi), %\register
  .set offset, offset + 8
  .endr
  pop %rax
  mov %esi, %eax
  jmp *offset(%rdi)
  .section .note.GNU-stack, "", @progbits
