#include "analyze/requests/chief_label.h"

#include "support/containers/index.h"

#include <string.h>

/* A label's count is the lesser of its two, which others can raise by about 0.003% of all. */
enum { SKETCH_BITS = 15, SKETCH_ROW = 1 << SKETCH_BITS, SKETCH_ROWS = 2 };

typedef struct {
  uint64_t excess;
  char label[XG_LONGEST_LABEL + 1];
} slow_label;

static size_t slot_of(const char *label, size_t row) {
  uint64_t hash = row;
  for (; *label; label++)
    hash = (hash ^ (guchar)*label) * UINT64_C(0x100000001b3);
  return row * SKETCH_ROW + xg_hash_to_bits(hash, SKETCH_BITS);
}

xg_error *xg_label_sums_add(xg_label_sums *sums, const char *label, uint64_t excess) {
  if (!sums->sketch && !(sums->sketch = g_try_new0(uint64_t, (size_t)SKETCH_ROWS * SKETCH_ROW)))
    return xg_fail_memory();
  for (size_t row = 0; row < SKETCH_ROWS; row++)
    sums->sketch[slot_of(label, row)]++;
  if (!excess)
    return NULL;
  slow_label slow = {.excess = excess};
  g_strlcpy(slow.label, label, sizeof slow.label);
  return xg_spool_add(&sums->slow, &slow, sizeof slow);
}

void xg_label_sums_clear(xg_label_sums *sums) {
  xg_spool_clear(&sums->slow);
  g_free(sums->sketch);
}

typedef struct {
  slow_label leader;
  uint64_t calls;
} vote;

/* Boyer and Moore's vote: in any order, it ends with the majority's label if there is one. */
static void cast_votes(void *context, const void *bytes, size_t size) {
  slow_label *leader = &((vote *)context)->leader;
  for (const slow_label *each = bytes; size > 0; each++, size -= sizeof *each) {
    const uint64_t lead = leader->excess;
    if (strcmp(each->label, leader->label) == 0) {
      leader->excess += each->excess;
    } else if (each->excess <= lead) {
      leader->excess -= each->excess;
    } else {
      *leader = *each;
      leader->excess -= lead;
    }
  }
}

static void count_votes(void *context, const void *bytes, size_t size) {
  vote *result = context;
  for (const slow_label *each = bytes; size > 0; each++, size -= sizeof *each) {
    const bool same = strcmp(each->label, result->leader.label) == 0;
    result->leader.excess += same ? each->excess : 0;
    result->calls += same;
  }
}

static uint64_t count_calls(xg_label_sums *const *sums, size_t count, const char *label) {
  uint64_t least = UINT64_MAX;
  for (size_t row = 0; row < SKETCH_ROWS; row++) {
    uint64_t calls = 0;
    for (size_t i = 0; i < count; i++)
      calls += sums[i]->sketch ? sums[i]->sketch[slot_of(label, row)] : 0;
    least = MIN(least, calls);
  }
  return least;
}

xg_error *xg_find_chief_label(xg_label_sums *const *sums, size_t count, double excess,
                              uint64_t calls, xg_chief_label *chief) {
  vote result = {0};
  xg_error *error = NULL;
  for (size_t i = 0; i < count && !error; i++)
    error = xg_spool_visit(&sums[i]->slow, sizeof(slow_label), cast_votes, &result);
  result.leader.excess = 0;
  for (size_t i = 0; i < count && !error; i++)
    error = xg_spool_visit(&sums[i]->slow, sizeof(slow_label), count_votes, &result);
  const double share = (double)result.leader.excess / MAX(excess, 1);
  const double of_calls = (double)count_calls(sums, count, result.leader.label) / (double)calls;
  if (error || share <= 0.5 || 2 * of_calls > share)
    return error;
  *chief =
      (xg_chief_label){.slow_calls = result.calls, .excess_share = share, .call_share = of_calls};
  g_strlcpy(chief->label, result.leader.label, sizeof chief->label);
  return NULL;
}
