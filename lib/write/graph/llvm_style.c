/* Scripts match llvm-xray's DOT line by line, so this is printed and not built with cgraph, which
 * would lay the text out its own way. */
#include "write/graph/llvm_style.h"

#include "support/text/text.h"

#include <inttypes.h>
#include <math.h>

/* ColorBrewer's nine-class OrRd scheme, by Cynthia Brewer. Red leads and blue trails in each. */
static const uint32_t or_rd[] = {0xfff7ec, 0xfee8c8, 0xfdd49e, 0xfdbb84, 0xfc8d59,
                                 0xef6548, 0xd7301f, 0xb30000, 0x7f0000};

typedef struct {
  double degrees, saturation, value;
} hsv;

static hsv to_hsv(uint32_t rgb) {
  double red = (rgb >> 16) / 255.0, green = (rgb >> 8 & 0xff) / 255.0, blue = (rgb & 0xff) / 255.0;
  return (hsv){(green - blue) / (red - blue) * 60, (red - blue) / red, red};
}

static double between(double from, double to, double part) {
  return from + part * (to - from);
}

static unsigned to_byte(double channel) {
  return (unsigned)(255 * channel + 0.5);
}

/* Blends in HSV. A channel often lands exactly between two bytes, so the order of the operations
 * decides its last bit: the hue, for one, must be measured from its lower end. */
static uint32_t scale_colour(double level) {
  size_t last = G_N_ELEMENTS(or_rd) - 1, stop = (size_t)(level * (double)last);
  double part = level * (double)last - (double)stop;
  hsv from = to_hsv(or_rd[stop]), to = to_hsv(or_rd[MIN(stop + 1, last)]);
  double degrees = from.degrees > to.degrees ? between(to.degrees, from.degrees, 1 - part)
                                             : between(from.degrees, to.degrees, part);
  double value = between(from.value, to.value, part);
  double chroma = value * between(from.saturation, to.saturation, part), base = value - chroma;
  double green = chroma * (1 - (1 - degrees / 60));
  return to_byte(chroma + base) << 16 | to_byte(green + base) << 8 | to_byte(base);
}

/* In seconds, and 0 where no call ended. */
static double value_of(const xg_profile *profile, const xg_calls *calls, xg_stat stat) {
  double value;
  if (!xg_calls_value(profile, calls, stat, &value))
    return 0;
  return stat.kind == XG_STAT_COUNT ? value : xg_profile_seconds(profile, value);
}

static void append_value(GString *dot, const xg_profile *profile, const xg_calls *calls,
                         xg_stat stat) {
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  if (calls->untimed && !xg_calls_value(profile, calls, stat, &(double){0}))
    return;
  if (stat.kind == XG_STAT_COUNT)
    g_string_append_printf(dot, "%" PRIu64, calls->count);
  else if (stat.kind != XG_STAT_NONE)
    g_string_append(dot,
                    g_ascii_formatd(digits, sizeof digits, "%e", value_of(profile, calls, stat)));
}

static void end_statement(GString *dot, const xg_profile *profile, const xg_calls *calls,
                          xg_stat colour, double largest) {
  double level = largest > 0 ? sqrt(value_of(profile, calls, colour) / largest) : 0;
  if (colour.kind != XG_STAT_NONE)
    g_string_append_printf(dot, " color=\"#%06" PRIX32 "\"", scale_colour(level));
  g_string_append(dot, "];\n");
}

static void append_edges(GString *dot, const xg_profile *profile, const xg_look *look) {
  double largest = 0;
  for (size_t i = 0; i < profile->edge_count; i++)
    largest = fmax(largest, value_of(profile, &profile->edges[i].calls, look->edge_colour.stat));
  for (size_t i = 0; i < profile->edge_count; i++) {
    const xg_edge *edge = &profile->edges[i];
    if (edge->calls.open && !edge->calls.count)
      continue; /* llvm-xray learns of an edge when a call along it ends */
    g_string_append_printf(dot, "F%" PRIu32 " -> F%" PRIu32 " [label=\"",
                           profile->functions[edge->caller].id,
                           profile->functions[edge->callee].id);
    append_value(dot, profile, &edge->calls, look->edge_label.stat);
    g_string_append_c(dot, '"');
    end_statement(dot, profile, &edge->calls, look->edge_colour.stat, largest);
  }
}

char *xg_llvm_name(const xg_function *function) {
  return function->unnamed && function->address
             ? g_strdup_printf("@(%" PRIx64 ")", function->address)
             : xg_printable(function->name);
}

static void append_vertices(GString *dot, const xg_profile *profile, const xg_look *look) {
  const xg_function *end = profile->functions + profile->function_count;
  bool records = look->vertex_label.stat.kind != XG_STAT_NONE;
  double largest = 0;
  for (const xg_function *function = profile->functions + 1; function < end; function++)
    largest = fmax(largest, value_of(profile, &function->calls, look->vertex_colour.stat));
  for (const xg_function *function = profile->functions + 1; function < end; function++) {
    g_string_append_printf(dot, "F%" PRIu32 " [label=\"%s", function->id, records ? "{" : "");
    char *name = xg_llvm_name(function);
    xg_dot_escape(dot, name, records ? XG_DOT_FIELD : XG_DOT_QUOTED);
    g_free(name);
    g_string_append(dot, records ? "|" : "");
    append_value(dot, profile, &function->calls, look->vertex_label.stat);
    g_string_append(dot, records ? "}\"" : "\"");
    end_statement(dot, profile, &function->calls, look->vertex_colour.stat, largest);
  }
}

xg_error *xg_write_llvm_style(const xg_profile *profile, const xg_look *look, xg_format format,
                              FILE *out) {
  GString *dot = g_string_new("digraph xray {\n");
  if (look->vertex_label.stat.kind != XG_STAT_NONE)
    g_string_append(dot, "node [shape=record];\n");
  append_edges(dot, profile, look);
  append_vertices(dot, profile, look);
  g_string_append(dot, "}\n");
  xg_error *error = xg_graphviz_write(dot->str, format, out);
  g_string_free(dot, TRUE);
  return error;
}
