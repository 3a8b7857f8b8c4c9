/* A user's regular expression. It matches bytes, since names need not be UTF-8. */
#ifndef XG_SUPPORT_TEXT_PATTERN_H
#define XG_SUPPORT_TEXT_PATTERN_H

#include "support/error.h"

/* For one thread at a time. */
typedef struct xg_pattern xg_pattern;

xg_error *xg_pattern_compile(const char *text, xg_pattern **out);
/* Both accept NULL. */
xg_pattern *xg_pattern_ref(xg_pattern *pattern);
void xg_pattern_unref(xg_pattern *pattern);

const char *xg_pattern_text(const xg_pattern *pattern);
/* Whether it matches any part of the name, or is that very name, as libz.so+0x37e0 may be. */
bool xg_pattern_matches(const xg_pattern *pattern, const char *name);

#endif
