/* Makes functions of regions: which are entries, whose cold parts the others are, and whether every
 * instruction is reached in a way that is known. */
#include "record/sites/plan/survey.h"

enum { FUNCTION_ALIGNMENT = 16, PADDING_ALIGNMENT = 8 };

#define EACH_EDGE(each, survey)                                                                    \
  for (const xg_start_edge *(each) = (const xg_start_edge *)(void *)(survey)->edges->data;         \
       (each) &&                                                                                   \
       (each) < (const xg_start_edge *)(void *)(survey)->edges->data + (survey)->edges->len;       \
       (each)++)

static void find_jumpers(const xg_survey *survey) {
  EACH_EDGE(edge, survey) {
    xg_region *target = edge->target;
    if (edge->kind == XG_BY_FALLING || edge->source == target)
      continue;
    if (target->jumper && xg_leader_of(target->jumper) != xg_leader_of(edge->source))
      target->flags |= XG_FRAGMENT_SHARED;
    if (!target->jumper || xg_may_belong(edge->source, target))
      target->jumper = edge->source;
    if (edge->kind == XG_BY_TABLE || survey->instructions[edge->from].kind == XG_X86_JUMP_IF)
      target->flags |= XG_FRAGMENT_BRANCHED;
  }
}

/* A cold part without a frame looks like a function. To take it for one would overwrite the flags
 * and the red zone, so what only one function jumps to is its part unless all else speaks against
 * that. */
static bool is_entry(const xg_survey *survey, xg_region *region) {
  /* A nop comes before a landing pad that would be a part's first instruction. */
  const xg_instruction *first = &survey->instructions[region->first];
  const bool pads = (first->traits & XG_X86_PADS) && region->first + 1 < region->end;
  if (!(first[pads].marks & XG_IS_BARE))
    return false;
  if (region->flags & (XG_FRAGMENT_CALLED | XG_FRAGMENT_COLD))
    return region->flags & XG_FRAGMENT_CALLED;
  if (region->flags & (XG_FRAGMENT_TAKEN | XG_FRAGMENT_NAMED) || !region->jumper)
    return true;
  if (xg_may_belong(region->jumper, region))
    return false;
  return (region->flags & XG_FRAGMENT_SHARED) ||
         (!(region->flags & XG_FRAGMENT_BRANCHED) && region->entry.start % FUNCTION_ALIGNMENT == 0);
}

static void gather(const xg_survey *survey) {
  XG_EACH_REGION(region, survey) {
    xg_region *leader = xg_leader_of(region);
    leader->gathered |= region->flags;
    xg_refuse_region(leader, region->refusal);
  }
}

/* A part has one owner. Another function's jump to it is to an empty part at the same address. */
static void join_parts(const xg_survey *survey) {
  XG_EACH_REGION(region, survey) {
    region->flags |= is_entry(survey, region) ? XG_FRAGMENT_ENTRY : 0;
    if ((region->flags & XG_FRAGMENT_CALLED) && !(region->flags & XG_FRAGMENT_ENTRY))
      xg_refuse_region(region, XG_REFUSED_ODD_STACK);
  }
  gather(survey);
  XG_EACH_REGION(region, survey) {
    if (region->jumper && !(xg_leader_of(region)->gathered & XG_FRAGMENT_ENTRY))
      xg_join_regions(region->jumper, region);
  }
  EACH_EDGE(edge, survey) {
    if (edge->kind == XG_BY_FALLING && !edge->target->jumper &&
        !(xg_leader_of(edge->target)->gathered & XG_FRAGMENT_ENTRY))
      xg_join_regions(edge->source, edge->target);
  }
}

/* A jump to one's own entry is a loop, which must pass by the entry's sled. */
static void follow_edge(xg_survey *survey, const xg_start_edge *edge) {
  xg_region *target = edge->target;
  xg_instruction *from = &survey->instructions[edge->from];
  const uint32_t index = xg_past_end_branch(survey, target, target->first);
  const bool is_own = xg_leader_of(edge->source) == xg_leader_of(target);
  const bool has_sled = (target->flags & XG_FRAGMENT_ENTRY) && !survey->map->sled_count;
  if (!is_own || edge->kind != XG_BY_BRANCH)
    survey->instructions[index].marks |= XG_IS_PINNED;
  if (edge->kind == XG_BY_FALLING) {
    if (has_sled && (is_own || (from->marks & XG_IS_BARE)))
      from->actions |= is_own ? XG_MOVE_FALLS_IN : XG_MOVE_FALLS_OUT;
  } else if (is_own && has_sled && (edge->kind == XG_BY_TABLE || (from->marks & XG_IS_FIXED))) {
    xg_refuse_region(target, XG_REFUSED_ENTERED_MIDWAY);
  } else if (is_own && edge->kind == XG_BY_BRANCH) {
    xg_add_source(survey, index, edge->from);
  }
}

static bool is_padding(const xg_instruction *each) {
  return (each->traits & XG_X86_PADS) && !(each->marks & (XG_IS_PINNED | XG_IS_REACHED));
}

/* Code that nothing is known to reach is data, or the target of a table that was not found. */
static void check_flow(xg_survey *survey, xg_region *region) {
  const bool jumps_to_labels = xg_leader_of(region)->gathered & XG_FRAGMENT_JUMPS_INDIRECTLY;
  survey->instructions[region->first].marks |= XG_IS_REACHED;
  if (region->flags & (XG_FRAGMENT_ENTRY | XG_FRAGMENT_TAKEN) || !region->jumper)
    survey->instructions[xg_past_end_branch(survey, region, region->first)].marks |= XG_IS_PINNED;
  bool flows = false;
  for (uint32_t i = region->first; i < region->end; i++) {
    xg_instruction *each = &survey->instructions[i];
    flows |= (each->marks & XG_IS_REACHED) || (jumps_to_labels && (each->marks & XG_IS_LABEL));
    if (!flows && is_padding(each))
      each->marks |= XG_IS_DEAD;
    else if (!flows && (each->traits & (XG_X86_PADS | XG_X86_IMMOVABLE)))
      each->marks |= XG_IS_FIXED;
    else if (!flows)
      xg_refuse_region(region, XG_REFUSED_UNKNOWN_FLOW);
    flows &= !(each->traits & XG_X86_STOPS);
  }
}

/* Between the regions, nops are padding if they lead from a jump to an aligned address, or to the
 * next region. */
static void find_outer_padding(xg_survey *survey) {
  xg_instruction *all = survey->instructions;
  for (uint32_t i = 2; i < survey->count; i++) {
    const bool follows_stop = all[i - 1].traits & XG_X86_STOPS || all[i - 1].marks & XG_IS_DEAD ||
                              (all[i].traits & XG_X86_IMMOVABLE);
    if (!(all[i].marks & XG_IS_OUTSIDE) || !follows_stop)
      continue;
    uint32_t end = i, aligned = i;
    for (; (all[end].marks & XG_IS_OUTSIDE) && is_padding(&all[end]); end++)
      if (aligned == i && (all[end].at + all[end].size) % PADDING_ALIGNMENT == 0)
        aligned = end + 1;
    for (uint32_t j = i; j < (all[end].marks & XG_IS_OUTSIDE ? aligned : end); j++)
      all[j].marks |= XG_IS_DEAD;
    i = MAX(i, end);
  }
}

static void number_functions(const xg_survey *survey) {
  GArray *functions = survey->plan->tables[XG_PLAN_FUNCTIONS];
  XG_EACH_REGION(region, survey) {
    xg_region *leader = xg_leader_of(region);
    if (leader->function || !(region->flags & XG_FRAGMENT_ENTRY))
      continue;
    leader->function = functions->len + 1;
    const xg_planned_function function = {.entry = region->entry.start, .origin = leader->function};
    g_array_append_val(functions, function);
  }
  XG_EACH_REGION(region, survey) {
    region->function = xg_leader_of(region)->function;
  }
}

void xg_form_functions(xg_survey *survey) {
  find_jumpers(survey);
  join_parts(survey);
  EACH_EDGE(edge, survey) {
    follow_edge(survey, edge);
    if (edge->kind == XG_BY_BRANCH && (edge->target->flags & XG_FRAGMENT_RETURNS_TWICE))
      edge->source->flags |= XG_FRAGMENT_RETURNS_TWICE | XG_FRAGMENT_UNDRAWN;
  }
  gather(survey);
  XG_EACH_REGION(region, survey) {
    check_flow(survey, region);
  }
  gather(survey);
  find_outer_padding(survey);
  number_functions(survey);
}
