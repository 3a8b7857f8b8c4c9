/* A first pass makes a histogram, which tells in which bucket each wanted rank lies. Each further
 * pass splits those buckets, until they are one value wide. */
#include "profile/select.h"

#include "support/hints.h"

#include <string.h>

enum { FEW_SAMPLES = 40, MANY_SAMPLES = 4096, SMALL_SPLIT_BITS = 6, SPLIT_BITS = 11, BLOCK = 64 };

/* The sample of this rank among those from `low` up to low + 2^shift. */
typedef struct {
  uint64_t low, rank;
  unsigned shift, next_shift;
  uint64_t parts[1 << SPLIT_BITS];
} target;

struct xg_selector {
  uint64_t buckets[XG_BUCKET_COUNT]; /* all zero between uses */
  uint64_t min, max, sum;
  bool overflowed;
  target targets[XG_MAX_PERCENTILES];
  size_t target_count;
};

xg_selector *xg_selector_create(void) {
  xg_selector *selector = g_new(xg_selector, 1);
  memset(selector->buckets, 0, sizeof selector->buckets);
  return selector;
}

void xg_selector_free(xg_selector *selector) {
  g_free(selector);
}

static void add_to_sum(xg_selector *selector, uint64_t sum, uint64_t weight) {
  selector->overflowed |= !g_uint64_checked_mul(&sum, sum, weight) ||
                          !g_uint64_checked_add(&selector->sum, selector->sum, sum);
}

static void survey_counted(void *context, const uint8_t *counts, size_t width, uint64_t weight) {
  xg_selector *selector = context;
  uint64_t sum = 0;
  size_t first = width, last = 0;
  for (size_t block = 0; block < width; block += BLOCK) {
    const uint8_t *here = counts + block;
    uint32_t count = 0, moment = 0;
    for (uint32_t i = 0; i < BLOCK; i++) {
      count += here[i];
      moment += (uint16_t)(here[i] * i);
    }
    if (!count)
      continue;
    sum += (uint64_t)count * block + moment;
    first = MIN(first, block);
    last = block + BLOCK - 1;
    uint32_t bucket = xg_bucket_of(block);
    unsigned shift = xg_bucket_shift(bucket);
    if (BLOCK >> shift <= 1)
      selector->buckets[bucket] += count * weight;
    else
      for (uint32_t i = 0; i < BLOCK; i++)
        selector->buckets[bucket + (i >> shift)] += here[i] * weight;
  }
  if (first == width)
    return;
  while (!counts[first])
    first++;
  while (!counts[last])
    last--;
  selector->min = MIN(selector->min, first);
  selector->max = MAX(selector->max, last);
  add_to_sum(selector, sum, weight);
}

static void survey_listed(void *context, const uint32_t *values, size_t count, uint64_t weight) {
  xg_selector *selector = context;
  uint64_t sum = 0, min = selector->min, max = selector->max;
  for (size_t i = 0; i < count; i++) {
    selector->buckets[xg_bucket_of(values[i])] += weight;
    sum += values[i];
    min = MIN(min, values[i]);
    max = MAX(max, values[i]);
  }
  selector->min = min;
  selector->max = max;
  add_to_sum(selector, sum, weight);
}

static void survey_wide(void *context, const uint64_t *values, size_t count) {
  xg_selector *selector = context;
  for (size_t i = 0; i < count; i++) {
    selector->buckets[xg_bucket_of(values[i])]++;
    selector->min = MIN(selector->min, values[i]);
    selector->max = MAX(selector->max, values[i]);
    add_to_sum(selector, values[i], 1);
  }
}

#define FOR_EACH_UNSETTLED(each, selector)                                                         \
  for (target * (each) = (selector)->targets;                                                      \
       (each) < (selector)->targets + (selector)->target_count; (each)++)                          \
    if ((each)->shift)

static inline void tally(target *aim, uint64_t value, uint64_t weight) {
  if (XG_UNLIKELY((value - aim->low) >> aim->shift == 0))
    aim->parts[(value - aim->low) >> aim->next_shift] += weight;
}

static void split_counted(void *context, const uint8_t *counts, size_t width, uint64_t weight) {
  FOR_EACH_UNSETTLED(aim, (xg_selector *)context) {
    for (uint64_t value = aim->low; value < width && (value - aim->low) >> aim->shift == 0; value++)
      tally(aim, value, counts[value] * weight);
  }
}

static void split_listed(void *context, const uint32_t *values, size_t count, uint64_t weight) {
  FOR_EACH_UNSETTLED(aim, (xg_selector *)context) {
    const uint64_t low = aim->low, width = UINT64_C(1) << aim->shift;
    for (size_t i = 0; i < count; i++)
      if (XG_UNLIKELY(values[i] - low < width))
        tally(aim, values[i], weight);
  }
}

static void split_wide(void *context, const uint64_t *values, size_t count) {
  FOR_EACH_UNSETTLED(aim, (xg_selector *)context) {
    for (size_t i = 0; i < count; i++)
      tally(aim, values[i], 1);
  }
}

static xg_error *visit_all(const xg_series *const *series, size_t count,
                           const xg_series_visitor *visitor, xg_selector *selector) {
  xg_error *error = NULL;
  for (size_t i = 0; i < count && !error; i++)
    error = xg_series_visit(series[i], visitor, selector);
  return error;
}

/* The index of the part that holds *rank, which becomes the rank within that part. */
static size_t find_rank(const uint64_t *parts, uint64_t *rank) {
  size_t part = 0;
  for (; *rank >= parts[part]; part++)
    *rank -= parts[part];
  return part;
}

static xg_error *narrow_targets(xg_selector *selector, const xg_series *const *series, size_t count,
                                unsigned bits) {
  static const xg_series_visitor split = {split_counted, split_listed, split_wide};
  for (;;) {
    bool settled = true;
    FOR_EACH_UNSETTLED(aim, selector) {
      aim->next_shift = aim->shift - MIN(aim->shift, bits);
      memset(aim->parts, 0, sizeof *aim->parts << (aim->shift - aim->next_shift));
      settled = false;
    }
    if (settled)
      return NULL;
    xg_error *error = visit_all(series, count, &split, selector);
    if (error)
      return error;
    FOR_EACH_UNSETTLED(aim, selector) {
      aim->low += (uint64_t)find_rank(aim->parts, &aim->rank) << aim->next_shift;
      aim->shift = aim->next_shift;
    }
  }
}

static xg_histogram *histogram_of(const uint64_t *buckets, uint32_t first, uint32_t last) {
  size_t size = 0;
  for (uint32_t bucket = first; bucket <= last; bucket++)
    size += buckets[bucket] != 0;
  xg_histogram *histogram = xg_histogram_create(size);
  xg_bin *bin = histogram->bins;
  for (uint32_t bucket = first; bucket <= last; bucket++)
    if (buckets[bucket])
      *bin++ = (xg_bin){buckets[bucket], bucket};
  return histogram;
}

/* Reads the first pass's results, and leaves the buckets zero. */
static void aim_targets(xg_selector *selector, const xg_selection *selection, xg_calls *calls) {
  uint32_t first = xg_bucket_of(selector->min), last = xg_bucket_of(selector->max);
  calls->min = selector->min;
  calls->max = selector->max;
  calls->sum = selector->sum;
  calls->count = 0;
  for (uint32_t bucket = first; bucket <= last; bucket++)
    calls->count += selector->buckets[bucket];
  selector->target_count = selection->percentile_count;
  for (size_t i = 0; i < selection->percentile_count; i++) {
    target *aim = &selector->targets[i];
    aim->rank = xg_percentile_rank(selection->percentiles[i], calls->count);
    uint32_t bucket = first + (uint32_t)find_rank(selector->buckets + first, &aim->rank);
    aim->low = xg_bucket_low(bucket);
    aim->shift = xg_bucket_shift(bucket);
  }
  if (selection->histogram)
    calls->histogram = histogram_of(selector->buckets, first, last);
  memset(selector->buckets + first, 0, (last - first + 1) * sizeof *selector->buckets);
}

static xg_error *select_among_many(xg_selector *selector, const xg_series *const *series,
                                   size_t count, const xg_selection *selection, xg_calls *calls) {
  static const xg_series_visitor survey = {survey_counted, survey_listed, survey_wide};
  selector->min = UINT64_MAX;
  selector->max = selector->sum = 0;
  selector->overflowed = false;
  xg_error *error = visit_all(series, count, &survey, selector);
  if (selector->min > selector->max)
    return error;
  aim_targets(selector, selection, calls);
  if (!error && selector->overflowed)
    error = xg_fail_overflow();
  if (!error)
    error = narrow_targets(selector, series, count,
                           calls->count < MANY_SAMPLES ? SMALL_SPLIT_BITS : SPLIT_BITS);
  for (size_t i = 0; i < selection->percentile_count; i++)
    calls->percentiles[i] = selector->targets[i].low;
  return error;
}

static xg_histogram *histogram_of_sorted(const uint32_t *sorted, size_t count) {
  xg_histogram *histogram = xg_histogram_create(count);
  size_t size = 0;
  for (size_t i = 0; i < count; i++) {
    uint32_t bucket = xg_bucket_of(sorted[i]);
    if (!size || histogram->bins[size - 1].bucket != bucket)
      histogram->bins[size++] = (xg_bin){0, bucket};
    histogram->bins[size - 1].count++;
  }
  histogram->size = size;
  return histogram;
}

static void select_sorted(const uint32_t *sorted, size_t count, const xg_selection *selection,
                          xg_calls *calls) {
  uint64_t sum = 0;
  for (size_t i = 0; i < count; i++)
    sum += sorted[i];
  calls->count = count;
  calls->sum = sum;
  calls->min = sorted[0];
  calls->max = sorted[count - 1];
  for (size_t i = 0; i < selection->percentile_count; i++)
    calls->percentiles[i] = sorted[xg_percentile_rank(selection->percentiles[i], count)];
  if (selection->histogram)
    calls->histogram = histogram_of_sorted(sorted, count);
}

/* Most edges of a large program have only a few samples. False if these series have more. */
static bool select_among_few(const xg_series *const *series, size_t series_count,
                             const xg_selection *selection, xg_calls *calls) {
  size_t count = 0;
  for (size_t i = 0; i < series_count; i++) {
    count += series[i]->size;
    if (count > FEW_SAMPLES || !xg_series_is_one_list(series[i]))
      return false;
  }
  uint32_t sorted[FEW_SAMPLES];
  count = 0;
  for (size_t i = 0; i < series_count; i++) {
    for (uint32_t j = 0; j < series[i]->size; j++) {
      /* An insertion sort without a branch to mispredict. */
      uint32_t carried = series[i]->values[j];
      for (size_t k = 0; k < count; k++) {
        uint32_t here = sorted[k];
        sorted[k] = MIN(here, carried);
        carried = MAX(here, carried);
      }
      sorted[count++] = carried;
    }
  }
  if (count)
    select_sorted(sorted, count, selection, calls);
  return true;
}

xg_error *xg_select(xg_selector *selector, const xg_series *const *series, size_t series_count,
                    const xg_selection *selection, xg_calls *calls) {
  if (select_among_few(series, series_count, selection, calls))
    return NULL;
  return select_among_many(selector, series, series_count, selection, calls);
}

typedef struct {
  uint64_t from, to, count, sum;
} range_sum;

static void add_up_counted(void *context, const uint8_t *counts, size_t width, uint64_t weight) {
  range_sum *range = context;
  uint64_t count = 0, sum = 0;
  for (uint64_t value = range->from; value <= MIN(range->to, width - 1); value++) {
    count += counts[value];
    sum += counts[value] * value;
  }
  range->count += count * weight;
  range->sum += sum * weight;
}

static void add_up_listed(void *context, const uint32_t *values, size_t size, uint64_t weight) {
  range_sum *range = context;
  uint64_t count = 0, sum = 0;
  for (size_t i = 0; i < size; i++) {
    bool within = values[i] - range->from <= range->to - range->from;
    count += within;
    sum += (uint64_t)values[i] * within;
  }
  range->count += count * weight;
  range->sum += sum * weight;
}

static void add_up_wide(void *context, const uint64_t *values, size_t size) {
  range_sum *range = context;
  for (size_t i = 0; i < size; i++) {
    bool within = values[i] >= range->from && values[i] <= range->to;
    range->count += within;
    range->sum += values[i] * within;
  }
}

xg_error *xg_series_add_up(const xg_series *series, uint64_t from, uint64_t to, uint64_t *count,
                           uint64_t *sum) {
  static const xg_series_visitor add_up = {add_up_counted, add_up_listed, add_up_wide};
  range_sum range = {from, to, 0, 0};
  xg_error *error = from <= to ? xg_series_visit(series, &add_up, &range) : NULL;
  *count += range.count;
  *sum += range.sum;
  return error;
}
