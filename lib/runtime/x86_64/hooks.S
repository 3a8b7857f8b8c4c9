/* The hooks. A site calls a stub near its object, which pushes r10, puts the event's head in r10d and
 * jumps here. Nothing changes but the flags, which are dead at every site.
 *
 * xg_rseq_hook stores an event in a restartable sequence: if a signal or the scheduler interrupts it
 * before its last instruction, the kernel starts it again. So a handler may record, or never return.
 * A thread can have only one area for that, and the program may want to register its own. So where
 * the C library has none, xg_guarded_hook marks the thread as busy, and a handler that finds it so
 * records nothing. */
#include "runtime/counters.h"
#include "runtime/trace/thread.h"

#include "runtime/x86_64/macros.inc"

/* In an injected runtime, a thread's storage counts from %gs. %FS stays the thread pointer. */
#ifdef XG_INJECTED
#define fs gs
#endif

#define RSEQ_SIGNATURE 0x53053053
#define RSEQ_SECTION_BYTES 32
#define HALF_BITS 32
#define PAGE_BYTES 4096
#define LOWEST_POINTER 65536
#define POINTER_SPARE_BITS 17 /* which are 0 in the address of a frame, as are its lowest three */
#define CANCELLABLE_FRAME_BYTES 48 /* with the address that xg_cancellable_hook goes on at */
/* A field of the thread's xg_counting, with xg_thread_offset in the register. */
#define COUNTING(field, offset) %fs:XG_THREAD_COUNTING_AT + XG_COUNTING_##field##_AT(offset)

/* Stores the address in rax as an event. It changes rdx. */
.macro tell kind
  mov $\kind << XG_ADDRESS_KIND_SHIFT | XG_HEAD_OF_ADDRESS, %edx
  call xg_tell_address
.endm

/* An event has at most half of its stack pointer, so `far` tells all of one that may lie on another
 * stack. It leaves that in rax, and xg_thread_offset in rcx. */
.macro check_stack far
  lea XG_HOOK_FRAME_BYTES(%rsp), %rax
  mov xg_thread_offset(%rip), %rcx
  lea XG_NEAR_BYTES(%rax), %rdx
  sub COUNTING(LAST_SP, %rcx), %rdx
  cmp $2 * XG_NEAR_BYTES, %rdx
  jb 8f
  call \far
  jmp 7f
8:mov %rax, COUNTING(LAST_SP, %rcx)
7:
.endm

/* Completes the event's second word in r10. */
.macro begin_event far=xg_tell_stack
  check_stack \far
  shl $HALF_BITS, %rax
  or %rax, %r10
  incl COUNTING(EVENTS, %rcx)
.endm

/* Puts the head of the jump that led here, or 0, in `head`. It leaves the stub's stack pointer in
 * rax, and the function's return address in rdx. */
.macro find_jump head, offset
  lea XG_STUB_FRAME_BYTES(%rsp), %rax
  mov XG_HOOK_FRAME_BYTES(%rsp), %rdx
  xor \head, \head
  cmp %rax, COUNTING(JUMP_SP, \offset)
  jne 1f
  cmp %rdx, COUNTING(JUMP_RETURN, \offset)
  cmove COUNTING(JUMP_HEAD, \offset), \head
1:
.endm

/* Not with .cfi_restore_state, after which clang's assembler adjusts from the wrong offset. */
.macro return
  restore rsi, rcx, rdx, rax, r10
  ret
  .cfi_adjust_cfa_offset 5 * 8
.endm

/* A thread that comes with another's storage has no call that is followed, so that hook `leaves`. */
.macro begin leaves=0
  .cfi_adjust_cfa_offset 8
  keep rax, rdx, rcx, rsi
#ifdef XG_INJECTED
  mov %FS:0, %rax
  cmp %gs:0, %rax
  je 9f
  call xg_claim_storage
  .if !\leaves
  test %al, %al
  jnz 9f
  .endif
  return
9:
#endif
.endm

/* Stores r10 with the time, or goes to `otherwise`. The last instruction commits the event, and with
 * `caller` the XG_MARK_CALLER before it. After the slow path any gap will do, or a slow one would
 * repeat for ever. */
.macro store otherwise, again, caller
  mov xg_thread_offset(%rip), %rcx
  .if \caller
  find_jump %esi, %rcx
  cmp %rax, COUNTING(FOLLOWED_SP, %rcx)
  sete %al /* XG_CALL_IS_FOLLOWED */
  movzbl %al, %eax
  or %esi, %eax
  .endif
  mov %fs:XG_THREAD_CHUNK_AT(%rcx), %rcx
  test %rcx, %rcx
  jz \otherwise
  mov XG_CHUNK_USED_AT(%rcx), %esi
  cmp $XG_CHUNK_BYTES - \caller * XG_EVENT_BYTES, %esi
  jae \otherwise
  prefetchw 512(%rcx, %rsi) /* record's core had it last */
  .if \caller
  shl $HALF_BITS, %rax
  or $XG_HEAD_OF_CALLER, %rax
  mov %rdx, (%rcx, %rsi)
  mov %rax, XG_EVENT_HEAD_AT(%rcx, %rsi)
  .endif
  rdtsc
  shl $HALF_BITS + XG_RETURN_BITS, %rdx
  shl $XG_RETURN_BITS, %rax
  or %rdx, %rax
  mov XG_HOOK_FRAME_BYTES(%rsp), %ax
  .if \again
  cmpq $0, xg_process + XG_PROCESS_OWN_MASK_AT(%rip)
  je \otherwise
  .else
  mov xg_thread_offset(%rip), %rdx
  mov %fs:XG_THREAD_LONG_GAP_AT(%rdx), %rdx
  and xg_process + XG_PROCESS_OWN_MASK_AT(%rip), %rdx
  sub -XG_EVENT_BYTES(%rcx, %rsi), %rax
  cmp %rdx, %rax
  jae \otherwise
  add -XG_EVENT_BYTES(%rcx, %rsi), %rax
  .endif
  mov %rax, \caller * XG_EVENT_BYTES(%rcx, %rsi)
  mov %r10, \caller * XG_EVENT_BYTES + XG_EVENT_HEAD_AT(%rcx, %rsi)
  add $(\caller + 1) * XG_EVENT_BYTES, %esi
  mov %esi, XG_CHUNK_USED_AT(%rcx)
.endm

.macro end_store caller
  .if \caller
  mov xg_thread_offset(%rip), %rcx
  movq $0, COUNTING(JUMP_SP, %rcx)
  .endif
  return
.endm

.macro store_restartably again, caller
.Lrestart\caller\again:
  mov xg_rseq_offset(%rip), %rax
  lea xg_rseq_sections + (2 * \caller + \again) * RSEQ_SECTION_BYTES(%rip), %rdx
  mov %rdx, %FS:XG_RSEQ_SECTION_AT(%rax)
.Lstart\caller\again:
  store .Lslow_path, \again, \caller
.Lend\caller\again:
  end_store \caller
  .long RSEQ_SIGNATURE
.Labort\caller\again:
  jmp .Lrestart\caller\again
.endm

.macro set_busy value
  mov xg_thread_offset(%rip), %rax
  movq \value, %fs:XG_THREAD_BUSY_AT(%rax)
.endm

.macro store_guarded again, caller
.Lguarded\caller\again:
  mov xg_thread_offset(%rip), %rax
  cmpq $0, %fs:XG_THREAD_BUSY_AT(%rax)
  jne .Lslow_path
  mov %rsp, %fs:XG_THREAD_BUSY_AT(%rax)
  store .Lunguard, \again, \caller
  set_busy $0
  end_store \caller
.endm

.macro store_either_way again, caller
  cmpq $0, xg_rseq_offset(%rip)
  je .Lguarded\caller\again
  store_restartably \again, \caller
  store_guarded \again, \caller
.endm

/* For an event that is complete in r10. */
.macro jump_to_store
  cmpq $0, xg_rseq_offset(%rip)
  jne .Lrestart00
  jmp .Lguarded00
.endm

/* It makes a hook's frame of its own. */
function xg_tell_address
  keep r10, rax, rdx, rcx, rsi
  mov %rax, %r10
  shl $HALF_BITS, %r10
  shr $HALF_BITS, %rax
  movzwl %ax, %eax
  shl $4, %eax
  or %edx, %eax
  or %rax, %r10
  jump_to_store
end xg_tell_address

/* For check_stack. An entry's return address tells a new fiber from a large frame. An event that
 * must take the slow path gets both there. */
function xg_tell_stack
  test $XG_HEAD_KIND_MASK, %r10b
  jnz .Ltell_only_stack
  cmpq $0, %fs:XG_THREAD_CHUNK_AT(%rcx)
  je 1f
  keep rax
  mov (%rax), %rax
  tell XG_ADDRESS_RETURN
  restore rax
.Ltell_only_stack:
  cmpq $0, %fs:XG_THREAD_CHUNK_AT(%rcx)
  je 1f
2:movq $0, COUNTING(LAST_SP, %rcx) /* so that a signal's handler tells its own, and shows */
  tell XG_ADDRESS_STACK
  cmpq $0, COUNTING(LAST_SP, %rcx)
  jne 2b
  mov %rax, COUNTING(LAST_SP, %rcx)
1:ret
end xg_tell_stack

function xg_rseq_hook
  begin
  begin_event
  store_restartably 0, 0
end xg_rseq_hook

function xg_guarded_hook
  begin
  begin_event
  store_guarded 0, 0
.Lunguard:
  set_busy $0
  jmp .Lslow_path
end xg_guarded_hook

/* A static program registers its area after its code has been patched. */
function xg_either_hook
  begin
  begin_event
  jump_to_store
end xg_either_hook

function xg_entry_hook
  begin
.Ltimed_entry:
  begin_event .Ltell_only_stack
  store_either_way 0, 1
end xg_entry_hook

function xg_tail_exit_hook
  begin
  mov xg_thread_offset(%rip), %rcx
.Ltimed_tail_exit:
  mov XG_HOOK_FRAME_BYTES(%rsp), %rax
  mov %rax, COUNTING(JUMP_RETURN, %rcx)
  mov %r10d, COUNTING(JUMP_HEAD, %rcx)
  lea XG_STUB_FRAME_BYTES(%rsp), %rax
  mov %rax, COUNTING(JUMP_SP, %rcx)
  movl $0, COUNTING(MASK, %rcx)
.Ltimed_exit:
  begin_event
  jump_to_store
end xg_tail_exit_hook

/* The entry of a part of a coroutine, whose frame is in rdi. A frame begins with the addresses of
 * two parts, of which the first is 0 at the end. Its size is not known, so the slow path reads one
 * that may reach into the next page. */
function xg_coroutine_hook
  begin
  mov XG_HOOK_FRAME_BYTES(%rsp), %rax
  tell XG_ADDRESS_RETURN
  mov %rdi, %rax
  cmpq $0, (%rdi)
  jne 1f
  tell XG_ADDRESS_DONE
  jmp 3f
1:tell XG_ADDRESS_FRAME
  mov $16, %esi
  lea 8 * XG_FRAME_WORDS - 1(%rdi), %rax
  xor %rdi, %rax
  cmp $PAGE_BYTES, %rax
  jb 2f
  call .Lread_frame
  jmp 3f
2:mov (%rdi, %rsi), %rax
  lea -LOWEST_POINTER(%rax), %rdx
  rol $POINTER_SPARE_BITS, %rdx
  test $(8 << POINTER_SPARE_BITS) - 1, %edx
  jnz 4f
  lea 8 * XG_ADDRESS_WORD(%rsi), %edx
  shl $XG_ADDRESS_KIND_SHIFT - 3, %edx
  or $XG_HEAD_OF_ADDRESS, %edx
  call xg_tell_address
4:add $8, %esi
  cmp $8 * XG_FRAME_WORDS, %esi
  jb 2b
3:begin_event .Ltell_only_stack
  movq $0, COUNTING(JUMP_SP, %rcx)
  jump_to_store
end xg_coroutine_hook

/* For the code that fills in a new frame, which is in rdi. */
function xg_creation_hook
  begin
  mov %rdi, %rax
  tell XG_ADDRESS_CREATED
  return
end xg_creation_hook

/* The stub has tried the usual case. Only cmpxchg and inc change a tally, so that a signal handler
 * may count in between. */
function xg_counted_entry_hook
  begin
  mov xg_thread_offset(%rip), %rcx
  find_jump %esi, %rcx
  test %esi, %esi
  jnz .Ljumped
.Lcount:
  movq $0, COUNTING(JUMP_SP, %rcx)
  and $~XG_HEAD_KIND_MASK, %r10d
  or $XG_HEAD_OF_COUNTED, %r10d
  mov %rsi, %rax
  shl $HALF_BITS, %rax
  or %rax, %r10
  movslq XG_STUB_FRAME_BYTES + 8(%rsp), %rax /* xg_counter_key, and then xg_counter_bucket */
  imul %rax, %rdx
  add %rsi, %rdx
  mov COUNTING(USUAL_MASK, %rcx), %esi
  and xg_process + XG_PROCESS_OWN_MASK_AT(%rip), %esi
  mov %esi, COUNTING(MASK, %rcx)
  jz .Lslow_path
  mov $8, %eax
  and %edx, %esi
  cmovz %eax, %esi
  add COUNTING(BUCKETS, %rcx), %rsi
  mov %fs:(%rsi), %rsi
2:cmp %rdx, (%rsi)
  jne .Lnext_counter
  incl XG_COUNTER_TALLY_AT(%rsi)
  jns .Ltick_is_due
3:return
.Lnext_counter:
  mov XG_COUNTER_NEXT_AT(%rsi), %rsi
  test %rsi, %rsi
  jnz 2b
  jmp .Lslow_path

.Ltick_is_due:
  mov COUNTING(EVENTS, %rcx), %edx
  mov XG_COUNTER_PERIOD_AT(%rsi), %ecx
  test %ecx, %ecx
  jnz 4f
  cmp %edx, XG_COUNTER_CONTEXT_AT(%rsi)
  jne 4f
  cmpl $XG_MOST_UNTOLD_CALLS, XG_COUNTER_TALLY_AT(%rsi)
  jb 3b
4:mov %edx, XG_COUNTER_CONTEXT_AT(%rsi)
  mov XG_COUNTER_TALLY_AT(%rsi), %rax
5:mov %rax, %r10 /* xg_tally_calls, and then xg_tally */
  shr $HALF_BITS, %r10
  add %eax, %r10d
  lea (%r10, %rcx), %edx
  shl $HALF_BITS, %rdx
  neg %ecx
  or %rcx, %rdx
  neg %ecx
  cmpxchg %rdx, XG_COUNTER_TALLY_AT(%rsi)
  jne 5b
  shl $HALF_BITS, %r10
  mov XG_COUNTER_TICK_AT(%rsi), %eax
  or %rax, %r10
  check_stack .Ltell_only_stack
  jump_to_store

/* Only one call of a thread is followed at a time. One that lies deeper has been left. */
.Ljumped:
  cmp %rax, COUNTING(FOLLOWED_SP, %rcx)
  ja .Lcount
  test $XG_HEAD_OF_TAIL_EXIT & ~XG_HEAD_OF_COUNTED, %esi
  jz .Lcount
  test $XG_HEAD_OF_FOLLOWED & ~XG_HEAD_OF_COUNTED, %r10d
  jz .Lcount
  mov %rax, COUNTING(FOLLOWED_SP, %rcx)
  and $~XG_HEAD_KIND_MASK, %r10d
  jmp .Ltimed_entry
end xg_counted_entry_hook

/* The stub has found that the call is the followed one. For a tail exit too. */
function xg_followed_exit_hook
  begin leaves=1
  mov xg_thread_offset(%rip), %rcx
  movq $0, COUNTING(FOLLOWED_SP, %rcx)
  test $XG_HEAD_OF_TAIL_EXIT, %r10d
  jnz .Ltimed_tail_exit
  jmp .Ltimed_exit
end xg_followed_exit_hook

  .globl xg_counting_hooks_end
  .hidden xg_counting_hooks_end
xg_counting_hooks_end:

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
  popfq
  .cfi_adjust_cfa_offset -8
  return
  .cfi_adjust_cfa_offset 8
1:restore rdx
  cmp $1, %al
  jne .Lagain_with_caller
  store_either_way 1, 0
.Lagain_with_caller:
  store_either_way 1, 1
end xg_slow_hook

/* Takes the place of a `syscall` instruction. The slow path finds a hook_frame where a function has
 * its return address. */
function xg_system_call_hook
  keep rax, rcx
  call .Lbefore_call
  syscall
  .globl xg_after_system_call
  .hidden xg_after_system_call
xg_after_system_call:
  call .Lafter_call
  restore rcx, rcx, rcx
  .cfi_register rip, rcx
  notrack jmp *%rcx
end xg_system_call_hook

/* The same for a call of the function in r11, by which glibc makes a system call that can be
 * cancelled. That takes a flag's address, the number and the arguments, of which two are on the
 * stack. */
function xg_cancellable_hook
  keep rsi, rsi
  mov %rdi, %r10
  mov %rdx, %rdi
  mov %rcx, %rsi
  call .Lbefore_call
  keep rdi, rsi, rsi
  .rept 2
  pushq CANCELLABLE_FRAME_BYTES + 8(%rsp)
  .cfi_adjust_cfa_offset 8
  .endr
  mov %r10, %rdi
  mov CANCELLABLE_FRAME_BYTES(%rsp), %rsi
  notrack call *%r11
  restore rcx, rcx, rsi, rsi, rdi
  call .Lafter_call
  restore rcx, rcx, rcx
  .cfi_register rip, rcx
  notrack jmp *%rcx
end xg_cancellable_hook

.macro slow_stub name, head
\name:
  .cfi_startproc
  keep r10
  mov $\head, %r10d
  jmp xg_slow_hook
  .cfi_endproc
.endm

  slow_stub .Lbefore_call, XG_HEAD_BEFORE_CALL
  slow_stub .Lafter_call, XG_HEAD_AFTER_CALL
  slow_stub .Lread_frame, XG_HEAD_READ_FRAME

/* With the same jumps as a site and its stub. */
function xg_trial_calls
1:call .Ltrial_entry_stub
  call .Ltrial_stub
  dec %edi
  jnz 1b
  ret
.Ltrial_entry_stub:
  push %r10
  xor %r10d, %r10d
  jmp *xg_trial_entry_hook(%rip)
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
  .irp section, 00, 01, 10, 11
  .long .Lstart\section - xg_rseq_labels, .Lend\section - xg_rseq_labels
  .long .Labort\section - xg_rseq_labels
  .endr
