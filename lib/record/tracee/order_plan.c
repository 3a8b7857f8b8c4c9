#include "record/tracee/order_plan.h"

#include "support/containers/array.h"
#include "support/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

static void clear_order(void *planned) {
  xg_close(&((xg_planned_order *)planned)->file);
}

void xg_order_plan_open(xg_order_plan *plan) {
  *plan = (xg_order_plan){g_array_new(FALSE, FALSE, sizeof(xg_planned_order)),
                          g_array_new(FALSE, FALSE, sizeof(xg_moved_code)),
                          g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
  g_array_set_clear_func(plan->orders, clear_order);
}

void xg_order_plan_empty(xg_order_plan *plan) {
  g_array_set_size(plan->orders, 0);
  g_array_set_size(plan->moves, 0);
}

void xg_order_plan_clear(xg_order_plan *plan) {
  g_array_unref(plan->orders);
  g_array_unref(plan->moves);
  g_hash_table_unref(plan->free_stubs);
  g_hash_table_unref(plan->stubs_by_use);
}

static bool is_taken(const xg_order_plan *plan, const xg_order *order) {
  XG_EACH_ORDER(each, plan) {
    if (each->order.kind == XG_ORDER_ADD_CODE &&
        each->order.address < order->address + order->size &&
        order->address < each->order.address + each->order.size)
      return true;
  }
  return false;
}

bool xg_order_plan_add(xg_order_plan *plan, xg_order order, int file, const GArray *mappings) {
  const xg_mapping *there = xg_mapping_at(mappings, order.address);
  errno = EEXIST;
  if (order.kind == XG_ORDER_ADD_CODE && is_taken(plan, &order))
    return false;
  const xg_planned_order planned = {.order = order,
                                    .file = file < 0 ? -1 : fcntl(file, F_DUPFD_CLOEXEC, 0),
                                    .inode = there ? there->inode : 0,
                                    .offset =
                                        there ? there->offset + order.address - there->start : 0};
  if (file >= 0 && planned.file < 0)
    return false;
  g_array_append_val(plan->orders, planned);
  return true;
}

uint64_t xg_next_use(const xg_order_plan *plan, uint64_t near) {
  uint64_t use = near;
  XG_EACH_ORDER(each, plan) {
    use += each->use == use;
  }
  return use;
}

static int compare_starts(const void *a, const void *b) {
  return XG_COMPARE(((const xg_mapping *)a)->start, ((const xg_mapping *)b)->start);
}

void xg_foresee_mappings(const xg_order_plan *plan, GArray *mappings) {
  for (guint i = mappings->len; i-- > 0;) {
    const xg_mapping *each = &g_array_index(mappings, xg_mapping, i);
    if (xg_mapping_is_named(each, XG_FILE_PREFIX) &&
        g_hash_table_contains(plan->free_stubs, GSIZE_TO_POINTER(each->start)))
      g_array_remove_index(mappings, i);
  }
  XG_EACH_ORDER(each, plan) {
    struct stat file;
    if (each->order.kind != XG_ORDER_ADD_CODE || fstat(each->file, &file) != 0)
      continue;
    const xg_mapping stubs = {.start = each->order.address,
                              .end = each->order.address + each->order.size,
                              .inode = file.st_ino,
                              .executable = true,
                              .path = g_strdup("/memfd:" XG_FILE_PREFIX)};
    g_array_append_val(mappings, stubs);
  }
  g_array_sort(mappings, compare_starts);
}

void xg_foresee_bytes(const xg_order_plan *plan, uint64_t address, uint8_t *bytes, size_t size) {
  XG_EACH_ORDER(each, plan) {
    const xg_order *order = &each->order;
    const uint64_t start = MAX(address, order->address),
                   end = MIN(address + size, order->address + order->size);
    if (xg_order_replaces_code(order) && start < end)
      xg_error_free(xg_read_at(each->file, order->offset + start - order->address,
                               bytes + (start - address), end - start));
  }
}
