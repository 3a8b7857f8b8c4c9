#include "analyze/tail/sums.h"

#include <string.h>

bool xg_shares_begin(xg_shares *shares, xg_share first, size_t tallies) {
  if (!XG_RESERVE(shares->items, shares->capacity, 2 * tallies + 3) ||
      !XG_RESERVE(shares->samples, shares->sample_capacity, 2 * tallies + 3))
    return false;
  shares->count = 1;
  shares->items[0] = first;
  shares->samples[0] = (xg_share_samples){0};
  return true;
}

static size_t slot_of(xg_shares *shares, uint32_t function, uint32_t *slots) {
  uint32_t *slot = &slots[function];
  if (function == shares->items->function)
    return 0;
  if (*slot >= shares->count || shares->items[*slot].function != function) {
    *slot = (uint32_t)shares->count++;
    shares->items[*slot] = (xg_share){.function = function};
    shares->samples[*slot] = (xg_share_samples){0};
  }
  return *slot;
}

static void add_samples(xg_shares *shares, size_t slot, xg_tally_kind kind, double count,
                        double weight) {
  xg_share_samples *samples = &shares->samples[slot];
  samples->basis.sampled += kind == XG_TALLY_BORROWED ? 0 : weight;
  samples->basis.in_recorder += kind == XG_TALLY_RECORDER ? weight : 0;
  samples->lent += kind == XG_TALLY_LENT ? weight : 0;
  samples->borrowed += kind == XG_TALLY_BORROWED ? weight : 0;
  shares->items[slot].usage.samples +=
      kind == XG_TALLY_KEPT || kind == XG_TALLY_BORROWED ? count : 0;
}

void xg_shares_add(xg_shares *shares, const xg_profile *profile, uint32_t key, double calls,
                   double self, uint32_t *slots) {
  if (key < profile->edge_count) {
    xg_usage *usage = &shares->items[slot_of(shares, xg_payer_along(profile, key), slots)].usage;
    usage->calls += calls;
    usage->self += self;
    shares->items->usage.self -= self;
    return;
  }
  const uint32_t number = key - (uint32_t)profile->edge_count, kind = number % XG_TALLY_KINDS;
  const size_t slot = slot_of(shares, number / XG_TALLY_KINDS, slots);
  xg_usage *usage = &shares->items[slot].usage;
  if (kind == XG_TALLY_BLOCKED || kind == XG_TALLY_SUSPENDED) {
    usage->blocked += self;
    usage->suspended += kind == XG_TALLY_SUSPENDED ? self : 0;
  } else if (kind == XG_TALLY_PREEMPTED) {
    usage->self -= self;
    usage = &shares->items[slot_of(shares, XG_ROOT, slots)].usage;
    usage->calls += calls;
    usage->self += self;
  } else {
    add_samples(shares, slot, kind, calls, self);
  }
}

/* What all owners give up is pooled, and goes to the counted functions by their samples. It is in
 * whole ticks, so that the order of adding still does not matter. */
static void share_out_samples(xg_shares *shares) {
  double pool = 0, borrowed = 0;
  for (size_t i = 0; i < shares->count; i++) {
    xg_share_samples *samples = &shares->samples[i];
    xg_usage *usage = &shares->items[i].usage;
    samples->basis.running = usage->self - usage->blocked;
    const double given = floor(samples->lent * xg_sample_scale(samples->basis));
    usage->self -= given;
    pool += given;
    borrowed += samples->borrowed;
  }
  double left = pool;
  for (size_t i = 0; borrowed > 0 && i < shares->count; i++) {
    const double taken = floor(pool * shares->samples[i].borrowed / borrowed);
    shares->items[i].usage.self += taken;
    left -= taken;
  }
  shares->items->usage.self += left;
}

/* An explained function that is a library's answers for all of that library's time itself. */
static void charge_libraries(xg_shares *shares, const xg_profile *profile, uint32_t *slots) {
  const bool in_library = profile->functions[shares->items->function].library;
  for (size_t i = 1, count = shares->count; i < count; i++) {
    const xg_edge *edge = xg_paying_edge(profile, shares->items[i].function);
    if (!edge)
      continue;
    const size_t slot = in_library ? 0 : slot_of(shares, edge->caller, slots);
    shares->items[slot].usage.self += shares->items[i].usage.self;
    shares->items[slot].usage.blocked += shares->items[i].usage.blocked;
    shares->items[slot].usage.suspended += shares->items[i].usage.suspended;
    shares->items[slot].usage.samples += shares->items[i].usage.samples;
    shares->samples[slot].borrowed += shares->samples[i].borrowed;
  }
}

void xg_shares_finish(xg_shares *shares, const xg_profile *profile, uint32_t *slots) {
  share_out_samples(shares);
  charge_libraries(shares, profile, slots);
}

static bool share_out(const xg_profile *profile, const xg_explained_call *explained,
                      const xg_tally *beneath, size_t count, xg_tail_scratch *scratch) {
  xg_shares *shares = &scratch->shares;
  const xg_usage whole = {.calls = 1, .self = (double)explained->call.ref.duration};
  if (!xg_shares_begin(shares, (xg_share){explained->subject->function, whole}, count))
    return false;
  for (const xg_tally *tally = beneath; tally < beneath + count; tally++)
    xg_shares_add(shares, profile, tally->key, (double)tally->calls, (double)tally->self,
                  scratch->slots);
  xg_shares_finish(shares, profile, scratch->slots);
  return true;
}

/* NULL if the call is not among the longest. */
static xg_listed_call *insert_listed(xg_listed_call *list, size_t *count,
                                     const xg_slow_call *call) {
  size_t slot = *count;
  while (slot && xg_outranks(&call->ref, &list[slot - 1].call.ref))
    slot--;
  if (slot == XG_SLOWEST_CALLS)
    return NULL;
  if (*count == XG_SLOWEST_CALLS)
    g_free(list[--*count].shares);
  memmove(list + slot + 1, list + slot, ((*count)++ - slot) * sizeof *list);
  list[slot] = (xg_listed_call){.call = *call};
  return &list[slot];
}

static void keep_if_nearer(xg_slow_call *kept, const xg_slow_call *call, uint64_t median) {
  uint64_t a = call->ref.duration, b = kept->ref.duration;
  int order = XG_COMPARE(MAX(a, median) - MIN(a, median), MAX(b, median) - MIN(b, median));
  if (call->ref.depth &&
      (!kept->ref.depth || (order ? order : xg_compare_calls(&call->ref, &kept->ref)) < 0))
    *kept = *call;
}

static void count_call(xg_call_group *group, uint64_t duration) {
  group->count++;
  group->sum += (double)duration;
}

static bool add_by_key(xg_tail_sums *own, xg_group_kind group, const xg_tally *beneath,
                       size_t count) {
  for (const xg_tally *tally = beneath; tally < beneath + count; tally++) {
    xg_key_sums *row = xg_keyed_row(&own->by_key, tally->key, sizeof *row);
    if (!row)
      return false;
    row->key = tally->key;
    row->in[group].calls += (double)tally->calls;
    row->in[group].self += (double)tally->self;
    row->in[group].sum += (double)tally->sum;
  }
  return true;
}

static bool add_missed(xg_tail_sums *own, xg_missed more) {
  xg_missed *row = xg_keyed_row(&own->missed, more.function, sizeof *row);
  if (row)
    *row = (xg_missed){more.function, row->self + more.self, row->outliers + more.outliers};
  return row;
}

static bool add_wall(xg_tail_sums *own, size_t bucket, xg_wall_bucket more) {
  if (!own->wall && !(own->wall = g_try_new0(xg_wall_bucket, XG_BUCKET_COUNT)))
    return false;
  own->wall[bucket].count += more.count;
  own->wall[bucket].own += more.own;
  own->wall[bucket].preempted += more.preempted;
  return true;
}

/* `excess` is 0 unless the call is slow. */
static xg_error *add_request(xg_tail_sums *own, const xg_slow_call *call, uint64_t excess) {
  if (excess && call->queued) {
    xg_call_ref queue = call->ref;
    queue.end = queue.start;
    queue.start -= call->queued;
    own->queues = own->queues ? own->queues : g_array_new(FALSE, FALSE, sizeof queue);
    g_array_append_val(own->queues, queue);
  }
  return call->has_label ? xg_label_sums_add(&own->labels, call->label, excess) : NULL;
}

xg_error *xg_tail_sums_add(xg_tail_sums *own, const xg_profile *profile,
                           const xg_explained_call *explained, const xg_tally *beneath,
                           size_t count, xg_tail_scratch *scratch) {
  const xg_tail_bounds *bounds = &explained->subject->bounds;
  const uint64_t duration = explained->call.ref.duration;
  if (profile->recording.knows_waits && profile->recording.clock != XG_CLOCK_WALL &&
      !add_wall(own, xg_bucket_of(duration + explained->preempted),
                (xg_wall_bucket){1, (double)duration, (double)explained->preempted}))
    return xg_fail_memory();
  const bool slow = xg_is_slow(bounds, duration), typical = xg_is_typical(bounds, duration);
  xg_error *error = add_request(own, &explained->call, slow ? duration - bounds->median : 0);
  if (error)
    return error;
  if (slow || typical) {
    count_call(&own->groups[slow ? XG_SLOW : XG_TYPICAL], duration);
    if (!add_by_key(own, slow ? XG_SLOW : XG_TYPICAL, beneath, count))
      return xg_fail_memory();
  }
  if (typical)
    keep_if_nearer(&own->typical, &explained->call, bounds->median);
  if (!slow && duration < bounds->outlier_from)
    return NULL;
  if (!share_out(profile, explained, beneath, count, scratch))
    return xg_fail_memory();
  const xg_shares *shares = &scratch->shares;
  if (!slow) {
    count_call(&own->outliers, duration);
    for (const xg_share *share = shares->items; share < shares->items + shares->count; share++)
      if (!xg_paying_edge(profile, share->function) &&
          !add_missed(own, (xg_missed){share->function, share->usage.self, 1}))
        return xg_fail_memory();
    return NULL;
  }
  xg_listed_call *listed = insert_listed(own->slowest, &own->slowest_count, &explained->call);
  if (listed) {
    listed->shares = g_memdup2(shares->items, shares->count * sizeof *shares->items);
    listed->share_count = shares->count;
  }
  return xg_spool_add(&own->slow_shares, shares->items, shares->count * sizeof *shares->items);
}

void xg_tail_sums_add_unfinished(xg_tail_sums *own, xg_slow_call call) {
  insert_listed(own->unfinished, &own->unfinished_count, &call);
}

static void add_group(xg_call_group *group, xg_call_group more) {
  *group = (xg_call_group){group->count + more.count, group->sum + more.sum};
}

xg_error *xg_tail_sums_merge(xg_tail_sums *own, xg_tail_sums *other, uint64_t median) {
  add_group(&own->outliers, other->outliers);
  for (size_t group = 0; group < XG_GROUPS; group++)
    add_group(&own->groups[group], other->groups[group]);
  keep_if_nearer(&own->typical, &other->typical, median);
  for (xg_listed_call *each = other->slowest; each < other->slowest + other->slowest_count;
       each++) {
    xg_listed_call *listed = insert_listed(own->slowest, &own->slowest_count, &each->call);
    if (listed)
      *listed = (xg_listed_call){each->call, g_steal_pointer(&each->shares), each->share_count};
  }
  for (size_t i = 0; i < other->unfinished_count; i++)
    xg_tail_sums_add_unfinished(own, other->unfinished[i].call);
  for (size_t i = 0; i < other->by_key.count; i++) {
    const xg_key_sums *more = (const xg_key_sums *)other->by_key.rows + i;
    xg_key_sums *row = xg_keyed_row(&own->by_key, more->key, sizeof *row);
    if (!row)
      return xg_fail_memory();
    row->key = more->key;
    for (size_t group = 0; group < XG_GROUPS; group++) {
      row->in[group].calls += more->in[group].calls;
      row->in[group].self += more->in[group].self;
      row->in[group].sum += more->in[group].sum;
    }
  }
  bool roomy = true;
  for (size_t i = 0; i < other->missed.count && roomy; i++)
    roomy = add_missed(own, ((const xg_missed *)other->missed.rows)[i]);
  for (size_t i = 0; other->wall && i < XG_BUCKET_COUNT && roomy; i++)
    roomy = add_wall(own, i, other->wall[i]);
  return roomy ? NULL : xg_fail_memory();
}

void xg_tail_sums_clear(xg_tail_sums *own) {
  xg_keyed_clear(&own->by_key);
  xg_keyed_clear(&own->missed);
  xg_spool_clear(&own->slow_shares);
  for (size_t i = 0; i < own->slowest_count; i++)
    g_free(own->slowest[i].shares);
  g_clear_pointer(&own->slow_waits, g_ptr_array_unref);
  g_clear_pointer(&own->queues, g_array_unref);
  xg_label_sums_clear(&own->labels);
  g_free(own->wall);
}
