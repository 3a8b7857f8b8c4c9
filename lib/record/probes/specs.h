/* What --label and --span ask for, before anything is known of the program. */
#ifndef XG_RECORD_PROBES_SPECS_H
#define XG_RECORD_PROBES_SPECS_H

#include "runtime/probes.h"
#include "support/error.h"

typedef enum { XG_AS_DECLARED, XG_AS_STRING, XG_AS_INT, XG_AS_LONG, XG_AS_HEX } xg_value_cast;

/* [MODULE!]FUNCTION[:VALUE[:CAST]] */
typedef struct {
  char *option; /* as it was typed, for messages */
  char *module; /* or NULL */
  char *function;
  char *value; /* NULL for an end of a span that goes by order */
  xg_value_cast cast;
  xg_probe_purpose purpose;
  uint32_t span; /* its index */
  bool was_placed;
} xg_probe_spec;

/* Reference-counted. */
typedef struct {
  GArray *all;      /* of xg_probe_spec: labels, then the spans' starts, then their ends */
  GPtrArray *spans; /* their names */
  char *label_lines, *span_lines; /* the options' values, to be parsed again by another process */
} xg_probe_specs;

/* Each text has one option's value on a line. Leaves *out NULL if both are empty. */
xg_error *xg_probe_specs_parse(const char *label_lines, const char *span_lines,
                               xg_probe_specs **out);
/* These two accept NULL. */
xg_probe_specs *xg_probe_specs_ref(xg_probe_specs *specs);
void xg_probe_specs_unref(xg_probe_specs *specs);

static inline xg_probe_spec *xg_spec_at(const xg_probe_specs *specs, guint index) {
  return specs && index < specs->all->len ? &g_array_index(specs->all, xg_probe_spec, index) : NULL;
}

#define XG_EACH_SPEC(each, specs)                                                                  \
  for (xg_probe_spec * (each) = xg_spec_at(specs, 0); (each);                                      \
       (each) = xg_spec_at(specs, (guint)((each)-xg_spec_at(specs, 0)) + 1))

#endif
