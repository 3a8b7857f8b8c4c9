#include "record/probes/value.h"

#include "record/probes/convention.h"
#include "support/limits.h"

#include <string.h>

enum { LISTED_NAMES = 40, LAST_POSITION = 32, WORD = 8, INT_BITS = 32 };

/* What the value has come to so far. */
typedef struct {
  const char *text, *next; /* as it was typed, and the first part that has not been followed */
  xg_place_of_value place;
  Dwarf_Die type;
  bool typed;
  unsigned bits;      /* of a bit-field, else 0 */
  unsigned dimension; /* how many of an array's have been indexed */
} cursor;

char *xg_list_names(const GPtrArray *names) {
  GString *text = g_string_new(names->len ? NULL : "none");
  for (guint i = 0; i < MIN(names->len, LISTED_NAMES); i++)
    g_string_append_printf(text, "%s%s",
                           !i                   ? ""
                           : i + 1 < names->len ? ", "
                                                : " and ",
                           (const char *)names->pdata[i]);
  if (names->len > LISTED_NAMES)
    g_string_append_printf(text, " and %u more", names->len - LISTED_NAMES);
  return g_string_free(text, FALSE);
}

static xg_error *fail_at(const cursor *at, const char *problem) {
  return xg_fail_usage("'%.*s' %s", (int)(at->next - at->text), at->text, problem);
}

static xg_error *fail_listing(const cursor *at, const char *problem, const GPtrArray *names) {
  char *list = xg_list_names(names), *text = g_strconcat(problem, list, NULL);
  xg_error *error = fail_at(at, text);
  g_free(text);
  g_free(list);
  return error;
}

#define OPTIMISED_AWAY                                                                             \
  "was optimised away or cannot be found at the entry; choose a value that the function uses"
#define TOO_FAR "goes through more than 6 pointers, which is the limit"

static xg_error *address_of(const cursor *at, xg_operand *address) {
  *address = at->place.address;
  if (!at->place.in_memory)
    return fail_at(at, "is passed in registers, where no text can be read");
  return xg_operand_add(address, (int64_t)at->place.bit_offset / CHAR_BIT) ? NULL
                                                                           : fail_at(at, TOO_FAR);
}

/* Those bits of the object, from `skipped` bits on. */
static xg_error *fetch(const cursor *at, uint64_t skipped, uint64_t bits, xg_operand *value) {
  uint64_t first = at->place.bit_offset + skipped;
  const xg_piece_of_value *piece = at->place.pieces, *end = piece + at->place.piece_count;
  while (piece < end &&
         (first < piece->bit_offset || first + bits > piece->bit_offset + piece->bits))
    piece++;
  if (!at->place.in_memory && piece == end)
    return fail_at(at, OPTIMISED_AWAY);
  *value = at->place.in_memory ? at->place.address : piece->word;
  if (at->place.in_memory &&
      !(xg_operand_add(value, ((int64_t)first - (int64_t)(first % CHAR_BIT)) / CHAR_BIT) &&
        xg_operand_load(value)))
    return fail_at(at, TOO_FAR);
  first = at->place.in_memory ? first % CHAR_BIT : first - piece->bit_offset;
  value->low_bit = (uint8_t)first;
  value->bits = (uint8_t)bits;
  return bits && first + bits <= XG_WORD_BITS ? NULL : fail_at(at, "has more than 64 bits");
}

/* False unless the type is a pointer, plain or smart, to something other than void. */
static bool find_target(Dwarf_Die *type, Dwarf_Die *target) {
  if (xg_is_pointer(type))
    return xg_type_of(type, target);
  if (xg_recognise_type(type) != XG_SMART_POINTER || !xg_complete_type(type))
    return false;
  XG_EACH_CHILD(child, type) {
    if (dwarf_tag(child) == DW_TAG_template_type_parameter)
      return xg_type_of(child, target);
  }
  return false;
}

static bool points(cursor *at) {
  return at->typed && find_target(&at->type, &(Dwarf_Die){0});
}

static xg_error *follow_pointer(cursor *at) {
  xg_operand address;
  Dwarf_Die target;
  if (!at->typed)
    return fail_at(at, "has no type, for want of debug information; build with -g");
  if (!find_target(&at->type, &target))
    return fail_at(at, xg_is_pointer(&at->type) ? "points to void" : "is no pointer");
  xg_error *error = fetch(at, 0, XG_WORD_BITS, &address);
  if (!error)
    at->place = xg_place_at(address);
  at->type = target;
  return error;
}

static xg_error *follow_references(cursor *at) {
  const bool is_reference =
      at->typed && xg_is_pointer(&at->type) && dwarf_tag(&at->type) != DW_TAG_pointer_type;
  return is_reference ? follow_pointer(at) : NULL;
}

static void enter_member(cursor *at, const xg_type_member *member) {
  at->place.bit_offset += member->bit_offset;
  at->type = member->type;
  at->bits = member->bits;
}

/* As in a debugger, a dot follows pointers too. */
static xg_error *take_member(cursor *at, const char *name) {
  xg_error *error = at->typed ? NULL : follow_pointer(at);
  for (int i = 0; !error && i < XG_MOST_LOADS && (points(at) || xg_is_pointer(&at->type)); i++)
    error = follow_pointer(at);
  if (error)
    return error;
  if (!xg_is_record(&at->type))
    return fail_at(at, "has no members");
  if (!xg_complete_type(&at->type))
    return fail_at(at, "is of a type that the debug information only declares");
  GPtrArray *names = g_ptr_array_new();
  xg_type_member member;
  char *problem = g_strdup_printf("has no member '%s'; it has ", name);
  if (xg_find_member(&at->type, name, &member, names))
    enter_member(at, &member);
  else
    error = fail_listing(at, problem, names);
  g_free(problem);
  g_ptr_array_unref(names);
  return error;
}

/* The elements in an array's dimensions from `first` on, or 0 if that is not known. *count gets the
 * number of its dimensions. */
static uint64_t count_elements(Dwarf_Die *array, unsigned first, unsigned *count) {
  uint64_t elements = 1;
  *count = 0;
  XG_EACH_CHILD(child, array) {
    if (dwarf_tag(child) == DW_TAG_subrange_type && (*count)++ >= first)
      elements *= xg_entry_number(child, DW_AT_count,
                                  xg_entry_number(child, DW_AT_upper_bound, UINT64_MAX) + 1);
  }
  return elements;
}

static bool is_array(cursor *at, Dwarf_Die *element) {
  return at->typed && dwarf_tag(&at->type) == DW_TAG_array_type && xg_type_of(&at->type, element);
}

static xg_error *take_element(cursor *at, int64_t index) {
  Dwarf_Die element;
  uint64_t stride = 1;
  xg_error *error = NULL;
  if (is_array(at, &element)) {
    unsigned dimensions;
    stride = count_elements(&at->type, ++at->dimension, &dimensions);
    at->type = at->dimension < dimensions ? at->type : element;
    at->dimension %= MAX(dimensions, 1);
  } else if (!(error = follow_pointer(at))) {
    element = at->type;
  }
  if (!error && index && xg_complete_type(&element))
    stride *= xg_type_size(&element);
  at->place.bit_offset += (uint64_t)index * stride * CHAR_BIT;
  return error;
}

static size_t name_size(const char *text) {
  size_t size = 0;
  while (g_ascii_isalnum(text[size]) || text[size] == '_' || text[size] == '$')
    size++;
  return size;
}

static xg_error *take_step(cursor *at) {
  const char *rest = at->next + (*at->next == '.' ? 1 : g_str_has_prefix(at->next, "->") ? 2 : 0);
  char *end = NULL;
  const int64_t index = *rest == '[' ? g_ascii_strtoll(rest + 1, &end, 10) : 0;
  xg_error *error;
  if (rest == at->next && end > rest + 1 && *end == ']' && index == (int32_t)index) {
    error = take_element(at, index);
    at->next = end + 1;
  } else if (rest > at->next && name_size(rest)) {
    char *name = g_strndup(rest, name_size(rest));
    error = take_member(at, name);
    at->next = rest + strlen(name);
    g_free(name);
  } else {
    return fail_at(at, "can be followed only by ->MEMBER, .MEMBER or [NUMBER]");
  }
  return error ? error : follow_references(at);
}

static void begin_at(cursor *at, const xg_argument_info *argument) {
  at->place = argument->place;
  at->type = argument->type;
  at->typed = true;
}

/* In a method, a name may also be that of a member. */
static xg_error *take_argument(cursor *at, const GArray *list, const char *name,
                               unsigned position) {
  const xg_argument_info *arguments = (const xg_argument_info *)list->data;
  GPtrArray *names = g_ptr_array_new();
  for (guint i = 0; i < list->len; i++) {
    if (strcmp(arguments[i].name, name) == 0)
      position = i + 1;
    g_ptr_array_add(names, (char *)(*arguments[i].name ? arguments[i].name : "one without a name"));
  }
  bool found = position && position <= list->len;
  if (found || (list->len && strcmp(arguments->name, "this") == 0))
    begin_at(at, &arguments[found ? position - 1 : 0]);
  if (!found && at->typed) {
    xg_error *missing = take_member(at, name);
    found = !missing;
    xg_error_free(missing);
  }
  xg_error *error =
      found ? NULL : fail_listing(at, "is not one of its arguments, which are ", names);
  g_ptr_array_unref(names);
  return error;
}

/* *position is that of argN, or else 0. */
static xg_error *take_start(cursor *at, const xg_function_copy *copy, guint64 *position) {
  char *name = g_strndup(at->next, name_size(at->next));
  at->next += strlen(name);
  if (g_str_has_prefix(name, "arg"))
    g_ascii_string_to_unsigned(name + strlen("arg"), 10, 1, LAST_POSITION, position, NULL);
  GArray *arguments = xg_list_arguments(copy);
  xg_error *error = NULL;
  if (!*name)
    error = xg_fail_usage("'%s' does not begin with an argument", at->text);
  else if (arguments)
    error = take_argument(at, arguments, name, (unsigned)*position);
  else if (!*position)
    error = fail_at(
        at, "cannot be found without debug information; build with -g or install the "
            "package's debug symbols, or give an argument's position, as in arg1 or arg2:string");
  else if (copy->is_clone)
    error = fail_at(at, "cannot be found, since the compiler has changed the function's "
                        "arguments; build with -g");
  else
    at->place = xg_integer_argument((unsigned)*position - 1);
  g_clear_pointer(&arguments, g_array_unref);
  g_free(name);
  return error ? error : follow_references(at);
}

static bool points_to_text(Dwarf_Die *type) {
  Dwarf_Die target;
  return dwarf_tag(type) == DW_TAG_pointer_type && xg_type_of(type, &target) &&
         xg_is_character(&target);
}

static xg_error *read_counted_text(const cursor *at, uint64_t text_at, uint64_t length_at,
                                   uint64_t length_bits, xg_probe *probe) {
  probe->form = XG_FORM_COUNTED_TEXT;
  xg_error *error = fetch(at, text_at, XG_WORD_BITS, &probe->value);
  return error ? error : fetch(at, length_at, length_bits, &probe->length);
}

static uint64_t bits_of(Dwarf_Die *type, unsigned of_bit_field) {
  return of_bit_field ? of_bit_field : CHAR_BIT * xg_type_size(type);
}

static bool is_length(xg_type_member *member) {
  return dwarf_tag(&member->type) == DW_TAG_base_type &&
         g_regex_match_simple("(len|length|size|^n)_?$", member->name, G_REGEX_CASELESS, 0);
}

/* A pointer to characters with their number is a text, as LevelDB's Slice and Rust's &str are. */
static xg_error *read_record(cursor *at, xg_probe *probe) {
  xg_complete_type(&at->type);
  GArray *list = xg_list_members(&at->type);
  xg_type_member *members = (xg_type_member *)list->data;
  const guint text = list->len == 2 && points_to_text(&members[1].type);
  xg_error *error;
  if (list->len == 2 && points_to_text(&members[text].type) && is_length(&members[!text])) {
    error = read_counted_text(at, members[text].bit_offset, members[!text].bit_offset,
                              bits_of(&members[!text].type, members[!text].bits), probe);
  } else {
    GPtrArray *names = g_ptr_array_new();
    xg_find_member(&at->type, "?", &(xg_type_member){0}, names);
    error = fail_listing(at, "is neither an integer nor a string; its members are ", names);
    g_ptr_array_unref(names);
  }
  g_array_unref(list);
  return error;
}

static xg_error *read_text(cursor *at, xg_probe *probe) {
  probe->form = XG_FORM_TEXT;
  probe->length = xg_operand_from(XG_FROM_ZERO, UINT64_MAX);
  Dwarf_Die element;
  if (is_array(at, &element)) {
    unsigned dimensions;
    const uint64_t size = count_elements(&at->type, at->dimension, &dimensions);
    probe->length.start = size > 1 ? size : UINT64_MAX; /* else it goes on past its struct */
    return xg_is_character(&element) && at->dimension + 1 == dimensions
               ? address_of(at, &probe->value)
               : fail_at(at, "is an array; choose an element, as with [0]");
  }
  switch (at->typed ? xg_recognise_type(&at->type) : XG_OTHER_TYPE) {
  case XG_GNU_STRING:
  case XG_LLVM_STRING_VIEW:
    return read_counted_text(at, 0, XG_WORD_BITS, XG_WORD_BITS, probe);
  case XG_GNU_STRING_VIEW:
    return read_counted_text(at, XG_WORD_BITS, 0, XG_WORD_BITS, probe);
  case XG_LLVM_STRING:
    probe->form = XG_FORM_LIBCXX_STRING;
    return address_of(at, &probe->value);
  case XG_OTHER_TYPE:
    if (at->typed && xg_is_record(&at->type))
      return read_record(at, probe);
    /* fall through */
  default:
    return fetch(at, 0, XG_WORD_BITS, &probe->value);
  }
}

static bool is_signed(Dwarf_Die *type) {
  Dwarf_Die beneath = *type;
  if (dwarf_tag(type) == DW_TAG_enumeration_type)
    xg_type_of(type, &beneath);
  const uint64_t encoding = xg_entry_number(&beneath, DW_AT_encoding, 0);
  return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

/* A negative one's value may be stored in as few bytes as its type has. */
static GHashTable *list_enumerators(Dwarf_Die *type) {
  GHashTable *names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  const unsigned unused = (unsigned)(XG_WORD_BITS - bits_of(type, 0)) % XG_WORD_BITS;
  XG_EACH_CHILD(child, type) {
    uint64_t value = xg_entry_number(child, DW_AT_const_value, 0) << unused;
    value = is_signed(type) ? (uint64_t)((int64_t)value >> unused) : value >> unused;
    if (dwarf_tag(child) == DW_TAG_enumerator &&
        !g_hash_table_contains(names, GSIZE_TO_POINTER(value)))
      g_hash_table_insert(names, GSIZE_TO_POINTER(value), g_strdup(xg_entry_name(child)));
  }
  return names;
}

static bool holds_address(cursor *at) {
  return xg_is_pointer(&at->type) || xg_recognise_type(&at->type) == XG_SMART_POINTER;
}

static xg_wording wording_for(cursor *at) {
  xg_wording wording = {is_signed(&at->type) ? XG_WORDED_SIGNED : XG_WORDED_UNSIGNED, NULL};
  if (holds_address(at))
    wording.kind = XG_WORDED_HEX;
  else if (dwarf_tag(&at->type) == DW_TAG_enumeration_type)
    wording.enumerators = list_enumerators(&at->type);
  else if (xg_entry_number(&at->type, DW_AT_encoding, 0) == DW_ATE_boolean)
    wording.kind = XG_WORDED_BOOL;
  else if (strcmp(xg_entry_name(&at->type), "char") == 0)
    wording.kind = XG_WORDED_CHARACTER;
  return wording;
}

static xg_error *read_number(cursor *at, xg_value_cast cast, xg_probe *probe, xg_wording *wording) {
  uint64_t bits = at->typed && !holds_address(at) ? bits_of(&at->type, at->bits) : XG_WORD_BITS;
  bits = cast == XG_AS_INT ? MIN(bits, INT_BITS) : bits;
  if (cast == XG_AS_DECLARED && at->typed)
    *wording = wording_for(at);
  else
    wording->kind = cast == XG_AS_HEX        ? XG_WORDED_HEX
                    : cast == XG_AS_DECLARED ? XG_WORDED_BY_LOOK
                                             : XG_WORDED_SIGNED;
  xg_error *error = fetch(at, 0, bits, &probe->value);
  probe->value.is_signed = cast != XG_AS_HEX && (!at->typed || is_signed(&at->type) ||
                                                 (cast == XG_AS_INT && bits == INT_BITS));
  return error;
}

/* A struct with one member, such as an id's own type or std::atomic, stands for that member. */
static void unwrap(cursor *at) {
  bool wraps = at->typed;
  for (int i = 0; wraps && i < XG_MAX_NESTING; i++) {
    if (!xg_is_record(&at->type) || xg_recognise_type(&at->type) || !xg_complete_type(&at->type))
      return;
    GArray *members = xg_list_members(&at->type);
    if ((wraps = members->len == 1))
      enter_member(at, (const xg_type_member *)members->data);
    g_array_unref(members);
  }
}

static bool is_string_object(Dwarf_Die *type) {
  const xg_known_type known = xg_recognise_type(type);
  return known && known != XG_SMART_POINTER;
}

/* An object that is passed by reference joins the ends of a span by its address. */
static bool joins_by_address(cursor *at, const xg_probe_spec *spec) {
  return spec->purpose != XG_FOR_LABEL && spec->cast != XG_AS_STRING && at->typed &&
         at->place.in_memory && at->place.address.base != XG_FROM_STACK &&
         xg_is_record(&at->type) && !xg_recognise_type(&at->type);
}

static xg_error *finish(cursor *at, const xg_probe_spec *spec, bool by_position, xg_probe *probe,
                        xg_wording *wording) {
  if (joins_by_address(at, spec) && by_position) {
    wording->kind = XG_WORDED_HEX;
    return address_of(at, &probe->value);
  }
  Dwarf_Die target;
  xg_error *error = NULL;
  if (spec->cast <= XG_AS_STRING && at->typed && find_target(&at->type, &target) &&
      is_string_object(&target))
    error = follow_pointer(at);
  unwrap(at);
  if (error || (at->typed && xg_is_floating(&at->type)))
    return error ? error
                 : fail_at(at, "is a floating-point number, and not an integer or a string");
  /* One end of a span often has as a void * what the other has as a char *. */
  const bool is_text =
      at->typed && (is_array(at, &target) || (xg_is_record(&at->type) && !holds_address(at)) ||
                    (points_to_text(&at->type) && spec->cast == XG_AS_DECLARED &&
                     !(by_position && spec->purpose != XG_FOR_LABEL)));
  if (!is_text && spec->cast != XG_AS_STRING)
    return read_number(at, spec->cast, probe, wording);
  wording->kind = XG_WORDED_TEXT;
  return read_text(at, probe);
}

xg_error *xg_find_value(const xg_function_copy *copy, const xg_probe_spec *spec, xg_probe *probe,
                        xg_wording *wording) {
  *wording = (xg_wording){XG_WORDED_NOT, NULL};
  probe->form = XG_FORM_NUMBER;
  probe->value = xg_operand_from(XG_FROM_ZERO, 0);
  if (!spec->value)
    return NULL;
  size_t stars = strspn(spec->value, "*");
  cursor at = {.text = spec->value + stars, .next = spec->value + stars};
  guint64 position = 0;
  xg_error *error = take_start(&at, copy, &position);
  const bool by_position = position && !*at.next && !stars;
  while (!error && *at.next)
    error = take_step(&at);
  for (; !error && stars; stars--)
    error = take_element(&at, 0);
  return error ? error : finish(&at, spec, by_position, probe, wording);
}
