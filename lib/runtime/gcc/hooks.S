/* What a program that gcc instrumented calls when xgraph is not there. `record` finds the calls by
 * this section's name, which survives stripping, and redirects them. */
  .section xgraph_hooks, "axG", @progbits, xgraph_hooks, comdat
  .p2align 4
  .irp name, __fentry__, __return__
  .weak \name
  .hidden \name
  .type \name, @function
\name:
  .cfi_startproc
  ret
  .cfi_endproc
  .size \name, . - \name
  .p2align 3
  .endr

  .section .note.GNU-stack, "", @progbits
