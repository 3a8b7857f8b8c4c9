/* Where a borrowed thread begins, and where a hook goes for its thread's storage. */
#include "runtime/x86_64/macros.inc"

#define STACK_BYTES 16384

function xg_injected_entry
  .cfi_undefined rip
  cld
  lea .Lstack + STACK_BYTES(%rip), %rsp
  call xg_do_task
end xg_injected_entry

/* The hook has saved rax, rdx, rcx and rsi. The result is in al. */
function xg_claim_storage
  keep rdi, r8, r9, r10, r11, rbx
  mov %rsp, %rbx
  .cfi_def_cfa_register rbx
  .cfi_rel_offset rbx, 0
  and $-16, %rsp
  call xg_claim_for_hook
  mov %rbx, %rsp
  .cfi_def_cfa_register rsp
  restore rbx, r11, r10, r9, r8, rdi
  .cfi_restore rbx
  ret
end xg_claim_storage

  .bss
  .p2align 4
.Lstack:
  .skip STACK_BYTES
