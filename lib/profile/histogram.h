/* Sparse histograms of durations, which can be merged and saved.
 *
 * Values below 128 have a bucket each. Above that, each power of two is split into 64 buckets, so
 * the middle of a bucket is within 0.8% of any value in it. Saved profiles depend on this layout.
 */
#ifndef XG_PROFILE_HISTOGRAM_H
#define XG_PROFILE_HISTOGRAM_H

#include "profile/stat.h"

enum { XG_BUCKET_BITS = 6, XG_BUCKET_COUNT = (65 - XG_BUCKET_BITS) << XG_BUCKET_BITS };

typedef struct {
  uint64_t count;
  uint32_t bucket;
} xg_bin;

/* One allocation; release it with g_free. Bins are in bucket order and none is empty. */
typedef struct {
  size_t size;
  xg_bin bins[];
} xg_histogram;

static inline uint32_t xg_bucket_of(uint64_t value) {
  unsigned shift = 63 - XG_BUCKET_BITS - (unsigned)__builtin_clzll(value | 1u << XG_BUCKET_BITS);
  return (shift << XG_BUCKET_BITS) + (uint32_t)(value >> shift);
}

/* The base-2 logarithm of a bucket's width. */
static inline unsigned xg_bucket_shift(uint32_t bucket) {
  unsigned octave = bucket >> XG_BUCKET_BITS;
  return octave ? (octave - 1) % 64 : 0;
}

static inline uint64_t xg_bucket_low(uint32_t bucket) {
  unsigned shift = xg_bucket_shift(bucket);
  return (uint64_t)(bucket - (shift << XG_BUCKET_BITS)) << shift;
}

static inline uint64_t xg_bucket_middle(uint32_t bucket) {
  return xg_bucket_low(bucket) + ((UINT64_C(1) << xg_bucket_shift(bucket)) >> 1);
}

/* With room for `size` bins, which the caller fills. */
xg_histogram *xg_histogram_create(size_t size);
/* A new histogram with the samples of both. Either may be NULL. */
xg_histogram *xg_histogram_merge(const xg_histogram *a, const xg_histogram *b);
/* The middle of the bucket that holds the percentile. The histogram must not be empty. */
uint64_t xg_histogram_percentile(const xg_histogram *histogram, xg_percentile percentile);

#endif
