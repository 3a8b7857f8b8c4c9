/* The files of data/ and lib/write/report/, compiled in so that nothing depends on where we are
 * installed. */
#ifndef XG_SUPPORT_EMBEDDED_H
#define XG_SUPPORT_EMBEDDED_H

/* The text of the file with this base name, or NULL. cmake/Embed.cmake writes the definition. */
const char *xg_embedded_file(const char *name);

#endif
