/* Text that came from users: making it safe to show, and guessing what they meant. */
#ifndef XG_SUPPORT_TEXT_TEXT_H
#define XG_SUPPORT_TEXT_TEXT_H

#include "support/error.h"

/* One line of valid UTF-8 that cannot steer a terminal: invalid bytes become U+FFFD, and control
 * characters are spelled out, as in \x1b. Free it with g_free. */
char *xg_printable(const char *text);

/* The columns that printable text takes on a terminal. */
size_t xg_text_width(const char *printable);

/* As xg_printable, in at most `width` columns, with an ellipsis for what its middle lost. */
char *xg_text_shorten(const char *text, size_t width);

/* "; did you mean 'a' or 'b'?" for the candidates nearest to `word`, or "" if none is near. */
char *xg_did_you_mean(const char *word, const char *const *candidates, size_t count);

#endif
