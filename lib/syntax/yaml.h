/* The escaper for YAML. */
#ifndef XG_SYNTAX_YAML_H
#define XG_SYNTAX_YAML_H

#include <glib.h>
#include <stdbool.h>

/* Appends `size` bytes as a scalar that is safe inside { }, bare or quoted just as LLVM's tools
 * would write it. Invalid UTF-8 becomes U+FFFD. */
void xg_append_yaml_text(GString *out, const char *text, size_t size);

/* llvm-xray writes "#7" or "@(24620)" for a name that it did not find. */
bool xg_stands_for_no_name(const char *text);

#endif
