#include "support/containers/radix.h"

enum { DIGIT_BITS = 8, WORTH_DIGITS = 24 };

static void insertion_sort(xg_sort_item *items, uint32_t count) {
  for (uint32_t i = 1; i < count; i++) {
    const xg_sort_item next = items[i];
    uint32_t at = i;
    for (; at && items[at - 1].key > next.key; at--)
      items[at] = items[at - 1];
    items[at] = next;
  }
}

static void sort_by_digit(const xg_sort_item *from, xg_sort_item *to, uint32_t count,
                          unsigned shift) {
  uint32_t places[1 << DIGIT_BITS] = {0};
  for (uint32_t i = 0; i < count; i++)
    places[(uint8_t)(from[i].key >> shift)]++;
  for (uint32_t digit = 0, place = 0; digit < 1 << DIGIT_BITS; digit++) {
    const uint32_t size = places[digit];
    places[digit] = place;
    place += size;
  }
  for (uint32_t i = 0; i < count; i++)
    to[places[(uint8_t)(from[i].key >> shift)]++] = from[i];
}

xg_sort_item *xg_radix_sort(xg_sort_item *items, uint32_t count) {
  if (count < WORTH_DIGITS) {
    insertion_sort(items, count);
    return items;
  }
  uint64_t differing = 0;
  for (uint32_t i = 0; i < count; i++)
    differing |= items[i].key ^ items[0].key;
  xg_sort_item *from = items, *to = items + count;
  for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
    if (!(uint8_t)(differing >> shift))
      continue;
    sort_by_digit(from, to, count, shift);
    xg_sort_item *sorted = to;
    to = from;
    from = sorted;
  }
  return from;
}
