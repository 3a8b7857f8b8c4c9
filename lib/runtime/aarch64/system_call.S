/* On this CPU the runtime only tells `record` what is loaded, for the names of XRay's own logs. */
  .text
  .globl xg_system_call
  .hidden xg_system_call
  .type xg_system_call, %function
xg_system_call:
  .cfi_startproc
  mov x8, x0
  mov x0, x1
  mov x1, x2
  mov x2, x3
  mov x3, x4
  mov x4, x5
  mov x5, x6
  svc #0
  ret
  .cfi_endproc
  .size xg_system_call, . - xg_system_call

  .section .note.GNU-stack, "", %progbits
