/* Warnings and hints for the user. The library collects them and the tool prints them. */
#ifndef XG_SUPPORT_NOTES_H
#define XG_SUPPORT_NOTES_H

#include <glib.h>

/* An array of owned strings. Release it with g_ptr_array_unref. */
typedef GPtrArray xg_notes;

xg_notes *xg_notes_create(void);
/* Adds one line, unless the same line is there already. */
G_GNUC_PRINTF(2, 3) void xg_note(xg_notes *notes, const char *format, ...);
void xg_notes_append(xg_notes *notes, const xg_notes *more);
/* A new list, in which what many inputs have in common stands once. */
xg_notes *xg_notes_joined(const xg_notes *notes);

#endif
