#include "record/sites/trampolines.h"

#include "runtime/arena.h"

#include <string.h>

/* Offsets in the trampolines, or 0 if the move is not made. */
typedef struct xg_move_labels {
  uint32_t start, body;
} labels;

typedef struct {
  xg_trampolines *all;
  xg_x86_trampolines *out;
  const xg_plan *plan;
  const xg_role *roles;
  bool has_rooms;
  xg_x86_pages pages; /* those whose calls are not traced */
  GArray
      *first_fragment; /* once needed: for each function an index plus 1, and the next for each */
} builder;

/* An instruction while it is being moved. */
typedef struct {
  const xg_move *move;
  xg_x86_code code;
  xg_x86_instruction decoded;
  uint32_t id;
} moving;

static const xg_move *moves_of(const xg_plan *plan) {
  return XG_PLAN_ROWS(plan, XG_PLAN_MOVES, xg_move);
}

/* A call that a library makes itself, or a function of its own part, is none of the graph's. It has
 * the same return address at its entry and its exit, so both pass by their sleds. */
static xg_trampoline_sled put_guarded_sled(builder *job, const moving *each, xg_sled_kind kind) {
  const uint32_t own_call = xg_plan_function(job->plan, each->move->function)->own_call;
  const bool returns = kind == XG_SLED_EXIT, in_library = job->all->object->library_code;
  const uint32_t start = job->out->code->len;
  /* So that the guard costs nothing while the sled is off. */
  if (returns && (in_library || own_call))
    xg_x86_put_return(job->out);
  const uint32_t skip = in_library ? xg_x86_skip_if_from_pages(job->out, &job->pages)
                        : own_call ? xg_x86_skip_if_from(job->out, own_call)
                                   : 0;
  const uint32_t at = xg_x86_put_sled(job->out, returns);
  if (skip)
    xg_x86_end_skip(job->out, skip);
  if (skip && returns)
    xg_x86_put_return(job->out);
  return (xg_trampoline_sled){.at = at,
                              .id = each->id,
                              .kind = kind,
                              .guard_bytes = (uint8_t)(at - start),
                              .body = each->move->at};
}

static void put_sled(builder *job, const moving *each, xg_sled_kind kind) {
  const xg_trampoline_sled sled = put_guarded_sled(job, each, kind);
  g_array_append_val(job->all->sleds, sled);
}

/* A function and its parts are one call. */
static bool goes_on_at(const builder *job, const moving *each, uint64_t target) {
  const xg_move *entry = xg_plan_move(job->plan, target);
  const xg_role *role = entry ? &job->roles[entry->function] : NULL;
  return role && role->patched && role->id == each->id &&
         (role->continues ||
          (xg_plan_function(job->plan, entry->function)->flags & XG_PLANNED_PART));
}

static void put_tail_call(builder *job, const moving *each, uint64_t target) {
  const bool goes_on = goes_on_at(job, each, target);
  if (!goes_on)
    put_sled(job, each, XG_SLED_TAIL_EXIT);
  xg_x86_put_jump(job->out, goes_on ? XG_X86_TO_BODY : XG_X86_TO_ENTRY, target);
}

static void link_fragments(builder *job) {
  const GArray *fragments = job->plan->tables[XG_PLAN_FRAGMENTS];
  const uint32_t functions = xg_plan_function_count(job->plan) + 1;
  job->first_fragment = g_array_new(FALSE, TRUE, sizeof(uint32_t));
  g_array_set_size(job->first_fragment, functions + fragments->len);
  uint32_t *first = &g_array_index(job->first_fragment, uint32_t, 0), *next = first + functions;
  for (guint i = 0; i < fragments->len; i++) {
    const uint32_t function = g_array_index(fragments, xg_fragment, i).function;
    next[i] = first[function];
    first[function] = i + 1;
  }
}

/* A jump to the function's entry is a tail call. */
static void put_unsure_jump(builder *job, const moving *each) {
  if (!job->first_fragment)
    link_fragments(job);
  const uint32_t *first = &g_array_index(job->first_fragment, uint32_t, 0),
                 *next = first + xg_plan_function_count(job->plan) + 1;
  const uint32_t entry = xg_plan_function(job->plan, each->move->function)->entry;
  GArray *ranges = g_array_new(FALSE, FALSE, sizeof(xg_x86_range));
  for (uint32_t i = first[each->move->function]; i; i = next[i - 1]) {
    const xg_fragment *fragment = &XG_PLAN_ROWS(job->plan, XG_PLAN_FRAGMENTS, xg_fragment)[i - 1];
    const xg_x86_range range = {fragment->start + (fragment->start == entry), fragment->end};
    g_array_append_val(ranges, range);
  }
  xg_x86_put_jump_if_within(job->out, each->code, &each->decoded,
                            &g_array_index(ranges, xg_x86_range, 0), ranges->len);
  g_array_unref(ranges);
}

static void put_exit(builder *job, const moving *each) {
  const xg_x86_instruction *decoded = &each->decoded;
  if (each->move->actions & XG_MOVE_MAYBE_EXIT)
    put_unsure_jump(job, each);
  if (decoded->kind == XG_X86_JUMP_IF) {
    const uint32_t skip = xg_x86_skip_unless_taken(job->out, each->code, decoded);
    put_tail_call(job, each, each->move->target);
    xg_x86_end_skip(job->out, skip);
  } else if (decoded->target) {
    put_tail_call(job, each, each->move->target);
  } else if (decoded->traits & XG_X86_PLAIN_RETURN) {
    put_sled(job, each, XG_SLED_EXIT);
  } else {
    put_sled(job, each, XG_SLED_TAIL_EXIT);
    xg_x86_put_copy(job->out, each->code, decoded, XG_X86_TO_ADDRESS, 0);
  }
}

static void put_way_on(builder *job, const moving *each, const xg_move *next) {
  const xg_move *move = each->move;
  const bool leaves = move->actions & (XG_MOVE_FALLS_OUT | XG_MOVE_FALLS_IN);
  if (!leaves && next && next->at == move->next && next->function == move->function &&
      !(next->actions & (XG_MOVE_ENTRY | XG_MOVE_CALLED)))
    return;
  xg_x86_begin_row(job->out, move->next, 0);
  if ((move->actions & XG_MOVE_FALLS_OUT) && each->id)
    put_tail_call(job, each, move->next);
  else
    xg_x86_put_jump(job->out, move->actions & XG_MOVE_FALLS_IN ? XG_X86_TO_BODY : XG_X86_TO_ADDRESS,
                    move->next);
}

static void put_room(builder *job, xg_trampoline_sled sled) {
  sled.room_at = xg_x86_put_room(job->out, sled.at);
  g_array_append_val(job->all->sleds, sled);
}

/* Each of clang's sleds gets a twin, which can be switched although the object's code is a copy. */
static void put_twin(builder *job, const xg_sled *own) {
  const uint64_t after = own->address + XG_SLED_BYTES;
  const bool has_room = job->has_rooms && own->kind == XG_SLED_ENTRY;
  xg_x86_begin_row(job->out, own->address, 0);
  xg_trampoline_sled twin = {.at = xg_x86_put_sled(job->out, own->kind == XG_SLED_EXIT),
                             .id = own->id,
                             .kind = own->kind,
                             .body = after,
                             .source = own->address};
  twin.start = has_room ? xg_x86_put_miss(job->out) : twin.at;
  if (has_room)
    put_room(job, twin);
  else
    g_array_append_val(job->all->sleds, twin);
  if (own->kind != XG_SLED_EXIT)
    xg_x86_put_jump(job->out, XG_X86_TO_ADDRESS, after);
}

static void put_move(builder *job, const xg_move *move, const xg_move *next, labels *label) {
  const xg_role *role = &job->roles[move->function];
  moving each = {
      .move = move, .code = xg_code_from(job->all->object->code, move->at), .id = role->id};
  each.decoded = xg_x86_decode(each.code);
  const bool finds_tables = move->function == job->all->table_finder;
  each.id = finds_tables ? 0 : each.id;
  const bool has_sled = (move->actions & XG_MOVE_ENTRY) && each.id && !role->continues;
  const bool has_room = has_sled && job->has_rooms;
  xg_trampoline_sled sled = {0};
  if (has_room) {
    xg_x86_begin_row(job->out, move->at, 0);
    sled = put_guarded_sled(job, &each, XG_SLED_ENTRY);
    xg_x86_put_miss(job->out);
  } else if (move->actions & XG_MOVE_ENTRY) {
    xg_x86_align_entry(job->out);
  }
  label->start = job->out->code->len;
  if (move->actions & XG_MOVE_CALLED)
    xg_x86_put_called(job->out, move->at);
  xg_x86_begin_row(job->out, move->at, 0);
  if (has_room)
    put_room(job, sled);
  else if (has_sled)
    put_sled(job, &each, XG_SLED_ENTRY);
  if (finds_tables && (move->actions & XG_MOVE_ENTRY))
    job->all->table_words = xg_x86_put_table_finder(job->out);
  label->body = job->out->code->len;
  if ((move->actions & (XG_MOVE_LANDING | XG_MOVE_SECOND_RETURN)) &&
      !job->all->object->library_code)
    xg_x86_put_landing(job->out, move->at, !(move->actions & XG_MOVE_LANDING));
  if (each.decoded.kind == XG_X86_CALL) {
    xg_x86_put_call(job->out, each.code, &each.decoded, move->target, job->all->bias);
    return;
  }
  const bool exits = move->actions & (XG_MOVE_EXIT | XG_MOVE_MAYBE_EXIT);
  if (exits && each.id)
    put_exit(job, &each);
  else
    xg_x86_put_copy(job->out, each.code, &each.decoded, exits ? XG_X86_TO_ENTRY : XG_X86_TO_BODY,
                    move->target);
  if (!(each.decoded.traits & XG_X86_STOPS))
    put_way_on(job, &each, next);
}

/* The set that xg_x86_skip_if_from_pages reads. Without one, a word only keeps the labels from 0.
 */
static void put_pages(builder *job) {
  const GArray *ranges = job->all->object->library_code;
  const uint64_t first = ranges ? g_array_index(ranges, xg_library_code, 0).start : 0;
  GByteArray *code = g_byte_array_append(job->out->code, (const uint8_t *)&first, sizeof first);
  for (guint i = 0; ranges && i < ranges->len; i++) {
    const xg_library_code range = g_array_index(ranges, xg_library_code, i);
    if (range.is_loader) {
      job->pages.first_silent = (uint32_t)((range.start - first) / XG_PAGE_BYTES);
      job->pages.silent_count = (uint32_t)((range.end - range.start) / XG_PAGE_BYTES);
    }
    for (uint64_t page = range.start; page < range.end; page += XG_PAGE_BYTES) {
      job->pages.last = (uint32_t)((page - first) / XG_PAGE_BYTES);
      while (code->len < sizeof first * (2 + job->pages.last / 64))
        g_byte_array_append(code, (const uint8_t *)&(uint64_t){0}, sizeof first);
      code->data[sizeof first + job->pages.last / 8] |= 1 << job->pages.last % 8;
    }
  }
}

void xg_trampolines_make(xg_trampolines *trampolines, const xg_object *object, uint64_t bias,
                         xg_image_use use) {
  const xg_plan *plan = object->plan;
  const guint count = plan ? plan->tables[XG_PLAN_MOVES]->len : 0;
  *trampolines =
      (xg_trampolines){.object = object,
                       .bias = bias,
                       .out = xg_x86_trampolines_begin(),
                       .sleds = g_array_new(FALSE, FALSE, sizeof(xg_trampoline_sled)),
                       .labels = g_new0(labels, count),
                       .changed = g_new0(bool, plan ? xg_plan_function_count(plan) + 1 : 0),
                       .stub_rows = g_array_new(FALSE, FALSE, sizeof(xg_x86_row))};
  builder job = {trampolines, &trampolines->out, plan, object->roles, use.may_count, {0}, NULL};
  if (plan && !object->library_code && xg_object_is_static(object) &&
      !xg_object_has_dynamic_symbol(object, "_dl_find_object"))
    trampolines->table_finder =
        xg_plan_function_at(plan, xg_code_symbol(object->code, "_dl_find_object"));
  put_pages(&job);
  for (guint i = 0; i < count; i++) {
    const xg_move *move = &moves_of(plan)[i];
    if (object->roles[move->function].patched)
      put_move(&job, move, i + 1 < count ? move + 1 : NULL, &trampolines->labels[i]);
  }
  for (size_t i = 0; use.changes_modes && i < object->map->sled_count; i++)
    if (object->map->sleds[i].kind <= XG_SLED_ENTRY_WITH_ARGUMENT)
      put_twin(&job, &object->map->sleds[i]);
  g_clear_pointer(&job.first_fragment, g_array_unref);
  trampolines->size = trampolines->out.code->len;
}

void xg_trampolines_clear(xg_trampolines *trampolines) {
  xg_x86_trampolines_clear(&trampolines->out);
  g_clear_pointer(&trampolines->sleds, g_array_unref);
  g_clear_pointer(&trampolines->stub_rows, g_array_unref);
  g_clear_pointer(&trampolines->labels, g_free);
  g_clear_pointer(&trampolines->changed, g_free);
}

bool xg_trampolines_serve(const xg_trampolines *trampolines, uint32_t function) {
  return trampolines->object->roles[function].patched && !trampolines->changed[function];
}

static bool differs(const xg_trampolines *trampolines, uint64_t address, size_t size,
                    xg_code_finder *find, const void *context) {
  const uint8_t *bytes = find(context, address, size);
  const xg_x86_code original = xg_code_from(trampolines->object->code, address);
  return bytes && memcmp(bytes, original.bytes, MIN(size, original.size)) != 0;
}

void xg_trampolines_check(xg_trampolines *trampolines, xg_code_finder *find, const void *context) {
  const xg_plan *plan = trampolines->object->plan;
  if (!plan)
    return;
  XG_EACH_PLANNED(xg_move, move, plan, XG_PLAN_MOVES) {
    const size_t size = xg_x86_decode(xg_code_from(trampolines->object->code, move->at)).size;
    trampolines->changed[move->function] |= differs(trampolines, move->at, size, find, context);
  }
  XG_EACH_PLANNED(xg_edit, edit, plan, XG_PLAN_EDITS) {
    trampolines->changed[edit->function] |=
        differs(trampolines, edit->at, edit->size, find, context);
  }
  const uint32_t count = xg_plan_function_count(plan);
  if (memchr(trampolines->changed, true, count + 1))
    for (uint32_t i = 1; i <= count; i++)
      trampolines->changed[i] |= xg_plan_function(plan, i)->flags & XG_PLANNED_LEANS;
}

/* With `from_window`, the start of a trampoline that is to be called will do. */
static uint64_t resolve(const xg_trampolines *trampolines, xg_x86_link_kind kind, uint64_t target,
                        bool from_window) {
  const xg_plan *plan = trampolines->object->plan;
  const xg_move *move = kind == XG_X86_TO_ADDRESS ? NULL : xg_plan_move(plan, target);
  if (!move || !xg_trampolines_serve(trampolines, move->function) ||
      (kind == XG_X86_TO_ENTRY && (move->actions & XG_MOVE_CALLED) && !from_window))
    return trampolines->bias + target;
  const labels *label = &trampolines->labels[move - moves_of(plan)];
  return trampolines->address + (kind == XG_X86_TO_BODY ? label->body : label->start);
}

static bool make_edit(const xg_trampolines *trampolines, const xg_edit *edit, uint8_t *bytes) {
  static const struct {
    bool (*write)(uint8_t *bytes, xg_x86_code code, uint64_t target);
    xg_x86_link_kind kind;
  } ways[] = {
      [XG_EDIT_JUMP] = {xg_x86_write_jump, XG_X86_TO_ENTRY},
      [XG_EDIT_ISLAND] = {xg_x86_write_jump, XG_X86_TO_ENTRY},
      [XG_EDIT_INNER_ISLAND] = {xg_x86_write_jump, XG_X86_TO_BODY},
      [XG_EDIT_HOP] = {xg_x86_write_jump, XG_X86_TO_ADDRESS},
      [XG_EDIT_CALL] = {xg_x86_write_call, XG_X86_TO_ENTRY},
      [XG_EDIT_SHORT_BRANCH] = {xg_x86_redirect, XG_X86_TO_ADDRESS},
      [XG_EDIT_INNER_BRANCH] = {xg_x86_redirect, XG_X86_TO_BODY},
      [XG_EDIT_OUTER_CALL] = {xg_x86_redirect, XG_X86_TO_ENTRY},
  };
  return bytes &&
         ways[edit->kind].write(
             bytes, (xg_x86_code){bytes, edit->size, trampolines->bias + edit->at},
             resolve(trampolines, ways[edit->kind].kind, edit->to, edit->kind == XG_EDIT_CALL));
}

bool xg_trampolines_place(xg_trampolines *trampolines, uint8_t *bytes, uint64_t address,
                          uint64_t landing_stub, xg_code_finder *find, const void *context) {
  xg_x86_trampolines *out = &trampolines->out;
  trampolines->address = address;
  memcpy(bytes, out->code->data, out->code->len);
  bool fits = true;
  for (guint i = 0; i < out->links->len; i++) {
    const xg_x86_link *link = &g_array_index(out->links, xg_x86_link, i);
    fits &= xg_x86_link_to(bytes, link, address,
                           link->kind == XG_X86_TO_EVENT
                               ? landing_stub
                               : resolve(trampolines, link->kind, link->target, false));
  }
  g_clear_pointer(&out->code, g_byte_array_unref);
  g_clear_pointer(&out->links, g_array_unref);
  if (!trampolines->object->plan)
    return fits;
  XG_EACH_PLANNED(xg_edit, edit, trampolines->object->plan, XG_PLAN_EDITS) {
    if (xg_trampolines_serve(trampolines, edit->function))
      fits &= make_edit(trampolines, edit, find(context, edit->at, edit->size));
  }
  return fits;
}

static const xg_x86_row *row_at(GArray *rows, uint64_t offset) {
  const guint count = xg_rows_up_to(rows, offset);
  return count ? &g_array_index(rows, xg_x86_row, count - 1) : NULL;
}

static const xg_edit *edit_at(const xg_trampolines *trampolines, uint64_t address) {
  const xg_plan *plan = trampolines->object->plan;
  const uint64_t at = address - trampolines->bias;
  const guint count = plan && at < UINT32_MAX ? xg_rows_up_to(plan->tables[XG_PLAN_EDITS], at) : 0;
  const xg_edit *edit = count ? &XG_PLAN_ROWS(plan, XG_PLAN_EDITS, xg_edit)[count - 1] : NULL;
  return edit && edit->at == at && xg_trampolines_serve(trampolines, edit->function) ? edit : NULL;
}

bool xg_trampolines_locate(const xg_trampolines *trampolines, uint64_t address, xg_origin *origin) {
  if (address >= trampolines->stubs_address && address < trampolines->address + trampolines->size) {
    const bool in_stub = address < trampolines->address;
    const xg_x86_row *row =
        in_stub ? row_at(trampolines->stub_rows, address - trampolines->stubs_address)
                : row_at(trampolines->out.rows, address - trampolines->address);
    if (row)
      *origin = (xg_origin){0, in_stub ? address : trampolines->bias + row->original, row->depth,
                            in_stub};
    return row;
  }
  const xg_edit *edit = edit_at(trampolines, address);
  if (edit && xg_is_island(edit))
    *origin = (xg_origin){.address = trampolines->bias + edit->to};
  return edit && xg_is_island(edit);
}

uint64_t xg_trampolines_resume_at(const xg_trampolines *trampolines, uint64_t address) {
  const uint64_t at = address - trampolines->bias;
  const xg_plan *plan = trampolines->object->plan;
  const xg_move *move = plan && at < UINT32_MAX ? xg_plan_move(plan, at) : NULL;
  return move && !(move->actions & XG_MOVE_CALLED)
             ? resolve(trampolines, XG_X86_TO_ENTRY, at, false)
             : address;
}

uint64_t xg_trampolines_copy_of(const xg_trampolines *trampolines, uint64_t address) {
  return trampolines->object->plan
             ? resolve(trampolines, XG_X86_TO_BODY, address - trampolines->bias, false)
             : address;
}
