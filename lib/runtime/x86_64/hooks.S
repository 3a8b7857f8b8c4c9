/* The trampolines. A patched sled calls a thunk near its object, which pushes r10, puts the event's
 * head in r10d and jumps here. Nothing changes but the flags, which are dead where functions begin and end.
 *
 * An event is stored in a restartable sequence: if a signal or the scheduler interrupts it before its
 * last instruction, the kernel starts it again. So a handler may record, or never return. */
#include "runtime/protocol.h"

#define RSEQ_SIGNATURE 0x53053053
#define SAVED 40 /* bytes that the thunk and `save` push */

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

.macro save
  .cfi_adjust_cfa_offset 8
  keep rax, rdx, rcx, rsi
.endm

.macro return
  .cfi_remember_state
  restore rsi, rcx, rdx, rax, r10
  ret
  .cfi_restore_state
.endm

/* Stores r10 with the time. After a detour any gap will do, or a slow one would repeat for ever. */
.macro store after_detour
1:mov xg_rseq_offset(%rip), %rax
  lea 5f(%rip), %rdx
  mov %rdx, %fs:8(%rax)
2:mov xg_own@gottpoff(%rip), %rcx
  mov %fs:(%rcx), %rcx
  mov 8(%rcx), %esi
  cmp $XG_CHUNK_BYTES, %esi
  jae .Ldetour
  prefetchw 512(%rcx, %rsi) /* the drain's core had it last */
  rdtsc
  shl $32 + XG_STAMP_SHIFT, %rdx
  shl $XG_STAMP_SHIFT, %rax
  or %rdx, %rax
  mov SAVED + 8(%rsp), %ax
  .if \after_detour
  xor %edx, %edx
  .else
  mov %rax, %rdx
  sub -16(%rcx, %rsi), %rdx
  .endif
  cmp xg_process(%rip), %rdx
  jae .Ldetour
  mov %rax, (%rcx, %rsi)
  mov %r10, 8(%rcx, %rsi)
  add $16, %esi
  mov %esi, 8(%rcx)
3:return
  .long RSEQ_SIGNATURE
4:jmp 1b
  .pushsection .data.rel.ro, "aw"
  .p2align 5
5:.quad 0, 2b, 3b - 2b, 4b
  .popsection
.endm

.macro add_place
  shl $32, %rax
  or %rax, %r10
.endm

  .text

function xg_plain_hook
  save
  lea SAVED + 8(%rsp), %rax
.Lplaced:
  add_place
  store 0

.Ldetour:
  pushfq
  .cfi_adjust_cfa_offset 8
.Lflags_saved:
  keep rdi, r8, r9, r10, r11, rbx, rbp, r12, r13, r14, r15
  mov %rsp, %rdi
  mov %rsp, %rbx
  .cfi_def_cfa_register rbx
  .cfi_rel_offset rbx, 40
  and $-16, %rsp
  call xg_detour
  mov %rbx, %rsp
  .cfi_def_cfa_register rsp
  restore r15, r14, r13, r12, rbp, rbx
  .cfi_restore rbx
  restore r11, r10, r9, r8, rdi
  test %al, %al
  jnz 6f
  .cfi_remember_state
  popfq
  .cfi_adjust_cfa_offset -8
  return
  .cfi_restore_state
6:lea 8(%rsp), %rsp
  .cfi_adjust_cfa_offset -8
  store 1
end xg_plain_hook

/* For an entry that logs its argument, and for events in the middle of a function. */
function xg_slow_hook
  save
  pushfq
  .cfi_adjust_cfa_offset 8
  lea SAVED + 16(%rsp), %rax
  add_place
  jmp .Lflags_saved
end xg_slow_hook

/* The place comes from the jmp_buf, in which glibc scrambles the stack pointer. */
function xg_longjmp_hook
  save
  mov 48(%rdi), %rax
  ror $17, %rax
  xor %fs:48, %rax
  sub $8, %rax
  jmp .Lplaced
end xg_longjmp_hook

/* With the same jumps as a sled and its thunk. */
function xg_trial_calls
1:call .Ltrial_thunk
  call .Ltrial_thunk
  dec %edi
  jnz 1b
  ret
.Ltrial_thunk:
  push %r10
  xor %r10d, %r10d
  jmp xg_plain_hook
end xg_trial_calls

function xg_system_call
  mov %rdi, %rax
  mov %rsi, %rdi
  mov %rdx, %rsi
  mov %rcx, %rdx
  mov %r8, %r10
  mov %r9, %r8
  mov 8(%rsp), %r9
  syscall
  ret
end xg_system_call

  .section .note.GNU-stack, "", @progbits
