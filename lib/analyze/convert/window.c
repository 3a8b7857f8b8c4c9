#include "analyze/convert/window.h"

typedef struct {
  GArray *entries; /* of xg_boundary: the calls that have begun, outermost first */
  guint shown;     /* how many of them the visitor has seen */
  guint cut;       /* and how many of those began before the window */
  bool ended;
} thread_part;

bool xg_window_meets(const xg_window *window, uint32_t thread, uint64_t start, uint64_t end) {
  bool listed = !window->threads;
  for (guint i = 0; !listed && i < window->threads->len; i++)
    listed = g_array_index(window->threads, uint32_t, i) == thread;
  return listed && end >= window->from && start <= window->to;
}

static void free_part(void *part) {
  if (part)
    g_array_unref(((thread_part *)part)->entries);
  g_free(part);
}

static thread_part *part_of(xg_call_cutter *cutter, uint32_t index) {
  if (!cutter->threads)
    cutter->threads = g_ptr_array_new_with_free_func(free_part);
  if (index >= cutter->threads->len)
    g_ptr_array_set_size(cutter->threads, (gint)index + 1);
  thread_part *part = cutter->threads->pdata[index];
  if (!part) {
    part = cutter->threads->pdata[index] = g_new0(thread_part, 1);
    part->entries = g_array_new(FALSE, FALSE, sizeof(xg_boundary));
  }
  return part;
}

static xg_error *show_entries(xg_call_cutter *cutter, thread_part *part) {
  xg_error *error = NULL;
  for (; part->shown < part->entries->len && !error; part->shown++) {
    xg_boundary entry = g_array_index(part->entries, xg_boundary, part->shown);
    part->cut += entry.time < cutter->window->from;
    entry.time = MAX(entry.time, cutter->window->from);
    cutter->window->passed = true;
    error = cutter->visit(cutter->context, &entry);
  }
  return error;
}

static xg_error *end_thread(xg_call_cutter *cutter, thread_part *part) {
  xg_error *error = show_entries(cutter, part);
  for (guint i = part->entries->len; i-- > 0 && !error;) {
    xg_boundary exit = g_array_index(part->entries, xg_boundary, i);
    exit.is_exit = exit.open = true;
    exit.time = cutter->window->to;
    error = cutter->visit(cutter->context, &exit);
  }
  part->ended = true;
  return error;
}

xg_error *xg_cut_call(void *context, const xg_boundary *boundary) {
  xg_call_cutter *cutter = context;
  if (!xg_window_meets(cutter->window, boundary->thread, 0, UINT64_MAX))
    return NULL;
  thread_part *part = part_of(cutter, boundary->thread_index);
  if (part->ended)
    return NULL;
  if (boundary->time > cutter->window->to)
    return end_thread(cutter, part);
  if (!boundary->is_exit)
    g_array_append_vals(part->entries, boundary, 1);
  xg_error *error = boundary->time >= cutter->window->from ? show_entries(cutter, part) : NULL;
  if (error || !boundary->is_exit || !part->entries->len)
    return error;
  const guint depth = part->entries->len - 1;
  xg_boundary exit = *boundary;
  exit.open |= depth < part->cut;
  error = depth < part->shown ? cutter->visit(cutter->context, &exit) : NULL;
  g_array_set_size(part->entries, depth);
  part->shown = MIN(part->shown, depth);
  part->cut = MIN(part->cut, depth);
  return error;
}

void xg_call_cutter_clear(xg_call_cutter *cutter) {
  g_clear_pointer(&cutter->threads, g_ptr_array_unref);
}
