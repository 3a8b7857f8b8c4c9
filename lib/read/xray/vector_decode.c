#include "read/xray/vector_decode.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <stddef.h>

_Static_assert(sizeof(xg_event) == 16 && offsetof(xg_event, cpu) == 2 &&
                   offsetof(xg_event, kind) == 3 && offsetof(xg_event, id) == 4,
               "an event is laid out like the start of a basic record");

#define WITH_AVX2 __attribute__((target("avx2")))
#define EACH(value) _mm256_set1_epi64x((long long)(value))

/* Moves each of the four values up by one place, and takes the lowest from `first`. */
WITH_AVX2 static inline __m256i shift_in(__m256i values, __m256i first) {
  return _mm256_blend_epi32(_mm256_permute4x64_epi64(values, 0x90), first, 0x03);
}

WITH_AVX2 static inline __m256i last_of(__m256i values) {
  return _mm256_permute4x64_epi64(values, 0xFF);
}

WITH_AVX2 static inline __m256i load_pair(const uint8_t *low, const uint8_t *high) {
  return _mm256_loadu2_m128i((const __m128i_u *)high, (const __m128i_u *)low);
}

/* From the events 0 and 2, and 1 and 3. */
WITH_AVX2 static inline void store_events(xg_event *events, __m256i even, __m256i odd) {
  _mm256_storeu_si256((__m256i_u *)events, _mm256_permute2x128_si256(even, odd, 0x20));
  _mm256_storeu_si256((__m256i_u *)(events + 2), _mm256_permute2x128_si256(even, odd, 0x31));
}

WITH_AVX2 static size_t decode_basic(const uint8_t *at, size_t most, uint64_t owner,
                                     uint64_t owner_mask, uint64_t *time, xg_event *events) {
  const __m256i odd_bits = EACH(0xFC00FFFF); /* the type, and any kind above 3 */
  __m256i before = EACH(*time);
  size_t count = 0;
  for (; count + 4 <= most; count += 4, at += 128) {
    __m256i even = load_pair(at, at + 64), odd = load_pair(at + 32, at + 96);
    __m256i owners =
        _mm256_unpacklo_epi64(load_pair(at + 16, at + 80), load_pair(at + 48, at + 112));
    __m256i heads = _mm256_unpacklo_epi64(even, odd), times = _mm256_unpackhi_epi64(even, odd);
    __m256i faults = (heads & odd_bits) | ((owners ^ EACH(owner)) & EACH(owner_mask)) |
                     _mm256_cmpeq_epi64(_mm256_srli_epi64(heads, 32), EACH(0)) |
                     _mm256_cmpgt_epi64(shift_in(times, before), times);
    if (!_mm256_testz_si256(faults, faults))
      break;
    store_events(events + count, even, odd);
    before = last_of(times);
  }
  *time = (uint64_t)_mm256_extract_epi64(before, 0);
  return count;
}

WITH_AVX2 static size_t decode_fdr(const uint8_t *at, size_t most, uint8_t cpu, uint64_t *time,
                                   xg_event *events) {
  __m256i before = EACH(*time);
  size_t count = 0;
  for (; count + 4 <= most; count += 4, at += 32) {
    __m256i records = _mm256_loadu_si256((const __m256i_u *)at);
    __m256i ids = _mm256_slli_epi64(_mm256_srli_epi32(records, 4), 32);
    __m256i faults = (records & EACH(9)) | _mm256_cmpeq_epi64(ids, EACH(0));
    if (!_mm256_testz_si256(faults, faults))
      break;
    __m256i heads = ids | _mm256_slli_epi64(records & EACH(6), 23) | EACH((uint64_t)cpu << 16);
    __m256i sums = _mm256_srli_epi64(records, 32);
    sums = _mm256_add_epi64(sums, _mm256_slli_si256(sums, 8));
    sums = _mm256_add_epi64(
        sums, _mm256_blend_epi32(_mm256_permute4x64_epi64(sums, 0x55), EACH(0), 0x0F));
    __m256i times = _mm256_add_epi64(before, sums);
    store_events(events + count, _mm256_unpacklo_epi64(heads, times),
                 _mm256_unpackhi_epi64(heads, times));
    before = _mm256_add_epi64(before, last_of(sums));
  }
  *time = (uint64_t)_mm256_extract_epi64(before, 0);
  return count;
}

#define IF_ABLE(call) (__builtin_cpu_supports("avx2") ? (call) : 0)

#else

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define IF_ABLE(call) 0

#endif

size_t xg_vector_decode_basic(const uint8_t *records, size_t most, uint64_t owner,
                              uint64_t owner_mask, uint64_t *time, xg_event *events) {
  return IF_ABLE(decode_basic(records, most, owner, owner_mask, time, events));
}

size_t xg_vector_decode_fdr(const uint8_t *records, size_t most, uint8_t cpu, uint64_t *time,
                            xg_event *events) {
  return IF_ABLE(decode_fdr(records, most, cpu, time, events));
}
