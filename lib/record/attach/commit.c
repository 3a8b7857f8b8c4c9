/* The second pause: carries out the planned orders, and moves the threads into the new code. */
#include "record/attach/attachment.h"

#include "record/ptrace/places.h"
#include "support/containers/array.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

static bool overlaps(const xg_kept_stubs *kept, const xg_order *order) {
  return order->kind == XG_ORDER_ADD_CODE && kept->address < order->address + order->size &&
         order->address < kept->address + kept->size;
}

void xg_begin_plan(const xg_attachment *attachment, xg_order_plan *plan) {
  const xg_injection *injection = &attachment->target.injection;
  xg_order_plan_open(plan);
  for (uint32_t i = 0; i < injection->kept_count; i++) {
    void *const address = GSIZE_TO_POINTER(injection->kept[i].address);
    g_hash_table_add(plan->free_stubs, address);
    g_hash_table_insert(plan->stubs_by_use, GSIZE_TO_POINTER(injection->kept[i].use), address);
  }
}

static void take_digest(xg_planned_order *planned) {
  const xg_order *order = &planned->order;
  GChecksum *sum = g_checksum_new(G_CHECKSUM_MD5);
  void *bytes = mmap(NULL, order->size, PROT_READ, MAP_SHARED, planned->file, (off_t)order->offset);
  if (bytes != MAP_FAILED) {
    g_checksum_update(sum, bytes, (gssize)order->size);
    munmap(bytes, order->size);
  }
  g_checksum_get_digest(sum, planned->digest, &(gsize){sizeof planned->digest});
  g_checksum_free(sum);
}

/* A thread may still be in the old stubs, or have a return address there. */
bool xg_plan_fits(const xg_attachment *attachment, xg_order_plan *plan) {
  const xg_injection *injection = &attachment->target.injection;
  bool fits = true;
  XG_EACH_ORDER(each, plan) {
    if (each->order.kind == XG_ORDER_ADD_CODE)
      take_digest(each);
    for (const xg_kept_stubs *kept = injection->kept;
         kept < injection->kept + injection->kept_count; kept++) {
      if (!overlaps(kept, &each->order))
        continue;
      each->takes_over = kept->address == each->order.address && kept->size == each->order.size &&
                         memcmp(kept->digest, each->digest, sizeof kept->digest) == 0;
      if (!each->takes_over)
        fits &= !g_hash_table_remove(plan->free_stubs, GSIZE_TO_POINTER(kept->address));
    }
  }
  return fits;
}

static bool is_as_planned(const GArray *mappings, const xg_planned_order *planned) {
  const xg_order *order = &planned->order;
  const xg_mapping *now = xg_mapping_at(mappings, order->address);
  if (order->kind == XG_ORDER_ADD_CODE)
    return !planned->takes_over || (now && xg_mapping_is_memory_file(now));
  return !xg_order_replaces_code(order) ||
         (now && now->executable && !now->writable && now->inode == planned->inode &&
          order->address - now->start + now->offset == planned->offset &&
          order->address + order->size <= now->end);
}

static int compare_parked(const void *a, const void *b) {
  return XG_COMPARE(((const xg_parked_code *)a)->address, ((const xg_parked_code *)b)->address);
}

/* Several orders may replace one page. Returns how many pieces are left. */
static guint join_overlapping(GArray *pieces) {
  g_array_sort(pieces, compare_parked);
  xg_parked_code *const all = (xg_parked_code *)pieces->data;
  guint count = 0;
  for (guint i = 0; i < pieces->len; i++) {
    xg_parked_code *last = count ? &all[count - 1] : NULL;
    if (last && all[i].address < last->address + last->size) {
      last->size = MAX(last->size, all[i].address + all[i].size - last->address);
      last->has_sleds |= all[i].has_sleds;
    } else {
      all[count++] = all[i];
    }
  }
  return count;
}

static xg_error *list_parked(const xg_order_plan *plan, xg_injected *target, bool *is_stale) {
  xg_injection *injection = &target->injection;
  GArray *mappings = xg_mappings_of(target->process.pid),
         *pieces = g_array_new(FALSE, FALSE, sizeof(xg_parked_code));
  XG_EACH_ORDER(each, plan) {
    const xg_parked_code piece = {.address = each->order.address,
                                  .size = each->order.size,
                                  .has_sleds = each->order.kind == XG_ORDER_REPLACE_CODE};
    *is_stale |= !is_as_planned(mappings, each);
    g_array_append_vals(pieces, &piece, xg_order_replaces_code(&each->order));
  }
  const guint count = join_overlapping(pieces);
  for (guint i = 0; i < MIN(count, XG_MOST_PARKED); i++)
    injection->parked[i] = g_array_index(pieces, xg_parked_code, i);
  g_array_unref(pieces);
  g_array_unref(mappings);
  if (*is_stale)
    return xg_fail("process %d keeps changing its code", target->process.pid);
  if (count > XG_MOST_PARKED)
    return xg_fail("it has over %d pieces of code to patch, which is the limit", XG_MOST_PARKED);
  injection->parked_count = count;
  return NULL;
}

typedef struct {
  xg_attachment *attachment;
  const xg_order_plan *plan;
  xg_purposes forbidden;
  GArray *added; /* of xg_kept_stubs */
  int failure;   /* an errno */
  xg_code_mover *move;
  void *context;
} commit;

static bool give(commit *job, const xg_tracee *tracee, const xg_planned_order *planned) {
  xg_order order = planned->order;
  struct stat file;
  if (xg_order_replaces_code(&order) || planned->takes_over)
    order.kind = XG_ORDER_REPLACE_CODE;
  if (order.kind == XG_ORDER_JOIN && fstat(planned->file, &file) == 0)
    job->attachment->arena_inode = file.st_ino;
  if (order.kind == XG_ORDER_CONFINE) {
    job->forbidden |= order.number;
    return true;
  }
  if (!xg_tracee_order(tracee, order, planned->file))
    return false;
  xg_kept_stubs stubs = {order.address, order.size, planned->use, {0}};
  memcpy(stubs.digest, planned->digest, sizeof stubs.digest);
  g_array_append_vals(job->added, &stubs, order.kind == XG_ORDER_ADD_CODE);
  return true;
}

/* The stubs come first, before the arena can take their place. */
static void give_orders(void *context, int connection, xg_notice *notice, int maps) {
  commit *job = context;
  xg_injected *target = &job->attachment->target;
  const xg_tracee tracee = {.pid = target->process.pid, .connection = connection};
  xg_close(&maps);
  bool given = xg_load_injection(target) &&
               memcmp(notice->hooks, job->attachment->notice.hooks, sizeof notice->hooks) == 0;
  for (uint32_t i = 0; i < target->injection.parked_count; i++)
    given &= target->injection.parked[i].park != 0;
  errno = EPERM;
  for (int adds = 1; adds >= 0; adds--) {
    XG_EACH_ORDER(each, job->plan) {
      if ((each->order.kind == XG_ORDER_ADD_CODE) == adds)
        given = given && give(job, &tracee, each);
    }
  }
  if (given && job->forbidden)
    given = xg_tracee_confine(&tracee, job->forbidden);
  job->failure = given ? 0 : errno;
}

static uint64_t move_thread(void *context, uint64_t address, bool doubtful) {
  (void)doubtful;
  const commit *job = context;
  for (guint i = 0; i < job->plan->moves->len; i++) {
    const xg_moved_code *moved = &g_array_index(job->plan->moves, xg_moved_code, i);
    if (address - moved->address < moved->size)
      return moved->copy + (address - moved->address);
  }
  return job->move(job->context, address);
}

static xg_error *carry_out(commit *job, bool *is_stale) {
  xg_injected *target = &job->attachment->target;
  xg_injection *injection = &target->injection;
  injection->in_use = true;
  xg_error *error = xg_start_runtime(
      target, &(xg_reception){&job->attachment->listeners, give_orders, NULL, job});
  for (guint i = 0; i < job->added->len && injection->kept_count < XG_MOST_KEPT_STUBS; i++)
    injection->kept[injection->kept_count++] = g_array_index(job->added, xg_kept_stubs, i);
  *is_stale = !error && job->failure == EEXIST;
  errno = job->failure;
  if (!error && job->failure)
    error = xg_fail_errno("process %d cannot map its patched code", target->process.pid);
  if (!error) {
    xg_save_injection(target);
    xg_prepare_threads(target);
    xg_visit_places(&target->process, move_thread, job);
    return NULL;
  }
  for (uint32_t i = 0; i < injection->parked_count; i++)
    injection->parked[i].fate = XG_CODE_RETURNS;
  xg_error_free(xg_release_runtime(target));
  return error;
}

xg_error *xg_commit_plan(xg_attachment *attachment, const xg_order_plan *plan, xg_code_mover *move,
                         void *context, bool *is_stale) {
  commit job = {attachment, plan, 0,      g_array_new(FALSE, FALSE, sizeof(xg_kept_stubs)),
                0,          move, context};
  xg_injected *target = &attachment->target;
  *is_stale = false;
  xg_error *error = xg_begin_pause(attachment, attachment->pid);
  if (!error && (!target->base || target->injection.in_use))
    error = xg_fail("process %d has started another program, or another snapshot has come first",
                    attachment->pid);
  if (!error)
    error = xg_read_filters(&target->process, &job.forbidden);
  if (!error)
    error = list_parked(plan, target, is_stale);
  if (!error)
    error = carry_out(&job, is_stale);
  xg_end_pause(attachment);
  g_array_unref(job.added);
  return error;
}
