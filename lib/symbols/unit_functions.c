#include "symbols/unit_functions.h"

#include "symbols/dwarf_cursor.h"

#include <dwarf.h>
#include <glib.h>

enum { VARIABLE_SIZE = -1, HIGHEST_CODE = 1 << 16 };

/* Fields of fixed size, and then one whose size must be read, unless `form` is 0. */
typedef struct {
  uint32_t fixed_bytes, form;
} step;

/* An abbreviation: the layout that entries with its code have. */
typedef struct {
  guint first_step;
  bool defined, has_children, is_function_with_code;
} layout;

typedef struct {
  GArray *layouts; /* by code */
  GArray *steps;
  uint8_t address_size, offset_size;
} unit_layouts;

static int size_of_form(const unit_layouts *unit, unsigned form) {
  switch (form) {
  case DW_FORM_flag_present:
  case DW_FORM_implicit_const:
    return 0;
  case DW_FORM_flag:
  case DW_FORM_data1:
  case DW_FORM_ref1:
  case DW_FORM_strx1:
  case DW_FORM_addrx1:
    return 1;
  case DW_FORM_data2:
  case DW_FORM_ref2:
  case DW_FORM_strx2:
  case DW_FORM_addrx2:
    return 2;
  case DW_FORM_strx3:
  case DW_FORM_addrx3:
    return 3;
  case DW_FORM_data4:
  case DW_FORM_ref4:
  case DW_FORM_strx4:
  case DW_FORM_addrx4:
    return 4;
  case DW_FORM_data8:
  case DW_FORM_ref8:
  case DW_FORM_ref_sig8:
    return 8;
  case DW_FORM_data16:
    return 16;
  case DW_FORM_addr:
    return unit->address_size;
  case DW_FORM_strp:
  case DW_FORM_line_strp:
  case DW_FORM_sec_offset:
  case DW_FORM_ref_addr:
  case DW_FORM_GNU_ref_alt:
  case DW_FORM_GNU_strp_alt:
    return unit->offset_size;
  default:
    return VARIABLE_SIZE;
  }
}

static void skip_variable(xg_cursor *bytes, unsigned form) {
  switch (form) {
  case DW_FORM_udata:
  case DW_FORM_sdata:
  case DW_FORM_ref_udata:
  case DW_FORM_strx:
  case DW_FORM_addrx:
  case DW_FORM_loclistx:
  case DW_FORM_rnglistx:
  case DW_FORM_GNU_addr_index:
  case DW_FORM_GNU_str_index:
    xg_take_leb128(bytes);
    break;
  case DW_FORM_exprloc:
  case DW_FORM_block:
    xg_take(bytes, xg_take_leb128(bytes));
    break;
  case DW_FORM_block1:
  case DW_FORM_block2:
  case DW_FORM_block4:
    xg_take(bytes, xg_take_fixed(bytes, form == DW_FORM_block1   ? 1
                                        : form == DW_FORM_block2 ? 2
                                                                 : 4));
    break;
  case DW_FORM_string:
    xg_take_string(bytes);
    break;
  default:
    bytes->at = NULL;
  }
}

static layout add_steps(unit_layouts *unit, Dwarf_Abbrev *abbreviation) {
  enum { MOST_FIELDS = 256 };
  layout made = {unit->steps->len, true, dwarf_abbrevhaschildren(abbreviation), false};
  step next = {0};
  unsigned name, form;
  for (size_t i = 0; i < MOST_FIELDS && !dwarf_getabbrevattr(abbreviation, i, &name, &form, NULL);
       i++) {
    made.is_function_with_code |= name == DW_AT_low_pc || name == DW_AT_ranges;
    int size = size_of_form(unit, form);
    if (size == VARIABLE_SIZE) {
      next.form = form;
      g_array_append_val(unit->steps, next);
    }
    next = (step){.fixed_bytes = size == VARIABLE_SIZE ? 0 : next.fixed_bytes + (uint32_t)size};
  }
  g_array_append_val(unit->steps, next);
  made.is_function_with_code &= dwarf_getabbrevtag(abbreviation) == DW_TAG_subprogram;
  return made;
}

static void read_layouts(Dwarf_Die *root, unit_layouts *unit) {
  size_t length = 0;
  for (Dwarf_Off offset = 0;; offset += length) {
    Dwarf_Abbrev *abbreviation = dwarf_getabbrev(root, offset, &length);
    if (!abbreviation || abbreviation == DWARF_END_ABBREV)
      return;
    unsigned code = dwarf_getabbrevcode(abbreviation);
    if (code > HIGHEST_CODE)
      return;
    g_array_set_size(unit->layouts, MAX(unit->layouts->len, code + 1));
    g_array_index(unit->layouts, layout, code) = add_steps(unit, abbreviation);
  }
}

static void skip_fields(xg_cursor *bytes, const step *next) {
  for (; xg_take(bytes, next->fixed_bytes) && next->form; next++)
    skip_variable(bytes, next->form);
}

static void walk(Dwarf_Die *root, const unit_layouts *unit, xg_function_entry_visitor *visit,
                 void *context) {
  xg_cursor bytes = xg_cursor_open(root, ".debug_info");
  if (!bytes.at)
    bytes = xg_cursor_open(root, ".debug_info.dwo");
  const uint8_t *section = bytes.at;
  xg_take(&bytes, dwarf_dieoffset(root));
  size_t depth = 0;
  do {
    const uint8_t *start = bytes.at;
    uint64_t code = xg_take_leb128(&bytes);
    if (!code) { /* the end of a list of children */
      depth -= depth > 0;
      continue;
    }
    if (code >= unit->layouts->len || !g_array_index(unit->layouts, layout, code).defined)
      return;
    const layout *entry = &g_array_index(unit->layouts, layout, code);
    skip_fields(&bytes, &g_array_index(unit->steps, step, entry->first_step));
    depth += entry->has_children;
    Dwarf_Die function;
    if (entry->is_function_with_code && bytes.at &&
        dwarf_offdie(dwarf_cu_getdwarf(root->cu), (Dwarf_Off)(start - section), &function))
      visit(context, &function);
  } while (depth && bytes.at);
}

void xg_visit_unit_functions(Dwarf_Die *unit, xg_function_entry_visitor *visit, void *context) {
  unit_layouts layouts = {.layouts = g_array_new(FALSE, TRUE, sizeof(layout)),
                          .steps = g_array_new(FALSE, FALSE, sizeof(step))};
  if (!dwarf_cu_info(unit->cu, NULL, NULL, NULL, NULL, NULL, &layouts.address_size,
                     &layouts.offset_size)) {
    read_layouts(unit, &layouts);
    walk(unit, &layouts, visit, context);
  }
  g_array_unref(layouts.steps);
  g_array_unref(layouts.layouts);
}
