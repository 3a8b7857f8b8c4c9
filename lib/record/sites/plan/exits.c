/* Finds where each function begins and ends, and where control lands after it has left frames. */
#include "record/sites/plan/survey.h"

enum { LOOK_BACK = 4 };

typedef struct {
  xg_survey *survey;
  xg_region *region, *leader;
} place;

static xg_x86_instruction decode_again(const xg_survey *survey, uint32_t index) {
  return xg_x86_decode(xg_code_from(survey->code, survey->instructions[index].at));
}

/* The nearest instruction with a trait among the few that must have run just before, or 0. */
static uint32_t look_back(const place *at, uint32_t index, xg_x86_trait trait) {
  const xg_instruction *all = at->survey->instructions;
  for (uint32_t i = index; i > at->region->first && index - i < LOOK_BACK &&
                           all[i - 1].kind == XG_X86_OTHER && !(all[i - 1].marks & XG_IS_DEAD);
       i--)
    if (all[i - 1].traits & trait)
      return i - 1;
  return 0;
}

/* Older compilers do not describe their epilogues. */
static bool has_left_frame(const place *at, uint32_t index) {
  return (at->survey->instructions[index].marks & XG_IS_BARE) ||
         look_back(at, index, XG_X86_RAISES_STACK);
}

static void add_tail_call(const place *at, uint64_t target, uint64_t slot) {
  const xg_tail_call call = {at->region->function, (uint32_t)target, (uint32_t)slot};
  g_array_append_val(at->survey->plan->tables[XG_PLAN_TAIL_CALLS], call);
  if (target && xg_instruction_at(at->survey, target) &&
      xg_x86_reads_flags(xg_code_from(at->survey->code, target)))
    xg_refuse_region(at->leader, XG_REFUSED_LIVE_FLAGS);
}

/* A conditional jump out of a frame is to a case that cannot happen. */
static void judge_direct_jump(const place *at, uint32_t index) {
  xg_instruction *jump = &at->survey->instructions[index];
  const xg_unwind_entry *own = &at->region->entry;
  if (jump->target >= own->start && jump->target < own->end)
    return;
  xg_region *target = xg_region_at(at->survey, jump->target);
  xg_region *before = xg_region_at(at->survey, jump->target - 1);
  const bool is_nowhere =
      xg_is_nowhere(at->region, jump->target) ||
      (before && before->entry.end == jump->target && xg_leader_of(before) == at->leader);
  if (target ? xg_leader_of(target) == at->leader || !(target->flags & XG_FRAGMENT_ENTRY)
             : is_nowhere)
    return;
  if (has_left_frame(at, index) && (jump->kind == XG_X86_JUMP || (jump->marks & XG_IS_BARE))) {
    jump->actions |= XG_MOVE_EXIT;
    add_tail_call(at, jump->target, 0);
  } else if (jump->kind == XG_X86_JUMP && !is_nowhere) {
    xg_refuse_region(at->leader, XG_REFUSED_ODD_STACK);
  }
}

static bool goes_by_sum(const place *at, uint32_t index, const xg_x86_instruction *jump) {
  const uint32_t sum = look_back(at, index, XG_X86_ADDS);
  return sum && decode_again(at->survey, sum).reg == jump->reg;
}

static uint8_t judge_indirect_jump(const place *at, uint32_t index,
                                   const xg_x86_instruction *jump) {
  const uint16_t marks = at->survey->instructions[index].marks;
  const bool has_table = at->leader->gathered & XG_FRAGMENT_HAS_TABLE;
  if (jump->slot || !(has_table || (at->leader->gathered & XG_FRAGMENT_HAS_LABELS)))
    return has_left_frame(at, index) ? XG_MOVE_EXIT : 0;
  const bool is_sum = goes_by_sum(at, index, jump);
  /* Assembly may jump to a label plus a multiple of something. */
  if (is_sum && !has_table)
    xg_refuse_region(at->leader, XG_REFUSED_UNKNOWN_FLOW);
  const bool follows_epilogue = look_back(at, index, XG_X86_RAISES_STACK);
  if ((marks & XG_IS_BARE) && follows_epilogue)
    return XG_MOVE_EXIT;
  if (is_sum || (marks & XG_IS_SWITCH) || (jump->traits & XG_X86_UNTRACKED))
    return 0;
  return marks & XG_IS_BARE ? XG_MOVE_MAYBE_EXIT : 0;
}

static void find_exit(const place *at, uint32_t index) {
  xg_instruction *each = &at->survey->instructions[index];
  if (each->actions & XG_MOVE_FALLS_OUT)
    add_tail_call(at, at->region[1].entry.start, 0);
  if (each->kind == XG_X86_RETURN) {
    each->actions |= XG_MOVE_EXIT;
    if (!has_left_frame(at, index))
      xg_refuse_region(at->leader, XG_REFUSED_ODD_STACK);
  } else if (each->target && each->kind != XG_X86_CALL) {
    judge_direct_jump(at, index);
  } else if (each->kind == XG_X86_JUMP) {
    const xg_x86_instruction jump = decode_again(at->survey, index);
    const uint8_t action = judge_indirect_jump(at, index, &jump);
    each->actions |= action;
    if (action)
      add_tail_call(at, 0, jump.slot);
    if (action && (jump.traits & XG_X86_ON_STACK)) /* a sled may write over its operand */
      xg_refuse_region(at->leader, XG_REFUSED_ODD_STACK);
  }
}

static bool calls_setjmp(const xg_survey *survey, uint32_t index, const xg_region *callee) {
  const xg_instruction *call = &survey->instructions[index];
  if (callee || !call->field_size)
    return callee && (callee->flags & XG_FRAGMENT_RETURNS_TWICE);
  const xg_import *import = xg_code_import(survey->code, call->target,
                                           call->target ? 0 : decode_again(survey, index).slot);
  return import && import->name && g_strv_contains(xg_returning_twice, import->name);
}

static bool is_nameless_or(const xg_survey *survey, const xg_region *region, const char *name) {
  const xg_function_symbol *symbol = xg_code_function(survey->code, region->entry.start);
  return !symbol || !g_strcmp0(symbol->name, name);
}

/* With -fsplit-stack, __morestack goes on past the return that follows its call, on another stack.
 * It takes its arguments in r10 and r11. */
static bool grows_stack(const xg_survey *survey, uint32_t index) {
  const xg_instruction *call = &survey->instructions[index];
  return call[1].kind == XG_X86_RETURN && xg_x86_sets_r11(xg_code_from(survey->code, call[-1].at));
}

static void look_at_calls(xg_survey *survey, xg_region *region) {
  bool saves_context = false, calls_indirectly = false, returns = false;
  for (uint32_t i = region->first; i < region->end; i++) {
    xg_instruction *each = &survey->instructions[i];
    returns |= each->kind == XG_X86_RETURN;
    if (each->kind != XG_X86_CALL)
      continue;
    xg_region *callee = each->target ? xg_region_at(survey, each->target) : NULL;
    calls_indirectly |= !each->target;
    if (callee && survey->is_libc && (region->flags & XG_FRAGMENT_OUTERMOST))
      xg_leader_of(callee)->gathered |= XG_FRAGMENT_UNDRAWN;
    if (i + 1 == region->end)
      continue;
    if (callee && (each[1].traits & XG_X86_TESTS_FLAGS) && !(each[1].marks & XG_IS_REACHED))
      xg_refuse_region(xg_leader_of(callee), XG_REFUSED_LIVE_FLAGS);
    if (i > region->first && grows_stack(survey, i))
      xg_refuse_region(xg_leader_of(region), XG_REFUSED_ODD_STACK);
    if (calls_setjmp(survey, i, callee)) {
      saves_context = true;
      survey->instructions[xg_past_end_branch(survey, region, i + 1)].actions |=
          XG_MOVE_SECOND_RETURN;
    }
  }
  /* So the C library runs main, and a thread's function. */
  if (survey->is_libc && saves_context && calls_indirectly && !returns &&
      is_nameless_or(survey, region, "start_thread"))
    xg_leader_of(region)->gathered |= XG_FRAGMENT_UNDRAWN;
}

static void find_in_region(xg_survey *survey, xg_region *region) {
  const place at = {survey, region, xg_leader_of(region)};
  if (survey->map->sled_count || !region->function || (at.leader->gathered & XG_FRAGMENT_UNDRAWN)) {
    for (uint32_t i = region->first; i < region->end; i++)
      survey->instructions[i].actions &= XG_MOVE_LANDING | XG_MOVE_SECOND_RETURN;
    return;
  }
  if (region->flags & XG_FRAGMENT_ENTRY) {
    survey->instructions[xg_past_end_branch(survey, region, region->first)].actions |=
        XG_MOVE_ENTRY;
    xg_x86_code code = xg_code_from(survey->code, region->entry.start);
    code.size = region->entry.end - region->entry.start;
    if (xg_x86_reads_flags(code))
      xg_refuse_region(at.leader, XG_REFUSED_LIVE_FLAGS);
  }
  for (uint32_t i = region->first; i < region->end; i++)
    if (survey->instructions[i].kind != XG_X86_OTHER || survey->instructions[i].actions)
      find_exit(&at, i);
}

void xg_find_actions(xg_survey *survey) {
  XG_EACH_REGION(region, survey) {
    look_at_calls(survey, region);
  }
  XG_EACH_REGION(region, survey) {
    find_in_region(survey, region);
  }
}
