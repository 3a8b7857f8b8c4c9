#include "record/probes/convention.h"

#include "support/limits.h"

#include <string.h>

enum { WORD = 8, WORDS_IN_REGISTERS = 2, INTEGER_REGISTERS = XG_FROM_STACK, VECTOR_REGISTERS = 8 };

/* Of two that share a word, the later one here counts. */
typedef enum { PADDING, VECTOR, INTEGER } word_class;

typedef struct {
  word_class words[WORDS_IN_REGISTERS];
  uint64_t size, alignment;
  bool on_stack, by_reference, unknown;
  bool has_long_double;
} passing;

static bool takes_own_class(Dwarf_Die *method, Dwarf_Die *record) {
  unsigned count = 0;
  bool fits = false;
  XG_EACH_CHILD(parameter, method) {
    Dwarf_Die type;
    if (dwarf_tag(parameter) != DW_TAG_formal_parameter ||
        dwarf_hasattr(parameter, DW_AT_artificial))
      continue;
    count++;
    fits = xg_type_of(parameter, &type) && dwarf_tag(&type) != DW_TAG_pointer_type &&
           xg_is_pointer(&type) && xg_type_of(&type, &type) && type.addr == record->addr;
  }
  return count == 1 && fits;
}

/* C++ passes the address of an object that takes code to copy or destroy. Only clang says which. */
static bool has_special_members(Dwarf_Die *record) {
  const uint64_t stated = xg_entry_number(record, DW_AT_calling_convention, 0);
  if (stated)
    return stated == DW_CC_pass_by_reference;
  char *own = g_strndup(xg_entry_name(record), strcspn(xg_entry_name(record), "<"));
  bool special = false, copies = false, forbids_copies = false;
  XG_EACH_CHILD(child, record) {
    const char *name = xg_entry_name(child);
    special |= xg_entry_number(child, DW_AT_virtuality, 0) != 0;
    if (dwarf_tag(child) != DW_TAG_subprogram)
      continue;
    const bool is_copy = strcmp(name, own) == 0 && takes_own_class(child, record);
    const bool deleted = dwarf_hasattr(child, DW_AT_deleted);
    special |= (is_copy || *name == '~') && !deleted && !dwarf_hasattr(child, DW_AT_artificial) &&
               xg_entry_number(child, DW_AT_defaulted, 0) != DW_DEFAULTED_in_class;
    copies |= is_copy && !deleted;
    forbids_copies |= is_copy && deleted;
  }
  g_free(own);
  return special || (forbids_copies && !copies);
}

static void mark_words(passing *how, uint64_t offset, uint64_t size, word_class class) {
  for (uint64_t i = offset / WORD; i < WORDS_IN_REGISTERS && i * WORD < offset + size; i++)
    how->words[i] = MAX(how->words[i], class);
}

static void add_scalar(passing *how, Dwarf_Die *type, uint64_t offset) {
  const bool is_complex = xg_entry_number(type, DW_AT_encoding, 0) == DW_ATE_complex_float;
  const bool is_vector = dwarf_hasattr(type, DW_AT_GNU_vector);
  const uint64_t size = xg_type_size(type) ? xg_type_size(type) : WORD;
  const uint64_t alignment =
      dwarf_tag(type) == DW_TAG_ptr_to_member_type ? WORD : MAX(size >> is_complex, 1);
  how->alignment = MAX(how->alignment, alignment);
  how->has_long_double |= xg_is_floating(type) && strstr(xg_entry_name(type), "long double");
  how->on_stack |= offset % alignment != 0;
  if (is_vector || xg_is_floating(type))
    mark_words(how, offset, is_complex ? size : MIN(size, WORD), VECTOR);
  else
    mark_words(how, offset, size, INTEGER);
}

static void add_type(passing *how, Dwarf_Die *type, uint64_t offset, unsigned depth);

static void add_record(passing *how, Dwarf_Die *type, uint64_t offset, unsigned depth) {
  const xg_known_type known = xg_recognise_type(type);
  if (known == XG_GNU_STRING_VIEW || known == XG_LLVM_STRING_VIEW) {
    how->size = MAX(how->size, 2 * WORD);
    mark_words(how, offset, 2 * WORD, INTEGER);
    return;
  }
  how->unknown |= !known && !xg_complete_type(type);
  how->by_reference |= known || has_special_members(type);
  how->size = MAX(how->size, xg_type_size(type));
  how->alignment = MAX(how->alignment, xg_entry_number(type, DW_AT_alignment, 0));
  GArray *members = xg_list_members(type);
  for (guint i = 0; i < members->len && !how->by_reference; i++) {
    xg_type_member *member = &g_array_index(members, xg_type_member, i);
    if (member->bits)
      mark_words(how, offset + member->bit_offset / CHAR_BIT, 1, INTEGER);
    else
      add_type(how, &member->type, offset + member->bit_offset / CHAR_BIT, depth + 1);
  }
  g_array_unref(members);
}

static void add_type(passing *how, Dwarf_Die *type, uint64_t offset, unsigned depth) {
  Dwarf_Die element;
  how->size = MAX(how->size, xg_type_size(type));
  if (depth == XG_MAX_NESTING) {
    how->unknown = true;
  } else if (xg_is_record(type)) {
    add_record(how, type, offset, depth);
  } else if (dwarf_tag(type) != DW_TAG_array_type || dwarf_hasattr(type, DW_AT_GNU_vector)) {
    add_scalar(how, type, offset);
  } else if (xg_type_of(type, &element)) {
    for (uint64_t at = 0; at < MIN(xg_type_size(type), WORDS_IN_REGISTERS * WORD);
         at += MAX(xg_type_size(&element), 1))
      add_type(how, &element, offset + at, depth + 1);
  }
}

static passing classify(Dwarf_Die *type) {
  passing how = {.alignment = WORD};
  add_type(&how, type, 0, 0);
  if (how.by_reference)
    return (passing){.words = {INTEGER}, .size = WORD, .alignment = WORD, .by_reference = true};
  how.on_stack |= how.size > WORDS_IN_REGISTERS * WORD && !dwarf_hasattr(type, DW_AT_GNU_vector);
  return how;
}

xg_convention xg_convention_begin(Dwarf_Die *function) {
  Dwarf_Die type;
  if (!xg_type_of(function, &type) || !xg_is_record(&type))
    return (xg_convention){0};
  const passing how = classify(&type);
  return (xg_convention){.integers = how.on_stack || how.by_reference, .lost = how.unknown};
}

static xg_place_of_value pass(xg_convention *state, passing how) {
  const unsigned integers = (how.words[0] == INTEGER) + (how.words[1] == INTEGER);
  const unsigned vectors = (how.words[0] == VECTOR) + (how.words[1] == VECTOR);
  if (how.on_stack || how.has_long_double || state->integers + integers > INTEGER_REGISTERS ||
      state->vectors + vectors > VECTOR_REGISTERS) {
    const uint64_t start = (state->stack_bytes + how.alignment - 1) / how.alignment * how.alignment;
    state->stack_bytes = start + how.size;
    return xg_place_at(xg_operand_from(XG_FROM_STACK, start));
  }
  xg_place_of_value place = {0};
  for (uint64_t i = 0; i < WORDS_IN_REGISTERS; i++)
    if (how.words[i] == INTEGER)
      xg_add_piece(&place, i * XG_WORD_BITS, XG_WORD_BITS, xg_operand_from(state->integers++, 0));
  state->vectors += vectors;
  return place;
}

xg_place_of_value xg_convention_next(xg_convention *state, Dwarf_Die *type) {
  const passing how = classify(type);
  if ((state->lost |= how.unknown))
    return (xg_place_of_value){0};
  xg_place_of_value place = pass(state, how);
  if (!how.by_reference)
    return place;
  if (!place.in_memory)
    return xg_place_at(place.pieces->word);
  xg_operand_load(&place.address);
  return place;
}

xg_place_of_value xg_integer_argument(unsigned index) {
  const unsigned in_registers = MIN(index, INTEGER_REGISTERS);
  return pass(&(xg_convention){in_registers, 0, (uint64_t)(index - in_registers) * WORD, false},
              (passing){.words = {INTEGER}, .size = WORD, .alignment = WORD});
}
