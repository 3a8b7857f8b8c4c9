/* The kinds of file that can be written, from formats.def. */
#ifndef XG_WRITE_FORMAT_H
#define XG_WRITE_FORMAT_H

typedef enum {
#define FORMAT(id, names, suffixes, binary) XG_AS_##id,
#include "write/formats.def"
#undef FORMAT
} xg_format;

#endif
