/* The hooks. A site calls a stub near its object, which pushes r10, puts the event's head in r10d and
 * jumps here. Nothing changes but the flags, which are dead at every site.
 *
 * xg_rseq_hook stores an event in a restartable sequence: if a signal or the scheduler interrupts it
 * before its last instruction, the kernel starts it again. So a handler may record, or never return.
 * A thread can have only one area for that, and the program may want to register its own. So where
 * the C library has none, xg_guarded_hook marks the thread as busy, and a handler that finds it so
 * records nothing. */
#include "runtime/arena.h"
#include "runtime/trace/thread.h"

#include "runtime/x86_64/macros.inc"

#define RSEQ_SIGNATURE 0x53053053
#define RSEQ_SECTION_BYTES 32
#define HALF_BITS 32

/* Completes the event's second word in r10. */
.macro begin
  .cfi_adjust_cfa_offset 8
  keep rax, rdx, rcx, rsi
  lea XG_HOOK_FRAME_BYTES(%rsp), %rax
  shl $HALF_BITS, %rax
  or %rax, %r10
.endm

.macro return
  .cfi_remember_state
  restore rsi, rcx, rdx, rax, r10
  ret
  .cfi_restore_state
.endm

/* Stores r10 with the time, or goes to `otherwise`. The last instruction commits the event.
 * After the slow path any gap will do, or a slow one would repeat for ever. */
.macro store otherwise, again
  mov xg_thread_offset(%rip), %rcx
  mov %fs:XG_THREAD_CHUNK_AT(%rcx), %rcx
  test %rcx, %rcx
  jz \otherwise
  mov XG_CHUNK_USED_AT(%rcx), %esi
  cmp $XG_CHUNK_BYTES, %esi
  jae \otherwise
  prefetchw 512(%rcx, %rsi) /* record's core had it last */
  rdtsc
  shl $HALF_BITS + XG_RETURN_BITS, %rdx
  shl $XG_RETURN_BITS, %rax
  or %rdx, %rax
  mov XG_HOOK_FRAME_BYTES(%rsp), %ax
  .if \again
  xor %edx, %edx
  .else
  mov %rax, %rdx
  sub -XG_EVENT_BYTES(%rcx, %rsi), %rdx
  .endif
  cmp xg_process(%rip), %rdx
  jae \otherwise
  mov %rax, (%rcx, %rsi)
  mov %r10, XG_EVENT_HEAD_AT(%rcx, %rsi)
  add $XG_EVENT_BYTES, %esi
  mov %esi, XG_CHUNK_USED_AT(%rcx)
.endm

.macro store_restartably again
.Lrestart\again:
  mov xg_rseq_offset(%rip), %rax
  lea xg_rseq_sections + \again * RSEQ_SECTION_BYTES(%rip), %rdx
  mov %rdx, %fs:XG_RSEQ_SECTION_AT(%rax)
.Lstart\again:
  store .Lslow_path, \again
.Lend\again:
  return
  .long RSEQ_SIGNATURE
.Labort\again:
  jmp .Lrestart\again
.endm

.macro set_busy value
  mov xg_thread_offset(%rip), %rax
  movq \value, %fs:XG_THREAD_BUSY_AT(%rax)
.endm

.macro store_guarded again
  mov xg_thread_offset(%rip), %rax
  cmpq $0, %fs:XG_THREAD_BUSY_AT(%rax)
  jne .Lslow_path
  mov %rsp, %fs:XG_THREAD_BUSY_AT(%rax)
  store .Lunguard, \again
  set_busy $0
  return
.endm

function xg_rseq_hook
  begin
  store_restartably 0
end xg_rseq_hook

function xg_guarded_hook
  begin
  store_guarded 0
.Lunguard:
  set_busy $0
  jmp .Lslow_path
end xg_guarded_hook

/* For an entry that logs its argument, and for events in the middle of a function, where the flags
 * may be live. So nothing before the slow path may change them. */
function xg_slow_hook
  .cfi_adjust_cfa_offset 8
  keep rax, rdx, rcx, rsi
  lea XG_HOOK_FRAME_BYTES(%rsp), %rax
  push %r10
  .cfi_adjust_cfa_offset 8
  mov %eax, HALF_BITS / 8(%rsp)
  restore r10

.Lslow_path:
  pushfq
  .cfi_adjust_cfa_offset 8
  keep rdi, r8, r9, r10, r11, rbx, rbp, r12, r13, r14, r15
  mov %rsp, %rdi
  mov %rsp, %rbx
  .cfi_def_cfa_register rbx
  .cfi_rel_offset rbx, XG_REGISTERS_RBX_AT
  and $-16, %rsp
  call xg_slow_path
  mov %rbx, %rsp
  .cfi_def_cfa_register rsp
  restore r15, r14, r13, r12, rbp, rbx
  .cfi_restore rbx
  restore r11, r10, r9, r8, rdi
  test %al, %al
  jnz 1f
  .cfi_remember_state
  popfq
  .cfi_adjust_cfa_offset -8
  return
  .cfi_restore_state
1:restore rax
  cmpq $0, xg_rseq_offset(%rip)
  je 2f
  store_restartably 1
2:store_guarded 1
end xg_slow_hook

/* With the same jumps as a site and its stub. */
function xg_trial_calls
1:call .Ltrial_stub
  call .Ltrial_stub
  dec %edi
  jnz 1b
  ret
.Ltrial_stub:
  push %r10
  xor %r10d, %r10d
  jmp *xg_event_hook(%rip)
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

  .section .rodata
  .globl xg_rseq_labels
  .hidden xg_rseq_labels
  .p2align 2
xg_rseq_labels:
  .irp label, start0, end0, abort0, start1, end1, abort1
  .long .L\label - xg_rseq_labels
  .endr
