#include "profile/histogram.h"

xg_histogram *xg_histogram_create(size_t size) {
  xg_histogram *histogram = g_malloc(sizeof *histogram + size * sizeof(xg_bin));
  histogram->size = size;
  return histogram;
}

xg_histogram *xg_histogram_merge(const xg_histogram *a, const xg_histogram *b) {
  size_t a_size = a ? a->size : 0, b_size = b ? b->size : 0;
  xg_histogram *merged = xg_histogram_create(a_size + b_size);
  size_t i = 0, j = 0, size = 0;
  while (i < a_size || j < b_size) {
    bool take_a = j == b_size || (i < a_size && a->bins[i].bucket <= b->bins[j].bucket);
    xg_bin bin = take_a ? a->bins[i++] : b->bins[j++];
    if (size && merged->bins[size - 1].bucket == bin.bucket)
      merged->bins[size - 1].count += bin.count;
    else
      merged->bins[size++] = bin;
  }
  merged->size = size;
  return merged;
}

uint64_t xg_histogram_percentile(const xg_histogram *histogram, xg_percentile percentile) {
  uint64_t count = 0;
  for (size_t i = 0; i < histogram->size; i++)
    count += histogram->bins[i].count;
  uint64_t rank = xg_percentile_rank(percentile, count);
  const xg_bin *bin = histogram->bins;
  for (; rank >= bin->count; bin++)
    rank -= bin->count;
  return xg_bucket_middle(bin->bucket);
}
