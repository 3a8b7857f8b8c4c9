/* Chooses the instructions that move, so that each one with an action does.
 *
 * The bytes of a moved instruction are free, and so is padding. A moved instruction needs an inlet
 * if control can still come to its address: a jump there, or a short hop to a jump on an island of
 * free bytes. A branch to it may instead be redirected, or move too. The cheapest means are tried
 * first, for all sites, so that no hard one takes the padding that an easy one needs. */
#include "record/sites/plan/survey.h"

#include <string.h>

enum { JUMP_BYTES = XG_X86_BRANCH_BYTES, HOP_BYTES = 2, LONGEST_INSTRUCTION = 15 };
enum { LONGEST_RUN = 7, LONGEST_OPENING = 112, DEEPEST = 2, ATTEMPTS_FOR_A_SITE = 3000 };
enum { OPTIONAL_ACTIONS = XG_MOVE_LANDING | XG_MOVE_SECOND_RETURN };

typedef enum { LIVE, PADDING, VACATED, USED } byte_state;

/* Each allows what those before it do. */
typedef enum {
  BY_JUMP,
  BY_HOP,
  BY_ISLAND, /* short branches lead to islands, and loops may move */
  BY_FORCE,  /* short branches move, and so does other code to make an island */
} means;

typedef struct {
  uint32_t where; /* a byte's address, or an instruction */
  uint16_t before;
  bool is_byte;
} change;

typedef struct {
  xg_survey *survey;
  xg_instruction *all;
  uint8_t *bytes; /* a byte_state for each, from survey->low */
  GArray *changes, *edits;
  xg_region *region;
  bool borrows; /* from other functions */
  int attempts;
} solver;

typedef struct {
  guint changes, edits;
} checkpoint;

static checkpoint now(const solver *job) {
  return (checkpoint){job->changes->len, job->edits->len};
}

static bool undo(solver *job, checkpoint to) {
  for (guint i = job->changes->len; i-- > to.changes;) {
    const change last = g_array_index(job->changes, change, i);
    if (last.is_byte)
      job->bytes[last.where - job->survey->low] = (uint8_t)last.before;
    else
      job->all[last.where].marks = last.before;
  }
  g_array_set_size(job->changes, to.changes);
  g_array_set_size(job->edits, to.edits);
  return false;
}

static void mark(solver *job, uint32_t index, uint16_t marks) {
  g_array_append_vals(job->changes, &(change){index, job->all[index].marks, false}, 1);
  job->all[index].marks |= marks;
}

static void set_bytes(solver *job, uint32_t at, uint32_t size, byte_state state) {
  for (uint8_t *byte = &job->bytes[at - job->survey->low]; size--; byte++, at++) {
    g_array_append_vals(job->changes, &(change){at, *byte, true}, 1);
    *byte = state;
  }
}

static void add_edit(solver *job, xg_edit_kind kind, uint32_t at, uint32_t size, uint32_t to) {
  if (kind != XG_EDIT_SHORT_BRANCH)
    set_bytes(job, at, size, USED);
  g_array_append_vals(job->edits, &(xg_edit){at, to, job->region->function, kind, (uint16_t)size},
                      1);
}

static bool is_moved(const solver *job, uint32_t index) {
  return job->all[index].marks & XG_IS_MOVED;
}

static bool can_move(const xg_instruction *each) {
  return !(each->marks & (XG_IS_FIXED | XG_IS_DEAD)) && each->kind != XG_X86_CALL;
}

static bool is_loop(const xg_instruction *each) {
  return each->target && each->target <= each->at && !(each->actions & XG_MOVE_EXIT);
}

static bool can_lend(xg_region *region) {
  const xg_region *leader = region ? xg_leader_of(region) : NULL;
  return leader && leader->function && !leader->refusal && !leader->unplaced &&
         !(leader->flags & XG_FRAGMENT_COPIED);
}

static bool is_free(const solver *job, uint32_t at) {
  if (at < job->survey->low || at >= job->survey->high + XG_BLOCK_BYTES)
    return false;
  const byte_state state = job->bytes[at - job->survey->low];
  return state == PADDING ||
         (state == VACATED && ((at >= job->region->entry.start && at < job->region->entry.end) ||
                               (job->borrows && can_lend(xg_region_at(job->survey, at)))));
}

/* Another instruction of the same run may need its address for an inlet. */
static uint32_t room_at(const solver *job, uint32_t index) {
  const uint32_t at = job->all[index].at;
  uint32_t room = 0;
  while (room < JUMP_BYTES && is_free(job, at + room))
    room++;
  for (const xg_instruction *next = &job->all[index + 1]; next->at < at + room; next++)
    if (next->marks & XG_IS_PINNED)
      return next->at - at;
  return room;
}

/* For a short branch that ends at `from`. 0 if there is none. */
static uint32_t find_island(const solver *job, uint32_t from) {
  uint32_t run = 0;
  for (uint32_t at = from - MIN(from, -INT8_MIN); at < from + INT8_MAX + JUMP_BYTES; at++)
    if ((run = is_free(job, at) ? run + 1 : 0) == JUMP_BYTES)
      return at + 1 - JUMP_BYTES;
  return 0;
}

static bool move_run(solver *job, uint32_t first, uint32_t last, means allowed, unsigned depth);

/* Lengthening a window costs no more jumps, so that comes first. */
static uint32_t vacate_island(solver *job, uint32_t from, bool lengthens) {
  xg_region *const own = job->region;
  uint32_t island = 0;
  const uint32_t lowest = MAX(from - MIN(from, -INT8_MIN), job->survey->low);
  for (uint32_t first = job->survey->blocks[(lowest - job->survey->low) / XG_BLOCK_BYTES];
       !island && job->all[first].at < from + INT8_MAX; first++) {
    const bool is_own = first >= own->first && first < own->end;
    if (!can_move(&job->all[first]) || is_moved(job, first) || (!is_own && !job->borrows) ||
        (lengthens && (!is_moved(job, first - 1) || (job->all[first - 1].traits & XG_X86_STOPS))))
      continue;
    xg_region *host = is_own ? own : xg_region_at(job->survey, job->all[first].at);
    for (uint32_t last = first, size = 0;
         !island && (is_own || can_lend(host)) && size < 2 * JUMP_BYTES && last < host->end &&
         can_move(&job->all[last]) && !is_moved(job, last);
         last++) {
      if ((size += job->all[last].size) < 2 * JUMP_BYTES && !lengthens)
        continue;
      const checkpoint before = now(job);
      job->region = host;
      const bool moved = move_run(job, first, last, BY_JUMP, DEEPEST);
      job->region = own;
      if (moved && !(island = find_island(job, from)))
        undo(job, before);
    }
  }
  return island;
}

static bool add_island(solver *job, xg_edit_kind kind, uint32_t from, uint32_t to, means allowed,
                       uint32_t *island) {
  *island = find_island(job, from);
  for (int lengthens = 1; !*island && allowed == BY_FORCE && lengthens >= 0; lengthens--)
    *island = vacate_island(job, from, lengthens);
  if (*island)
    add_edit(job, kind, *island, JUMP_BYTES, to);
  return *island;
}

/* A hop's bytes are taken at once, and its island is found when all inlets of the run have theirs.
 */
static bool add_inlet(solver *job, uint32_t index, means allowed) {
  const uint32_t at = job->all[index].at, room = room_at(job, index);
  if (room < (allowed >= BY_HOP ? HOP_BYTES : JUMP_BYTES))
    return false;
  mark(job, index, XG_HAS_INLET);
  if (room == JUMP_BYTES)
    add_edit(job, XG_EDIT_JUMP, at, JUMP_BYTES, at);
  else
    add_edit(job, XG_EDIT_HOP, at, HOP_BYTES, 0);
  return true;
}

static bool needs_inlet(const solver *job, uint32_t index) {
  const xg_instruction *before = &job->all[index - 1];
  return (job->all[index].marks & XG_IS_PINNED) ||
         !(index == job->region->first || (before->marks & (XG_IS_MOVED | XG_IS_DEAD)) ||
           (before->traits & XG_X86_STOPS));
}

static bool place(solver *job, uint32_t index, means allowed, unsigned depth);

static bool lead_branch(solver *job, uint32_t source, uint32_t target, means allowed,
                        unsigned depth) {
  const xg_instruction *branch = &job->all[source], *to = &job->all[target];
  const bool enters = to->actions & XG_MOVE_ENTRY;
  if (branch->field_size > 1 || (branch->marks & (XG_IS_MOVED | XG_IS_REDIRECTED)) ||
      (!enters && ((to->marks & XG_HAS_INLET) || add_inlet(job, target, BY_JUMP))))
    return true;
  for (means each = BY_ISLAND; each <= allowed; each++) {
    uint32_t island;
    if (each == BY_FORCE && depth < DEEPEST && source >= job->region->first &&
        source < job->region->end && place(job, source, BY_ISLAND + !depth, depth + 1))
      return true;
    if (add_island(job, XG_EDIT_INNER_ISLAND, branch->at + branch->size, to->at, each, &island)) {
      mark(job, source, XG_IS_REDIRECTED);
      add_edit(job, XG_EDIT_SHORT_BRANCH, branch->at, branch->size, island);
      return true;
    }
  }
  return false;
}

static bool move_run(solver *job, uint32_t first, uint32_t last, means allowed, unsigned depth) {
  const checkpoint before = now(job);
  if (job->attempts-- <= 0)
    return false;
  for (uint32_t i = first; i <= last; i++) {
    if (job->all[i].marks & XG_IS_DEAD)
      continue;
    mark(job, i, XG_IS_MOVED);
    set_bytes(job, job->all[i].at, job->all[i].size, VACATED);
  }
  for (uint32_t i = first; i <= last; i++)
    if (is_moved(job, i) && needs_inlet(job, i) && !add_inlet(job, i, allowed))
      return undo(job, before);
  for (guint i = before.edits, end = job->edits->len; i < end; i++) {
    const xg_edit hop = g_array_index(job->edits, xg_edit, i);
    uint32_t island = hop.to;
    if (hop.kind == XG_EDIT_HOP &&
        !add_island(job, XG_EDIT_ISLAND, hop.at + HOP_BYTES, hop.at, allowed, &island))
      return undo(job, before);
    g_array_index(job->edits, xg_edit, i).to = island;
  }
  for (uint32_t i = first; i <= last; i++)
    for (uint32_t source = job->all[i].first_source; source; source = job->all[source].next_source)
      if (!lead_branch(job, source, i, allowed, depth))
        return undo(job, before);
  return true;
}

static bool is_run(const solver *job, uint32_t first, uint32_t last, means allowed) {
  for (uint32_t i = first; i <= last; i++) {
    const xg_instruction *each = &job->all[i];
    const bool is_inner = i != first && i != last;
    if (is_moved(job, i) || (!can_move(each) && !(is_inner && (each->marks & XG_IS_DEAD))) ||
        (allowed < BY_ISLAND && (is_loop(each) || (i != last && (each->traits & XG_X86_STOPS)))))
      return false;
  }
  return true;
}

static bool place(solver *job, uint32_t index, means allowed, unsigned depth) {
  for (uint32_t length = 1; length <= LONGEST_RUN && !is_moved(job, index); length++)
    for (uint32_t before = MIN(length - 1, index - job->region->first) + 1; before-- > 0;) {
      const uint32_t first = index - before, last = first + length - 1;
      if (last < job->region->end && is_run(job, first, last, allowed) &&
          move_run(job, first, last, allowed, depth))
        return true;
    }
  return is_moved(job, index);
}

/* A way from the entry to an exit that moves whole needs no jump back, and none to the exit. */
static void place_opening(solver *job, uint32_t entry) {
  uint32_t end = entry + 1;
  while (end < job->region->end && job->all[end].at - job->all[entry].at < LONGEST_OPENING &&
         !(job->all[end].marks & XG_IS_PINNED) &&
         (can_move(&job->all[end]) || (job->all[end].marks & XG_IS_DEAD)))
    end++;
  for (uint32_t last = end - 1; last > entry && can_move(&job->all[entry]); last--)
    if ((job->all[last].actions & XG_MOVE_EXIT) && (job->all[last].traits & XG_X86_STOPS) &&
        move_run(job, entry, last, BY_JUMP, DEEPEST))
      return;
}

/* The few instructions before a call, and the call, become one call of the trampoline. So its
 * return address stays. The red zone is free, since a call follows. */
static bool place_call(solver *job, uint32_t first) {
  xg_instruction *all = job->all;
  if (!(all[first].actions & (XG_MOVE_ENTRY | XG_MOVE_LANDING)) || is_moved(job, first))
    return false;
  uint32_t last = first;
  for (; last < job->region->end; last++) {
    if (all[last].first_source || (all[last].marks & (XG_IS_FIXED | XG_IS_MOVED | XG_IS_DEAD)) ||
        (last != first && ((all[last].marks & XG_IS_PINNED) || all[last].actions)))
      return false;
    if (all[last].kind != XG_X86_OTHER)
      break;
  }
  const uint32_t size = all[last].at + all[last].size - all[first].at;
  if (last == job->region->end || all[last].kind != XG_X86_CALL || size < JUMP_BYTES ||
      size > LONGEST_INSTRUCTION || (all[last].traits & XG_X86_ON_STACK))
    return false;
  for (uint32_t i = first; i <= last; i++)
    mark(job, i, XG_IS_MOVED);
  all[first].actions |= XG_MOVE_CALLED;
  add_edit(job, XG_EDIT_CALL, all[first].at, size, all[first].at);
  return true;
}

static bool place_site(solver *job, uint32_t index, means most) {
  job->attempts = ATTEMPTS_FOR_A_SITE;
  g_array_set_size(job->changes, 0);
  if (most == BY_JUMP && (job->all[index].actions & XG_MOVE_ENTRY))
    place_opening(job, index);
  bool placed = place(job, index, BY_JUMP, 0) || place_call(job, index);
  for (means each = BY_HOP; !placed && each <= most; each++)
    placed = place(job, index, each, 0);
  return placed;
}

static void place_all(solver *job, uint8_t actions, means most) {
  XG_EACH_REGION(region, job->survey) {
    xg_region *leader = xg_leader_of(region);
    job->region = region;
    if (!region->function || leader->refusal || (job->borrows && !leader->unplaced))
      continue;
    if (actions != OPTIONAL_ACTIONS && most != BY_JUMP && !region->has_hard_sites)
      continue;
    if (job->borrows)
      xg_plan_function(job->survey->plan, region->function)->flags |= XG_PLANNED_LEANS;
    for (uint32_t i = region->first; i < region->end; i++)
      if ((job->all[i].actions & actions) && !is_moved(job, i))
        region->has_hard_sites |= !place_site(job, i, most);
  }
}

static void count_unplaced(const solver *job) {
  XG_EACH_REGION(region, job->survey) {
    region->unplaced = 0;
  }
  XG_EACH_REGION(region, job->survey) {
    for (uint32_t i = region->first; region->has_hard_sites && i < region->end; i++)
      xg_leader_of(region)->unplaced +=
          (job->all[i].actions & ~OPTIONAL_ACTIONS) && !is_moved(job, i);
  }
}

/* A leaf without room stays as it is, and runs as a copy, if every call of it is in sight. */
static bool can_copy(const solver *job, const xg_region *region) {
  if ((region->gathered & (XG_FRAGMENT_CALLED | XG_FRAGMENT_TAKEN)) != XG_FRAGMENT_CALLED)
    return false;
  for (uint32_t i = xg_past_end_branch(job->survey, region, region->first); i < region->end; i++) {
    const xg_instruction *each = &job->all[i];
    const bool leaves = each->target && !(each->actions & XG_MOVE_EXIT) &&
                        (each->target < region->entry.start || each->target >= region->entry.end);
    if ((!can_move(each) && !(each->marks & XG_IS_DEAD)) || leaves ||
        ((each->marks & XG_IS_PINNED) && !(each->actions & XG_MOVE_ENTRY)))
      return false;
  }
  return true;
}

static void copy_or_refuse(const solver *job) {
  XG_EACH_REGION(region, job->survey) {
    if (region->leader != region)
      xg_leader_of(region)->gathered |= XG_FRAGMENT_TAKEN; /* only single regions are copied */
  }
  XG_EACH_REGION(region, job->survey) {
    if (!region->unplaced || region->refusal)
      continue;
    if (!can_copy(job, region)) {
      xg_refuse_region(region, XG_REFUSED_NO_ROOM);
      continue;
    }
    region->flags |= XG_FRAGMENT_COPIED;
    for (uint32_t i = region->first; i < region->end; i++)
      job->all[i].marks |= can_move(&job->all[i]) ? XG_IS_MOVED : 0;
  }
}

/* The end of a section is padding too, as far as the next one's alignment. */
static void find_padding(const solver *job) {
  const xg_survey *survey = job->survey;
  for (uint32_t i = 1; i < survey->count; i++) {
    const xg_instruction *each = &job->all[i];
    const uint32_t end = each->at + each->size;
    xg_region *region = (each->marks & (XG_IS_DEAD | XG_IS_OUTSIDE)) == XG_IS_DEAD
                            ? xg_region_at(survey, each->at)
                            : NULL;
    if ((each->marks & XG_IS_DEAD) && !(region && xg_leader_of(region)->refusal))
      memset(&job->bytes[each->at - survey->low], PADDING, each->size);
    if ((each->traits & XG_X86_STOPS) && each[1].at - end < XG_BLOCK_BYTES &&
        !xg_code_is_linkage(survey->code, each[1].at - 1))
      memset(&job->bytes[end - survey->low], PADDING, each[1].at - end);
  }
}

void xg_place_windows(xg_survey *survey) {
  solver job = {.survey = survey,
                .all = survey->instructions,
                .bytes = g_malloc0(survey->high - survey->low + XG_BLOCK_BYTES),
                .changes = g_array_new(FALSE, FALSE, sizeof(change)),
                .edits = survey->plan->tables[XG_PLAN_EDITS]};
  const uint8_t needed = (uint8_t)~OPTIONAL_ACTIONS;
  find_padding(&job);
  place_all(&job, needed, BY_JUMP);
  place_all(&job, needed, BY_FORCE);
  count_unplaced(&job);
  job.borrows = true;
  place_all(&job, needed, BY_FORCE);
  job.borrows = false;
  count_unplaced(&job);
  place_all(&job, OPTIONAL_ACTIONS, BY_FORCE);
  copy_or_refuse(&job);
  g_array_unref(job.changes);
  g_free(job.bytes);
}
