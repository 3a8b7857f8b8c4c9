#include "record/sites/plan/unwind_entries.h"

#include "support/containers/array.h"
#include "support/containers/index.h"
#include "symbols/binary/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

enum { RSP = 7, RETURN_ADDRESS = 16, NO_REGISTER = 255, FORMAT_BITS = 0x0F, BASE_BITS = 0x70 };

/* Each reader takes from the front of `from`, and gives 0 past its end. */

static uint64_t read_fixed(xg_x86_code *from, size_t size) {
  uint64_t value = 0;
  if (from->size >= size)
    memcpy(&value, from->bytes, size);
  *from = xg_x86_skip(*from, size);
  return value;
}

static uint64_t read_leb128(xg_x86_code *from, bool is_signed) {
  uint64_t value = 0, byte;
  unsigned shift = 0;
  do {
    byte = read_fixed(from, 1);
    value |= shift < 64 ? (byte & 0x7F) << shift : 0;
    shift += 7;
  } while (byte & 0x80);
  return is_signed && (byte & 0x40) && shift < 64 ? value | UINT64_MAX << shift : value;
}

static uint64_t read_number(xg_x86_code *from, uint8_t encoding) {
  switch (encoding & FORMAT_BITS) {
  case DW_EH_PE_uleb128:
  case DW_EH_PE_sleb128:
    return read_leb128(from, encoding & DW_EH_PE_signed);
  case DW_EH_PE_udata2:
    return read_fixed(from, 2);
  case DW_EH_PE_sdata2:
    return (uint64_t)(int16_t)read_fixed(from, 2);
  case DW_EH_PE_udata4:
    return read_fixed(from, 4);
  case DW_EH_PE_sdata4:
    return (uint64_t)(int32_t)read_fixed(from, 4);
  default:
    return read_fixed(from, 8);
  }
}

static uint64_t read_pointer(xg_x86_code *from, uint8_t encoding) {
  const uint64_t here = from->address;
  const uint64_t value = encoding == DW_EH_PE_omit ? 0 : read_number(from, encoding);
  return value && (encoding & BASE_BITS) == DW_EH_PE_pcrel ? value + here : value;
}

typedef struct {
  uint8_t address_encoding, data_encoding;
  bool has_augmentation;
  xg_unwind_entry shared;
} common_entry;

static common_entry read_common(const Dwarf_CIE *cie) {
  common_entry common = {
      .address_encoding = DW_EH_PE_absptr,
      .data_encoding = DW_EH_PE_omit,
      .has_augmentation = *cie->augmentation == 'z',
      .shared = {.data_alignment = (int8_t)cie->data_alignment_factor,
                 .common = {cie->initial_instructions,
                            (size_t)(cie->initial_instructions_end - cie->initial_instructions),
                            0}}};
  xg_x86_code data = {cie->augmentation_data, cie->augmentation_data_size, 0};
  for (const char *letter = cie->augmentation; common.has_augmentation && *++letter;) {
    if (*letter == 'R')
      common.address_encoding = (uint8_t)read_fixed(&data, 1);
    else if (*letter == 'L')
      common.data_encoding = (uint8_t)read_fixed(&data, 1);
    else if (*letter == 'P')
      read_pointer(&data, (uint8_t)read_fixed(&data, 1));
    common.shared.is_signal_frame |= *letter == 'S';
  }
  return common;
}

static void add_entry(GArray *entries, const common_entry *common, xg_x86_code bytes) {
  xg_unwind_entry entry = common->shared;
  const uint64_t start = read_pointer(&bytes, common->address_encoding);
  const uint64_t size = read_number(&bytes, common->address_encoding);
  const uint64_t extra = common->has_augmentation ? read_leb128(&bytes, false) : 0;
  entry.own = xg_x86_skip(bytes, extra);
  entry.call_sites = extra ? (uint32_t)read_pointer(&bytes, common->data_encoding) : 0;
  entry.start = (uint32_t)start;
  entry.end = (uint32_t)(start + size);
  entry.order = entries->len;
  g_array_append_vals(entries, &entry, start && start < INT32_MAX && size < INT32_MAX);
}

static int compare_starts(const void *a, const void *b) {
  return XG_COMPARE(((const xg_unwind_entry *)a)->start, ((const xg_unwind_entry *)b)->start);
}

GArray *xg_read_unwind_entries(Elf *elf) {
  GArray *entries = g_array_new(FALSE, FALSE, sizeof(xg_unwind_entry));
  GElf_Shdr header;
  Elf_Data *data = elf_rawdata(xg_elf_section_named(elf, ".eh_frame", &header), NULL);
  const unsigned char *ident = (const unsigned char *)elf_getident(elf, NULL);
  xg_keyed commons = {0};
  Dwarf_CFI_Entry found;
  for (Dwarf_Off at = 0, next;
       data && data->d_buf && ident && dwarf_next_cfi(ident, data, true, at, &next, &found) == 0;
       at = next) {
    if (dwarf_cfi_cie_p(&found)) {
      common_entry *common = xg_keyed_row(&commons, at, sizeof *common);
      if (common)
        *common = read_common(&found.cie);
      continue;
    }
    const uint32_t number = xg_index_find(&commons.numbers, found.fde.CIE_pointer);
    const uint64_t offset = (uint64_t)(found.fde.start - (const uint8_t *)data->d_buf);
    if (number && commons.rows)
      add_entry(entries, (const common_entry *)commons.rows + number - 1,
                (xg_x86_code){found.fde.start, (size_t)(found.fde.end - found.fde.start),
                              header.sh_addr + offset});
  }
  xg_keyed_clear(&commons);
  g_array_sort(entries, compare_starts);
  return entries;
}

/* For the instructions that do not concern the frame's address: u and s are numbers, and b a block.
 */
static const char *operands_of(uint8_t code) {
  static const char *const operands[] = {
      [DW_CFA_nop] = "",
      [DW_CFA_offset_extended] = "uu",
      [DW_CFA_restore_extended] = "u",
      [DW_CFA_same_value] = "u",
      [DW_CFA_register] = "uu",
      [DW_CFA_expression] = "ub",
      [DW_CFA_offset_extended_sf] = "us",
      [DW_CFA_val_offset] = "uu",
      [DW_CFA_val_offset_sf] = "us",
      [DW_CFA_val_expression] = "ub",
      [DW_CFA_GNU_args_size] = "u",
      [DW_CFA_GNU_negative_offset_extended] = "uu",
  };
  return code >= DW_CFA_restore          ? ""
         : code >= DW_CFA_offset         ? "u"
         : code < G_N_ELEMENTS(operands) ? operands[code]
                                         : NULL;
}

/* After one that is not known, neither is the frame. */
static void skip_operands(xg_frame_walk *walk, const char *operands) {
  if (!operands) {
    walk->program.size = 0;
    walk->now.base = NO_REGISTER;
  }
  for (; operands && *operands; operands++) {
    const uint64_t number = read_leb128(&walk->program, false);
    walk->program = xg_x86_skip(walk->program, *operands == 'b' ? number : 0);
  }
}

static void step(xg_frame_walk *walk) {
  xg_x86_code *from = &walk->program;
  const uint8_t code = (uint8_t)read_fixed(from, 1);
  const bool is_factored = code == DW_CFA_def_cfa_sf || code == DW_CFA_def_cfa_offset_sf;
  if (code == DW_CFA_def_cfa || code == DW_CFA_def_cfa_sf || code == DW_CFA_def_cfa_register)
    walk->now.base = read_leb128(from, false);
  if (code == DW_CFA_def_cfa || code == DW_CFA_def_cfa_offset || is_factored)
    walk->now.offset = (int64_t)(read_leb128(from, is_factored) *
                                 (uint64_t)(is_factored ? walk->data_alignment : 1));
  else if (code >= DW_CFA_advance_loc && code < DW_CFA_offset)
    walk->location += code - DW_CFA_advance_loc;
  else if (code >= DW_CFA_advance_loc1 && code <= DW_CFA_advance_loc4)
    walk->location += read_fixed(from, (size_t)1 << (code - DW_CFA_advance_loc1));
  else if (code == DW_CFA_remember_state)
    walk->remembered[walk->depth++ % XG_REMEMBERED_FRAMES] = walk->now;
  else if (code == DW_CFA_restore_state)
    walk->now = walk->remembered[--walk->depth % XG_REMEMBERED_FRAMES];
  else if (code == DW_CFA_undefined)
    walk->is_outermost |= read_leb128(from, false) == RETURN_ADDRESS;
  else if (code != DW_CFA_def_cfa_register)
    skip_operands(walk, code == DW_CFA_def_cfa_expression ? "b" : operands_of(code));
  if (code == DW_CFA_def_cfa_expression)
    walk->now.base = NO_REGISTER;
}

xg_frame_walk xg_frame_walk_begin(const xg_unwind_entry *entry) {
  xg_frame_walk walk = {
      .program = entry->common, .location = entry->start, .data_alignment = entry->data_alignment};
  while (walk.program.size)
    step(&walk);
  walk.program = entry->own;
  return walk;
}

bool xg_frame_is_bare(xg_frame_walk *walk, uint64_t address) {
  while (walk->program.size && walk->location <= address)
    step(walk);
  return walk->now.base == RSP && walk->now.offset == sizeof(uint64_t);
}

/* The table of a function with several sections runs on into that of the next. */
void xg_visit_landing_pads(const xg_unwind_entry *entry, xg_x86_code data, xg_pad_visitor *visit,
                           void *context) {
  const uint8_t base_encoding = (uint8_t)read_fixed(&data, 1);
  const uint64_t base =
      base_encoding == DW_EH_PE_omit ? entry->start : read_pointer(&data, base_encoding);
  if (read_fixed(&data, 1) != DW_EH_PE_omit)
    read_leb128(&data, false);
  const uint8_t encoding = (uint8_t)read_fixed(&data, 1);
  const uint64_t size = read_leb128(&data, false);
  data.size = MIN(data.size, size);
  for (uint64_t covered = 0; data.size;) {
    const uint64_t start = read_number(&data, encoding), length = read_number(&data, encoding),
                   pad = read_number(&data, encoding);
    read_leb128(&data, false);
    if (start < covered || start + length > entry->end - entry->start)
      return;
    covered = start;
    if (pad)
      visit(context, entry->start + start, entry->start + start + length, base + pad);
  }
}
