/* The hook of a guard. It runs just before a `syscall` instruction, whose address is in rcx. That
 * instruction changes rcx and r11, so they are free. */
#include "runtime/x86_64/macros.inc"

#define RED_ZONE_BYTES 128

function xg_guard_hook
  .cfi_signal_frame
  .cfi_def_cfa_offset 0
  .cfi_register rip, rcx
  endbr64
  lea -RED_ZONE_BYTES(%rsp), %rsp
  .cfi_adjust_cfa_offset RED_ZONE_BYTES
  keep rcx
  .cfi_rel_offset rip, 0
  pushfq
  .cfi_adjust_cfa_offset 8
  keep rax, rbx
  .cfi_rel_offset rbx, 0
  keep r9, r8, r10, rdx, rsi, rdi
  movslq %eax, %rdi
  mov %rsp, %rsi
  mov %rsp, %rbx
  .cfi_def_cfa_register rbx
  and $-16, %rsp
  cld
  call xg_see_guarded_call
  mov %rbx, %rsp
  .cfi_def_cfa_register rsp
  restore rdi, rsi, rdx, r10, r8, r9, rbx
  .cfi_restore rbx
  restore rax
  popfq
  .cfi_adjust_cfa_offset -8
  restore rcx
  .cfi_register rip, rcx
  lea RED_ZONE_BYTES(%rsp), %rsp
  .cfi_adjust_cfa_offset -RED_ZONE_BYTES
  notrack jmp *%rcx
end xg_guard_hook
