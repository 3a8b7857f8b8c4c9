/* Functions that each need one technique of the patcher, or must be refused. Each takes a number and
 * returns one. They lie close together, and `apart` keeps the next from lending them its bytes. */
.macro begin name
  .globl \name
  .type \name, @function
\name:
  .cfi_startproc
.endm
.macro end name
  .cfi_endproc
  .size \name, . - \name
.endm
.macro apart
  .fill 140, 1, 0xF4
.endm
.macro enter
  push %rbx
  .cfi_adjust_cfa_offset 8
.endm
.macro leave_frame
  pop %rbx
  .cfi_adjust_cfa_offset -8
.endm

  .text
begin twice
  lea (%rdi, %rdi), %eax
  ret
end twice
  .p2align 4

/* Its window ends in a call, and its return has two bytes and an island in the padding. */
begin calls_at_once
  enter
  call twice
  leave_frame
  ret
end calls_at_once
begin calls_through_pointer
  enter
  call *twice_pointer(%rip)
  leave_frame
  ret
end calls_through_pointer

/* A jump to its own entry is a loop. */
begin loops_at_entry
  dec %edi
  jg loops_at_entry
  mov %edi, %eax
  ret
end loops_at_entry
  .p2align 4

/* The return is one byte, and the target of a short branch. */
begin returns_in_one_byte
  mov $7, %eax
  test $1, %edi
  jz 1f
  enter
  call twice
  leave_frame
  ret
1:ret
end returns_in_one_byte

begin jumps_if_odd
  test $1, %dil
  jnz twice
  mov $1, %eax
  ret
end jumps_if_odd

begin falls_into_next
  add $5, %edi
  add $5, %edi
end falls_into_next
  .p2align 4
begin is_fallen_into
  lea 1(%rdi), %eax
  ret
end is_fallen_into
  .p2align 4

/* The cold part has no frame and no name, and needs the flags and the red zone. */
begin has_cold_part
  mov %edi, -8(%rsp)
  cmp $3, %edi
  jbe .Lcold
  mov $1, %eax
  ret
end has_cold_part
  .section .text.unlikely, "ax"
.Lcold:
  .cfi_startproc
  sete %al
  movzbl %al, %eax
  add -8(%rsp), %eax
  ret
  .cfi_endproc
  .text

/* The second case is reached by the table and by falling, so only the table tells of it. */
  .p2align 4
begin has_table
  and $1, %edi
  lea .Ltable(%rip), %rdx
  movslq (%rdx, %rdi, 4), %rcx
  xor %eax, %eax
  add %rdx, %rcx
  jmp *%rcx
.Lfirst:
  add $10, %eax
.Lsecond:
  inc %eax
  ret
end has_table
  .p2align 4

/* One jump goes to a label of its own, with the flags and the red zone in use, or to a function. */
begin jumps_either_way
  lea .Llabel(%rip), %rax
  mov %edi, -16(%rsp)
  test $1, %dil
  cmovnz twice_pointer(%rip), %rax
  jmp *%rax
.Llabel:
  setz %al
  movzbl %al, %eax
  add -16(%rsp), %eax
  ret
end jumps_either_way
  .p2align 4

/* It has no room at all, so its callers lead to a copy. */
  apart
begin has_no_room
  mov %edi, %eax
  ret
end has_no_room
  apart

begin set_flags
  push %rdi
  .cfi_adjust_cfa_offset 8
  popf
  .cfi_adjust_cfa_offset -8
  ret
end set_flags
  .p2align 4

begin reads_flags
  setc %al
  movzbl %al, %eax
  ret
end reads_flags
  .p2align 4
begin passes_flags
  enter
  cmp $2, %edi
  call reads_flags
  add $100, %eax
  leave_frame
  ret
end passes_flags
  .p2align 4

/* The data looks like returns. */
begin holds_data
  lea 1f(%rip), %rax
  mov (%rax), %eax
  ret
1:.fill 8, 1, 0xC3
end holds_data
  .p2align 4

begin is_called_midway
  enter
  call 1f
  leave_frame
  ret
1:lea 2(%rdi), %eax
  ret
end is_called_midway
  .p2align 4

begin returns_by_pushing
  lea twice(%rip), %rax
  push %rax
  .cfi_adjust_cfa_offset 8
  ret
end returns_by_pushing
  .p2align 4

  .globl has_no_table
  .type has_no_table, @function
has_no_table:
  lea 9(%rdi), %eax
  ret
  .size has_no_table, . - has_no_table

  .section .rodata
  .p2align 2
.Ltable:
  .long .Lfirst - .Ltable, .Lsecond - .Ltable
  .data
  .p2align 3
twice_pointer:
  .quad twice
  .section .note.GNU-stack, "", @progbits
