/* Not GRegex, which allocates for each match, and takes the byte 0x85 of an Å for a line's end. */
#include "support/text/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

struct xg_pattern {
  char *text;
  pcre2_code *code;
  pcre2_match_data *scratch;
};

xg_error *xg_pattern_compile(const char *text, xg_pattern **out) {
  int fault;
  PCRE2_SIZE place;
  pcre2_code *code =
      pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, PCRE2_UCP, &fault, &place, NULL);
  if (!code) {
    PCRE2_UCHAR why[256];
    pcre2_get_error_message(fault, why, sizeof why);
    return xg_fail_usage("'%s' is no regular expression: %s, after %zu bytes", text, why, place);
  }
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
  xg_pattern *pattern = g_rc_box_new(xg_pattern);
  *pattern = (xg_pattern){g_strdup(text), code, pcre2_match_data_create(1, NULL)};
  if (!pattern->scratch) {
    xg_pattern_unref(pattern);
    return xg_fail_memory();
  }
  *out = pattern;
  return NULL;
}

xg_pattern *xg_pattern_ref(xg_pattern *pattern) {
  return pattern ? g_rc_box_acquire(pattern) : NULL;
}

static void clear(void *item) {
  xg_pattern *pattern = item;
  pcre2_match_data_free(pattern->scratch);
  pcre2_code_free(pattern->code);
  g_free(pattern->text);
}

void xg_pattern_unref(xg_pattern *pattern) {
  if (pattern)
    g_rc_box_release_full(pattern, clear);
}

const char *xg_pattern_text(const xg_pattern *pattern) {
  return pattern->text;
}

static int match(const xg_pattern *pattern, const char *name, uint32_t options) {
  return pcre2_match(pattern->code, (PCRE2_SPTR)name, strlen(name), 0, options, pattern->scratch,
                     NULL);
}

/* Compiled code has a stack of 32 KiB, which a template's name can outgrow. */
bool xg_pattern_matches(const xg_pattern *pattern, const char *name) {
  if (strcmp(pattern->text, name) == 0)
    return true;
  const int result = match(pattern, name, 0);
  return (result == PCRE2_ERROR_JIT_STACKLIMIT ? match(pattern, name, PCRE2_NO_JIT) : result) >= 0;
}
