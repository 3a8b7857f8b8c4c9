/* XRay's profiling mode, which keeps a count and a sum for each call path and nothing of single
 * calls. It stores no tick rate. */
#include "profile/stacks.h"
#include "read/reader.h"
#include "support/bytes.h"

#include <inttypes.h>

enum { HEADER_BYTES = 32, BLOCK_HEADER_BYTES = 16, TOTALS_BYTES = 16, VERSION = 0x20180424 };

typedef struct {
  const uint8_t *bytes;
  bool big_endian;
  xg_profile *profile;
  xg_index functions;
  xg_stack_tree tree;
} profiling_file;

static xg_error *function_of(profiling_file *file, uint32_t id, uint32_t *function) {
  *function = xg_index_find(&file->functions, id);
  if (*function)
    return NULL;
  xg_error *error = xg_profile_add_function(file->profile, id, NULL, function);
  return error || xg_index_add(&file->functions, id, *function) ? error : xg_fail_memory();
}

/* The ids from `first` up to `end` go from the callee to the root. The totals follow their 0. */
static xg_error *add_path(profiling_file *file, size_t first, size_t end) {
  uint32_t index = XG_ROOT, function;
  for (size_t at = end; at > first; at -= sizeof(uint32_t)) {
    xg_error *error = function_of(
        file, xg_load32(file->bytes + at - sizeof(uint32_t), file->big_endian), &function);
    if (!error)
      error = xg_stack_tree_child(&file->tree, index, function, 0, &index);
    if (error)
      return error;
  }
  const uint8_t *totals = file->bytes + end + sizeof(uint32_t);
  xg_stack *stack = &file->tree.stacks[index];
  bool fits =
      g_uint64_checked_add(&stack->count, stack->count, xg_load64(totals, file->big_endian)) &&
      g_uint64_checked_add(&stack->sum, stack->sum, xg_load64(totals + 8, file->big_endian));
  return fits ? NULL : xg_fail_overflow();
}

static xg_error *read_block(profiling_file *file, size_t at, size_t end) {
  xg_error *error = NULL;
  while (at < end && !error) {
    size_t zero = at;
    while (zero + sizeof(uint32_t) <= end && xg_load32(file->bytes + zero, false))
      zero += sizeof(uint32_t);
    if (zero == at || zero + sizeof(uint32_t) + TOTALS_BYTES > end)
      return xg_fail("byte %zu: a call path is empty or runs past its block, so it is damaged", at);
    error = add_path(file, at, zero);
    at = zero + sizeof(uint32_t) + TOTALS_BYTES;
  }
  return error;
}

static xg_error *read_blocks(profiling_file *file, size_t size) {
  if (size < HEADER_BYTES)
    return xg_fail("the profile is cut short inside its header");
  uint64_t version = xg_load64(file->bytes + 8, file->big_endian);
  if (version != VERSION)
    return xg_fail("XRay profile of unknown version %" PRIx64 "; try a newer xgraph", version);
  xg_error *error = NULL;
  for (size_t at = HEADER_BYTES, block; at < size && !error; at += block) {
    block = size - at < BLOCK_HEADER_BYTES ? 0 : xg_load32(file->bytes + at, file->big_endian);
    if (block < BLOCK_HEADER_BYTES || block > size - at)
      return xg_fail("byte %zu: the profile is cut short or damaged inside a block", at);
    error = read_block(file, at + BLOCK_HEADER_BYTES, at + block);
    file->profile->threads++;
  }
  return error;
}

static bool claims(const xg_input *input) {
  return g_str_has_prefix(input->head, "forpyarx") || g_str_has_prefix(input->head, "xrayprof");
}

static xg_error *read_profile(xg_input *input, const xg_read_options *options,
                              xg_profile *profile) {
  (void)options;
  char *bytes = NULL;
  size_t size = 0;
  xg_error *error = xg_input_read_all(input, &bytes, &size);
  if (error)
    return error;
  profiling_file file = {
      .bytes = (uint8_t *)bytes, .big_endian = *bytes == 'x', .profile = profile};
  error = read_blocks(&file, size);
  xg_stack_tree_hand_over(&file.tree, profile);
  xg_index_clear(&file.functions);
  g_free(bytes);
  if (error)
    return error;
  profile->stats = XG_HAS(XG_STAT_COUNT) | XG_HAS(XG_STAT_MEAN) | XG_HAS(XG_STAT_SUM) |
                   XG_HAS(XG_STAT_SELF) | XG_HAS(XG_STAT_TOTAL);
  for (size_t i = 1; i < profile->stack_count; i++)
    profile->stacks[i].open = profile->stacks[i].count == 0;
  xg_stacks_find_self(profile); /* the ticks include callees, although LLVM calls them local time */
  return xg_stacks_derive_graph(profile);
}

const xg_reader xg_profiling_reader = {
    .name = "xray-profiling", .claims = claims, .read_profile = read_profile, .xray_ids = true};
