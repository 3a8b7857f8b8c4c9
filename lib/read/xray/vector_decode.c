#include "read/xray/vector_decode.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <stddef.h>

_Static_assert(sizeof(xg_event) == 16 && offsetof(xg_event, cpu) == 2 &&
                   offsetof(xg_event, kind) == 3 && offsetof(xg_event, id) == 4,
               "an event is laid out like the start of a basic record");

#define ODD_BITS 0xFC00FFFF /* of a basic record: its type, and any kind above 3 */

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
  const __m256i sign = EACH(INT64_MIN); /* AVX2 compares only signed numbers */
  __m256i before = EACH(*time);
  size_t count = 0;
  for (; count + 4 <= most; count += 4, at += 128) {
    __m256i even = load_pair(at, at + 64), odd = load_pair(at + 32, at + 96);
    __m256i owners =
        _mm256_unpacklo_epi64(load_pair(at + 16, at + 80), load_pair(at + 48, at + 112));
    __m256i heads = _mm256_unpacklo_epi64(even, odd), times = _mm256_unpackhi_epi64(even, odd);
    __m256i faults = (heads & EACH(ODD_BITS)) | ((owners ^ EACH(owner)) & EACH(owner_mask)) |
                     _mm256_cmpeq_epi64(_mm256_srli_epi64(heads, 32), EACH(0)) |
                     _mm256_cmpgt_epi64(shift_in(times, before) ^ sign, times ^ sign);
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

#define WITH_AVX512 __attribute__((target("avx512f")))
#define WIDE(value) _mm512_set1_epi64((long long)(value))
#define LANES(...) ((__m512i){__VA_ARGS__})

WITH_AVX512 static size_t decode_basic_wide(const uint8_t *at, size_t most, uint64_t owner,
                                            uint64_t owner_mask, uint64_t *time, xg_event *events) {
  const __m512i first_halves = LANES(0, 1, 4, 5, 8, 9, 12, 13);
  const __m512i evens = LANES(0, 2, 4, 6, 8, 10, 12, 14), odds = evens | WIDE(1);
  const __m512i owners = LANES(0, 0, -1, 0, 0, 0, -1, 0), expected = owners & WIDE(owner);
  const __m512i checked = (owners & WIDE(owner_mask)) | LANES(ODD_BITS, 0, 0, 0, ODD_BITS);
  __m512i before = WIDE(*time);
  size_t count = 0;
  for (; count + 8 <= most; count += 8, at += 256) {
    __m512i a = _mm512_loadu_si512(at), b = _mm512_loadu_si512(at + 64);
    __m512i c = _mm512_loadu_si512(at + 128), d = _mm512_loadu_si512(at + 192);
    __m512i low = _mm512_permutex2var_epi64(a, first_halves, b);
    __m512i high = _mm512_permutex2var_epi64(c, first_halves, d);
    __m512i times = _mm512_permutex2var_epi64(low, odds, high);
    __m512i differing = (a ^ expected) | (b ^ expected) | (c ^ expected) | (d ^ expected);
    __mmask8 good = _mm512_testn_epi64_mask(differing, checked);
    good = _mm512_mask_test_epi64_mask(good, _mm512_permutex2var_epi64(low, evens, high),
                                       WIDE((uint64_t)UINT32_MAX << 32));
    if (_mm512_mask_cmple_epu64_mask(good, _mm512_alignr_epi64(times, before, 7), times) != 0xFF)
      break;
    _mm512_storeu_si512(events + count, low);
    _mm512_storeu_si512(events + count + 4, high);
    before = times;
  }
  *time = count ? events[count - 1].time : *time;
  return count;
}

WITH_AVX512 static size_t decode_fdr_wide(const uint8_t *at, size_t most, uint8_t cpu,
                                          uint64_t *time, xg_event *events) {
  const __m512i low = LANES(0, 8, 1, 9, 2, 10, 3, 11), high = low | WIDE(4);
  __m512i before = WIDE(*time);
  size_t count = 0;
  for (; count + 8 <= most; count += 8, at += 64) {
    __m512i records = _mm512_loadu_si512(at);
    __m512i ids = _mm512_slli_epi64(records, 28) & WIDE(UINT64_C(0x0FFFFFFF) << 32);
    if (_mm512_mask_test_epi64_mask(_mm512_testn_epi64_mask(records, WIDE(9)), ids, ids) != 0xFF)
      break;
    __m512i heads = ids | _mm512_slli_epi64(records & WIDE(6), 23) | WIDE((uint64_t)cpu << 16);
    __m512i sums = _mm512_srli_epi64(records, 32);
    sums = _mm512_add_epi64(sums, _mm512_alignr_epi64(sums, WIDE(0), 7));
    sums = _mm512_add_epi64(sums, _mm512_alignr_epi64(sums, WIDE(0), 6));
    sums = _mm512_add_epi64(sums, _mm512_alignr_epi64(sums, WIDE(0), 4));
    __m512i times = _mm512_add_epi64(before, sums);
    _mm512_storeu_si512(events + count, _mm512_permutex2var_epi64(heads, low, times));
    _mm512_storeu_si512(events + count + 4, _mm512_permutex2var_epi64(heads, high, times));
    before = _mm512_add_epi64(before, _mm512_permutexvar_epi64(WIDE(7), sums));
  }
  *time = count ? events[count - 1].time : *time;
  return count;
}

#define IF_ABLE(call) (__builtin_cpu_supports("avx2") ? (call) : 0)
/* CPUs from before this extension lower their clock for AVX-512. */
#define IF_WIDE(call) (__builtin_cpu_supports("avx512vbmi2") ? (call) : 0)

#else

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define IF_ABLE(call) 0
#define IF_WIDE(call) 0

#endif

size_t xg_vector_decode_basic(const uint8_t *records, size_t most, uint64_t owner,
                              uint64_t owner_mask, uint64_t *time, xg_event *events) {
  size_t done = IF_WIDE(decode_basic_wide(records, most, owner, owner_mask, time, events));
  return done + IF_ABLE(decode_basic(records + 32 * done, most - done, owner, owner_mask, time,
                                     events + done));
}

size_t xg_vector_decode_fdr(const uint8_t *records, size_t most, uint8_t cpu, uint64_t *time,
                            xg_event *events) {
  size_t done = IF_WIDE(decode_fdr_wide(records, most, cpu, time, events));
  return done + IF_ABLE(decode_fdr(records + 8 * done, most - done, cpu, time, events + done));
}
