/* Questions about the types in debug information. */
#ifndef XG_RECORD_PROBES_TYPES_H
#define XG_RECORD_PROBES_TYPES_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

#define XG_EACH_CHILD(child, parent)                                                               \
  for (Dwarf_Die child##_entry,                                                                    \
       *(child) = dwarf_child(parent, &child##_entry) ? NULL : &child##_entry;                     \
       (child); (child) = dwarf_siblingof(child, child) ? NULL : (child))

/* These look at the entry's origin and declaration too. The first gives "" for no name. */
const char *xg_entry_name(Dwarf_Die *entry);
uint64_t xg_entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t otherwise);
/* Without typedefs and qualifiers. False for void. */
bool xg_type_of(Dwarf_Die *entry, Dwarf_Die *type);

/* 0 if it is not known. */
uint64_t xg_type_size(Dwarf_Die *type);
bool xg_is_record(Dwarf_Die *type);  /* a struct, class or union */
bool xg_is_pointer(Dwarf_Die *type); /* or a reference */
bool xg_is_character(Dwarf_Die *type);
bool xg_is_floating(Dwarf_Die *type);
/* Looks in the other units for a record that this one only declares. False if none defines it. */
bool xg_complete_type(Dwarf_Die *type);

typedef struct {
  const char *name; /* "" for a base class or an unnamed member */
  Dwarf_Die type;
  uint64_t bit_offset;
  unsigned bits; /* of a bit-field, else 0 */
} xg_type_member;

/* An array of a record's own members and bases, but for static and virtual ones. */
GArray *xg_list_members(Dwarf_Die *record);
/* Also in its bases and unnamed members. Adds each name that it passes to `names`. */
bool xg_find_member(Dwarf_Die *record, const char *name, xg_type_member *found, GPtrArray *names);

/* The standard library's types go by their names, since programs often only declare them. */
typedef enum {
  XG_OTHER_TYPE,
  XG_GNU_STRING,
  XG_OLD_GNU_STRING,
  XG_GNU_STRING_VIEW,
  XG_LLVM_STRING,
  XG_LLVM_STRING_VIEW,
  XG_SMART_POINTER, /* it begins with a pointer to its first template argument */
} xg_known_type;
xg_known_type xg_recognise_type(Dwarf_Die *type);

#endif
