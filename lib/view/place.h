/* Places in the source, as people see them: relative to the project's root, and linked. */
#ifndef XG_VIEW_PLACE_H
#define XG_VIEW_PLACE_H

#include "profile/profile.h"

#define XG_NO_LINES "no function has line information; build with -g"

/* Zeroed gives the defaults. */
typedef struct {
  const char *root; /* else it is guessed */
  const char *url;  /* with {file} and {line} */
} xg_source_options;

/* All NULL if the file is unknown. Text is not yet printable. */
typedef struct {
  char *file;
  char *text; /* "src/a.c:12" */
  char *url;  /* NULL without --source-url, and outside the project */
  uint32_t line;
} xg_place;

/* `options` may be NULL. */
xg_place xg_place_of(const xg_source_options *options, const xg_profile *profile,
                     const xg_function *function);
/* Another line of the same file. */
xg_place xg_place_at(const xg_source_options *options, const xg_profile *profile,
                     xg_location location);
/* The link to any line of that file, with {line} left in it; or NULL. Free it with g_free. */
char *xg_line_url(const xg_source_options *options, const xg_profile *profile, const char *file);
/* Notes why --source-url links nothing, if it is given and that is so. */
void xg_note_unlinked(const xg_source_options *options, const xg_profile *profile, xg_notes *notes);
void xg_place_clear(xg_place *place);
/* "src/a.c:12, 31" for the direct calls along an edge, or NULL. Free it with g_free. */
char *xg_sites_text(const xg_source_options *options, const xg_profile *profile,
                    const xg_edge *edge);

#endif
