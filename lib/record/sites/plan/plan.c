#include "record/sites/plan/survey.h"

#include "support/containers/array.h"

#include <string.h>

static void clear_plan(void *box) {
  xg_plan *plan = box;
  for (size_t i = 0; i < XG_PLAN_TABLES; i++)
    g_array_unref(plan->tables[i]);
}

xg_plan *xg_plan_create(void) {
  static const guint sizes[XG_PLAN_TABLES] = {sizeof(xg_planned_function), sizeof(xg_fragment),
                                              sizeof(xg_move), sizeof(xg_edit),
                                              sizeof(xg_tail_call)};
  xg_plan *plan = g_rc_box_new(xg_plan);
  for (size_t i = 0; i < XG_PLAN_TABLES; i++)
    plan->tables[i] = g_array_new(FALSE, FALSE, sizes[i]);
  return plan;
}

xg_plan *xg_plan_ref(xg_plan *plan) {
  return g_rc_box_acquire(plan);
}

void xg_plan_unref(xg_plan *plan) {
  if (plan)
    g_rc_box_release_full(plan, clear_plan);
}

static uint32_t key_of(const void *row) {
  uint32_t key;
  memcpy(&key, row, sizeof key);
  return key;
}

guint xg_rows_up_to(GArray *rows, uint64_t key) {
  const size_t size = g_array_get_element_size(rows);
  guint low = 0;
  for (guint high = rows->len; low < high;) {
    const guint middle = low + (high - low) / 2;
    if (key_of(rows->data + middle * size) <= key)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

const xg_fragment *xg_plan_fragment(const xg_plan *plan, uint64_t address) {
  const guint count = xg_rows_up_to(plan->tables[XG_PLAN_FRAGMENTS], address);
  const xg_fragment *all = XG_PLAN_ROWS(plan, XG_PLAN_FRAGMENTS, xg_fragment);
  return count && address < all[count - 1].end ? &all[count - 1] : NULL;
}

uint32_t xg_plan_function_at(const xg_plan *plan, uint64_t address) {
  const xg_fragment *fragment = xg_plan_fragment(plan, address);
  return fragment ? fragment->function : 0;
}

const xg_move *xg_plan_move(const xg_plan *plan, uint64_t address) {
  const guint count = xg_rows_up_to(plan->tables[XG_PLAN_MOVES], address);
  const xg_move *all = XG_PLAN_ROWS(plan, XG_PLAN_MOVES, xg_move);
  return count && all[count - 1].at == address ? &all[count - 1] : NULL;
}

static uint32_t first_address(const xg_survey *survey, const xg_region *region) {
  return survey->instructions[xg_past_end_branch(survey, region, region->first)].at;
}

static void add_edit(const xg_survey *survey, xg_edit_kind kind, const xg_instruction *branch,
                     uint32_t to, uint32_t function) {
  const xg_edit edit = {branch->at, to, function, kind, branch->size};
  g_array_append_val(survey->plan->tables[XG_PLAN_EDITS], edit);
}

static void add_move(const xg_survey *survey, const xg_region *region, const xg_instruction *each) {
  xg_move move = {each->at, region->function, each->target, each->at + each->size, each->actions};
  const xg_region *target = (each->actions & XG_MOVE_EXIT) || each->kind == XG_X86_CALL
                                ? xg_region_at(survey, each->target)
                                : NULL;
  move.actions |= each->marks & XG_IS_IN_TRY && each->kind == XG_X86_OTHER ? XG_MOVE_IN_TRY : 0;
  if (target && target->entry.start == each->target)
    move.target = first_address(survey, target);
  if (each->actions & (XG_MOVE_FALLS_IN | XG_MOVE_FALLS_OUT))
    move.next = first_address(survey, &region[1]);
  g_array_append_val(survey->plan->tables[XG_PLAN_MOVES], move);
  for (uint32_t i = each->first_source; i; i = survey->instructions[i].next_source) {
    const xg_instruction *source = &survey->instructions[i];
    if (source->field_size > 1 && !(source->marks & XG_IS_MOVED))
      add_edit(survey, XG_EDIT_INNER_BRANCH, source, each->at, region->function);
  }
}

/* A short branch may have moved after it was redirected. */
static void drop_void_edits(const xg_survey *survey) {
  GArray *edits = survey->plan->tables[XG_PLAN_EDITS];
  guint kept = 0;
  for (guint i = 0; i < edits->len; i++) {
    const xg_edit edit = g_array_index(edits, xg_edit, i);
    const xg_planned_function *function = xg_plan_function(survey->plan, edit.function);
    const bool has_moved =
        edit.kind == XG_EDIT_SHORT_BRANCH &&
        (survey->instructions[xg_instruction_at(survey, edit.at)].marks & XG_IS_MOVED);
    if (!function->refusal && !has_moved &&
        !((function->flags & XG_PLANNED_LEANS) &&
          (xg_region_at(survey, function->entry)->flags & XG_FRAGMENT_COPIED)))
      g_array_index(edits, xg_edit, kept++) = edit;
  }
  g_array_set_size(edits, kept);
}

static void lead_calls_to_copies(const xg_survey *survey) {
  xg_index copies = {0};
  XG_EACH_REGION(region, survey) {
    if (region->flags & XG_FRAGMENT_COPIED)
      xg_index_add(&copies, region->entry.start, true);
  }
  for (uint32_t i = 1; copies.count && i < survey->count; i++) {
    const xg_instruction *call = &survey->instructions[i];
    if (call->kind != XG_X86_CALL || (call->marks & (XG_IS_MOVED | XG_IS_FIXED)) ||
        !xg_index_find(&copies, call->target))
      continue;
    const xg_region *copy = xg_region_at(survey, call->target);
    add_edit(survey, XG_EDIT_OUTER_CALL, call, first_address(survey, copy), copy->function);
  }
  xg_index_clear(&copies);
}

static int compare_rows(const void *a, const void *b) {
  return XG_COMPARE(key_of(a), key_of(b));
}

static void write_plan(const xg_survey *survey) {
  xg_plan *plan = survey->plan;
  XG_EACH_REGION(region, survey) {
    const xg_fragment fragment = {region->entry.start, region->entry.end, region->function};
    g_array_append_val(plan->tables[XG_PLAN_FRAGMENTS], fragment);
    if (!region->function || region->leader != region)
      continue;
    xg_planned_function *function = xg_plan_function(plan, region->function);
    function->refusal = region->refusal;
    function->flags |= region->gathered & XG_FRAGMENT_UNDRAWN ? XG_PLANNED_UNDRAWN : 0;
  }
  drop_void_edits(survey);
  XG_EACH_REGION(region, survey) {
    for (uint32_t i = region->first; i < region->end && !xg_leader_of(region)->refusal; i++)
      if (survey->instructions[i].marks & XG_IS_MOVED)
        add_move(survey, region, &survey->instructions[i]);
  }
  lead_calls_to_copies(survey);
  g_array_sort(plan->tables[XG_PLAN_EDITS], compare_rows);
  g_array_sort(plan->tables[XG_PLAN_TAIL_CALLS], compare_rows);
}

xg_plan *xg_plan_make(const xg_map *map) {
  xg_survey survey;
  if (xg_survey_begin(&survey, map)) {
    xg_heed_symbols(&survey);
    xg_follow_branches(&survey);
    xg_follow_exceptions(&survey);
    xg_follow_jump_tables(&survey);
    xg_follow_addresses(&survey);
    xg_form_functions(&survey);
    xg_relate_functions(&survey);
    xg_find_actions(&survey);
    xg_place_windows(&survey);
    write_plan(&survey);
  }
  xg_plan *plan = xg_plan_ref(survey.plan);
  xg_survey_clear(&survey);
  return plan;
}
