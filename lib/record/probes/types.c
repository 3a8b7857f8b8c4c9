#include "record/probes/types.h"

#include "support/limits.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

const char *xg_entry_name(Dwarf_Die *entry) {
  const char *name = dwarf_diename(entry);
  return name ? name : "";
}

uint64_t xg_entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t otherwise) {
  Dwarf_Attribute found;
  Dwarf_Word number;
  return dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), &number) ? otherwise
                                                                                  : number;
}

/* With -fdebug-types-section, a stub refers to the type by its signature. */
bool xg_type_of(Dwarf_Die *entry, Dwarf_Die *type) {
  Dwarf_Attribute attribute;
  if (!dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), type) ||
      dwarf_peel_type(type, type) != 0)
    return false;
  return !dwarf_attr(type, DW_AT_signature, &attribute) || dwarf_formref_die(&attribute, type);
}

bool xg_is_record(Dwarf_Die *type) {
  const int tag = dwarf_tag(type);
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool xg_is_pointer(Dwarf_Die *type) {
  const int tag = dwarf_tag(type);
  return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
         tag == DW_TAG_rvalue_reference_type;
}

uint64_t xg_type_size(Dwarf_Die *type) {
  Dwarf_Word size;
  return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

bool xg_is_character(Dwarf_Die *type) {
  return dwarf_tag(type) == DW_TAG_base_type && dwarf_bytesize(type) == 1 &&
         xg_entry_number(type, DW_AT_encoding, 0) != DW_ATE_boolean;
}

bool xg_is_floating(Dwarf_Die *type) {
  const uint64_t encoding = xg_entry_number(type, DW_AT_encoding, 0);
  return dwarf_tag(type) == DW_TAG_base_type &&
         (encoding == DW_ATE_float || encoding == DW_ATE_complex_float ||
          encoding == DW_ATE_decimal_float);
}

/* The namespaces and classes around it, each followed by "::". Free it with g_free. */
static char *scope_of(Dwarf_Die *type) {
  Dwarf_Die *scopes = NULL;
  GString *text = g_string_new(NULL);
  for (int i = dwarf_getscopes_die(type, &scopes) - 2; i > 0; i--)
    g_string_append_printf(text, "%s::", xg_entry_name(&scopes[i]));
  free(scopes);
  return g_string_free(text, FALSE);
}

/* `scope` is what is left to descend into. */
static bool find_definition(Dwarf_Die *parent, const char *scope, Dwarf_Die *type) {
  XG_EACH_CHILD(child, parent) {
    if (!xg_is_record(child) && dwarf_tag(child) != DW_TAG_namespace)
      continue;
    const char *name = xg_entry_name(child);
    if (!*scope && strcmp(name, xg_entry_name(type)) == 0 && xg_is_record(child) &&
        !dwarf_hasattr(child, DW_AT_declaration)) {
      *type = *child;
      return true;
    }
    if (g_str_has_prefix(scope, name) && g_str_has_prefix(scope + strlen(name), "::") &&
        find_definition(child, scope + strlen(name) + strlen("::"), type))
      return true;
  }
  return false;
}

bool xg_complete_type(Dwarf_Die *type) {
  if (!xg_is_record(type) || !dwarf_hasattr(type, DW_AT_declaration))
    return true;
  Dwarf *dwarf = dwarf_cu_getdwarf(type->cu);
  char *scope = scope_of(type);
  Dwarf_Die root;
  bool found = false;
  for (Dwarf_CU *unit = NULL;
       !found && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL);)
    found = find_definition(&root, scope, type);
  g_free(scope);
  return found;
}

/* DWARF 4 counts a bit-field from the highest bit of the word that holds it. */
static uint64_t bit_offset_of(Dwarf_Die *entry, xg_type_member *member) {
  const uint64_t start = CHAR_BIT * xg_entry_number(entry, DW_AT_data_member_location, 0);
  if (!dwarf_hasattr(entry, DW_AT_bit_offset))
    return xg_entry_number(entry, DW_AT_data_bit_offset, start);
  return start + CHAR_BIT * xg_entry_number(entry, DW_AT_byte_size, xg_type_size(&member->type)) -
         xg_entry_number(entry, DW_AT_bit_offset, 0) - member->bits;
}

GArray *xg_list_members(Dwarf_Die *record) {
  GArray *members = g_array_new(FALSE, FALSE, sizeof(xg_type_member));
  XG_EACH_CHILD(child, record) {
    xg_type_member member = {.name = xg_entry_name(child),
                             .bits = (unsigned)xg_entry_number(child, DW_AT_bit_size, 0)};
    if ((dwarf_tag(child) != DW_TAG_member && dwarf_tag(child) != DW_TAG_inheritance) ||
        dwarf_hasattr(child, DW_AT_declaration) || xg_entry_number(child, DW_AT_virtuality, 0) ||
        !xg_type_of(child, &member.type))
      continue;
    member.bit_offset = bit_offset_of(child, &member);
    g_array_append_val(members, member);
  }
  return members;
}

static bool find_member(Dwarf_Die *record, const char *name, xg_type_member *found,
                        GPtrArray *names, unsigned depth) {
  if (depth == XG_MAX_NESTING || !xg_is_record(record) || !xg_complete_type(record))
    return false;
  GArray *list = xg_list_members(record);
  xg_type_member *members = (xg_type_member *)list->data;
  bool has = false;
  for (guint i = 0; i < list->len && !has; i++) {
    *found = members[i];
    has = strcmp(found->name, name) == 0;
    if (*found->name && !g_str_has_prefix(found->name, "_vptr"))
      g_ptr_array_add(names, (char *)found->name);
  }
  for (guint i = 0; i < list->len && !has; i++)
    if (!*members[i].name && (has = find_member(&members[i].type, name, found, names, depth + 1)))
      found->bit_offset += members[i].bit_offset;
  g_array_unref(list);
  return has;
}

bool xg_find_member(Dwarf_Die *record, const char *name, xg_type_member *found, GPtrArray *names) {
  return find_member(record, name, found, names, 0);
}

xg_known_type xg_recognise_type(Dwarf_Die *type) {
  static const struct {
    const char *scope, *start;
    xg_known_type kind;
  } known[] = {{"std::__cxx11::", "basic_string<char,", XG_GNU_STRING},
               {"std::", "basic_string<char,", XG_OLD_GNU_STRING},
               {"std::", "basic_string_view<char,", XG_GNU_STRING_VIEW},
               {"std::__1::", "basic_string<char,", XG_LLVM_STRING},
               {"std::__1::", "basic_string_view<char,", XG_LLVM_STRING_VIEW},
               {"std::", "shared_ptr<", XG_SMART_POINTER},
               {"std::__1::", "shared_ptr<", XG_SMART_POINTER},
               {"std::", "unique_ptr<", XG_SMART_POINTER},
               {"std::__1::", "unique_ptr<", XG_SMART_POINTER}};
  xg_known_type kind = XG_OTHER_TYPE;
  char *scope = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(known) && !kind && xg_is_record(type); i++) {
    if (!g_str_has_prefix(xg_entry_name(type), known[i].start))
      continue;
    scope = scope ? scope : scope_of(type);
    kind = strcmp(scope, known[i].scope) == 0 ? known[i].kind : XG_OTHER_TYPE;
  }
  g_free(scope);
  /* A deleter that has a state may come first. */
  const bool has_deleter =
      g_str_has_prefix(xg_entry_name(type), "unique_ptr<") && xg_type_size(type) > sizeof(uint64_t);
  return has_deleter ? XG_OTHER_TYPE : kind;
}
