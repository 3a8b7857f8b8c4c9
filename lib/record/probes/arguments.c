/* An argument's location is believed if it names what a caller can have set. Many hold only after
 * the function's prologue, and then the calling convention decides. */
#include "record/probes/arguments.h"

#include "record/probes/convention.h"
#include "support/limits.h"

#include <string.h>

typedef struct {
  const xg_function_copy *copy;
  Dwarf_Die function;
  bool counts_from_call; /* its frame base is the stack pointer before the call */
  bool is_exact;         /* its locations hold from its first instruction */
} entry_point;

static bool from_register(uint64_t number, uint64_t offset, xg_operand *operand) {
  static const uint8_t numbers[] = {[XG_FROM_RDI] = 5, [XG_FROM_RSI] = 4, [XG_FROM_RDX] = 1,
                                    [XG_FROM_RCX] = 2, [XG_FROM_R8] = 8,  [XG_FROM_R9] = 9};
  for (xg_operand_base base = 0; base < G_N_ELEMENTS(numbers); base++) {
    *operand = xg_operand_from(base, offset);
    if (numbers[base] == number)
      return true;
  }
  return false;
}

static bool begin_operand(const entry_point *at, const Dwarf_Op *first, xg_operand *operand) {
  const unsigned atom = first->atom;
  if (atom >= DW_OP_reg0 && atom <= DW_OP_reg31)
    return from_register(atom - DW_OP_reg0, 0, operand);
  if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
    return from_register(atom - DW_OP_breg0, first->number, operand);
  const bool is_literal = atom >= DW_OP_lit0 && atom <= DW_OP_lit31;
  *operand = xg_operand_from(atom == DW_OP_fbreg ? XG_FROM_STACK : XG_FROM_ZERO,
                             is_literal ? atom - DW_OP_lit0 : first->number);
  operand->start += atom == DW_OP_addr ? at->copy->bias : 0;
  if (atom == DW_OP_fbreg)
    return at->counts_from_call && (int64_t)first->number >= 0;
  return is_literal || atom == DW_OP_addr || (atom >= DW_OP_const1u && atom <= DW_OP_consts);
}

/* For the operations up to a piece's end. */
static bool read_operand(const entry_point *at, const Dwarf_Op *op, const Dwarf_Op *end,
                         xg_operand *operand, bool *is_address) {
  if (op == end || !begin_operand(at, op, operand))
    return false;
  *is_address = op->atom < DW_OP_reg0 || op->atom > DW_OP_reg31;
  bool known = true;
  while (++op < end && known) {
    *is_address &= op->atom != DW_OP_stack_value;
    known = op->atom == DW_OP_stack_value ||
            (op->atom == DW_OP_deref && xg_operand_load(operand)) ||
            (op->atom == DW_OP_plus_uconst && xg_operand_add(operand, (int64_t)op->number));
  }
  return known;
}

static xg_place_of_value read_location(const entry_point *at, const Dwarf_Op *ops, size_t count) {
  xg_place_of_value place = {0};
  uint64_t bit_offset = 0;
  for (const Dwarf_Op *first = ops, *end = ops; first < ops + count; first = ++end) {
    while (end < ops + count && end->atom != DW_OP_piece)
      end++;
    const bool is_whole = end == ops + count;
    const uint64_t bits = is_whole ? XG_WORD_BITS : CHAR_BIT * end->number;
    xg_operand operand;
    bool is_address;
    const bool known = read_operand(at, first, end, &operand, &is_address);
    if (known && is_address && is_whole)
      return xg_place_at(operand);
    if (known && (!is_address || xg_operand_load(&operand)))
      xg_add_piece(&place, bit_offset, MIN(bits, XG_WORD_BITS), operand);
    if (is_whole)
      break;
    bit_offset += bits;
  }
  return place;
}

/* gcc gives an argument that changes at once an empty range first. *is_kept is false if the
 * argument is nowhere in all of the function, so that callers need not pass it. */
static xg_place_of_value stated_place(const entry_point *at, Dwarf_Die *parameter, bool *is_kept) {
  xg_place_of_value place = {0};
  Dwarf_Attribute attribute;
  Dwarf_Word constant;
  if (dwarf_formudata(dwarf_attr(parameter, DW_AT_const_value, &attribute), &constant) == 0)
    xg_add_piece(&place, 0, XG_WORD_BITS, xg_operand_from(XG_FROM_ZERO, constant));
  *is_kept = dwarf_attr(parameter, DW_AT_location, &attribute);
  const uint64_t entry = at->copy->address;
  Dwarf_Addr base, start, end;
  Dwarf_Op *ops;
  size_t count;
  for (ptrdiff_t next = 0; *is_kept && (next = dwarf_getlocations(&attribute, next, &base, &start,
                                                                  &end, &ops, &count)) > 0;)
    if (start == entry || (start <= at->copy->body && entry < end))
      return read_location(at, ops, count);
  return place;
}

static Dwarf_Die origin_of(Dwarf_Die entry) {
  Dwarf_Attribute attribute;
  for (int i = 0; i < XG_MAX_NESTING && dwarf_attr(&entry, DW_AT_abstract_origin, &attribute); i++)
    if (!dwarf_formref_die(&attribute, &entry))
      break;
  return entry;
}

static void add_parameters(Dwarf_Die *scope, GArray *parameters) {
  XG_EACH_CHILD(child, scope) {
    if (dwarf_tag(child) == DW_TAG_formal_parameter)
      g_array_append_vals(parameters, child, 1);
    else if (dwarf_tag(child) == DW_TAG_GNU_formal_parameter_pack &&
             dwarf_tag(scope) == DW_TAG_subprogram)
      add_parameters(child, parameters);
  }
}

static GArray *list_parameters(Dwarf_Die function) {
  GArray *parameters = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
  add_parameters(&function, parameters);
  return parameters;
}

static Dwarf_Die *find_instance(const GArray *instances, const Dwarf_Die *declared) {
  for (guint i = 0; i < instances->len; i++)
    if (origin_of(g_array_index(instances, Dwarf_Die, i)).addr == declared->addr)
      return &g_array_index(instances, Dwarf_Die, i);
  return NULL;
}

static bool keeps_convention(entry_point *at) {
  Dwarf_Die unit;
  return !at->copy->is_clone &&
         xg_entry_number(&at->function, DW_AT_calling_convention, DW_CC_normal) == DW_CC_normal &&
         dwarf_srclang(dwarf_diecu(&at->function, &unit, NULL, NULL)) != DW_LANG_Rust;
}

static bool counts_from_call(Dwarf_Die *function) {
  Dwarf_Attribute attribute;
  Dwarf_Op *ops;
  size_t count;
  return dwarf_getlocation(dwarf_attr(function, DW_AT_frame_base, &attribute), &ops, &count) == 0 &&
         count == 1 && ops->atom == DW_OP_call_frame_cfa;
}

/* gcc follows each variable through each instruction, but only where it optimises. */
static bool is_tracked(Dwarf_Die *function) {
  Dwarf_Die unit;
  Dwarf_Attribute attribute;
  const char *producer = dwarf_formstring(
      dwarf_attr(dwarf_diecu(function, &unit, NULL, NULL), DW_AT_producer, &attribute));
  const char *level =
      producer && g_str_has_prefix(producer, "GNU ") ? g_strrstr(producer, " -O") : NULL;
  return level && !g_str_has_prefix(level, " -O0") && !strstr(producer, "-fno-var-tracking");
}

static bool is_somewhere(const xg_place_of_value *place) {
  return place->in_memory || place->piece_count;
}

static bool is_one_register(xg_argument_info *argument) {
  return !xg_is_record(&argument->type) && !argument->place.in_memory &&
         argument->place.pieces->word.base < XG_FROM_STACK;
}

GArray *xg_list_arguments(const xg_function_copy *copy) {
  entry_point at = {.copy = copy};
  if (!xg_binary_function(copy->binary, copy->address, &at.function))
    return NULL;
  at.counts_from_call = counts_from_call(&at.function);
  at.is_exact = is_tracked(&at.function);
  GArray *declared = list_parameters(origin_of(at.function));
  GArray *instances = list_parameters(at.function);
  GArray *arguments = g_array_new(FALSE, FALSE, sizeof(xg_argument_info));
  xg_convention convention = xg_convention_begin(&at.function);
  convention.lost |= !keeps_convention(&at);
  for (guint i = 0; i < declared->len; i++) {
    Dwarf_Die *parameter = &g_array_index(declared, Dwarf_Die, i);
    Dwarf_Die *instance = find_instance(instances, parameter);
    xg_argument_info argument = {.name = xg_entry_name(parameter)};
    /* gcc's constructors declare arguments that only some of their variants have. */
    if ((!instance && i && dwarf_hasattr(parameter, DW_AT_artificial)) ||
        !xg_type_of(parameter, &argument.type))
      continue;
    const xg_place_of_value usual = xg_convention_next(&convention, &argument.type);
    bool is_kept = false;
    if (instance)
      argument.place = stated_place(&at, instance, &is_kept);
    if (is_kept && is_somewhere(&usual) &&
        (!is_somewhere(&argument.place) || (dwarf_hasattr_integrate(&at.function, DW_AT_external) &&
                                            !(at.is_exact && is_one_register(&argument)))))
      argument.place = usual;
    g_array_append_val(arguments, argument);
  }
  g_array_unref(declared);
  g_array_unref(instances);
  /* With only lines, no function has arguments. */
  if (!arguments->len && !dwarf_hasattr_integrate(&at.function, DW_AT_prototyped))
    g_clear_pointer(&arguments, g_array_unref);
  return arguments;
}

/* gcc inlines the part that it split off a function back into that function. */
static unsigned count_inlined(Dwarf_Die *scope, const Dwarf_Die *origin, unsigned depth) {
  unsigned count = 0;
  XG_EACH_CHILD(child, scope) {
    if (origin_of(*child).addr == origin->addr)
      count += dwarf_tag(child) == DW_TAG_inlined_subroutine;
    else if (depth < XG_MAX_NESTING)
      count += count_inlined(child, origin, depth + 1);
  }
  return count;
}

unsigned xg_count_inlined_copies(const xg_function_copy *copy) {
  Dwarf_Die function, unit;
  if (!xg_binary_function(copy->binary, copy->address, &function) ||
      !dwarf_hasattr(&function, DW_AT_abstract_origin) ||
      !dwarf_diecu(&function, &unit, NULL, NULL))
    return 0;
  const Dwarf_Die origin = origin_of(function);
  return count_inlined(&unit, &origin, 0);
}

static int stop_at_inlined(Dwarf_Die *function, void *name) {
  return strcmp(xg_entry_name(function), name) == 0 && dwarf_hasattr(function, DW_AT_inline)
             ? DWARF_CB_ABORT
             : DWARF_CB_OK;
}

bool xg_was_inlined(xg_binary *binary, const char *name) {
  Dwarf *dwarf = xg_binary_dwarf(binary);
  Dwarf_Die root;
  for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL);)
    if (dwarf_getfuncs(&root, stop_at_inlined, (char *)name, 0) > 0)
      return true;
  return false;
}
