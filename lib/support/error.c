#include "support/error.h"

#include <errno.h>

struct xgraph_error {
  char *message;
  bool usage;
};

/* Static, since there may be no memory left to describe the lack of it. */
static xg_error out_of_memory = {"out of memory", false};

static xg_error *make_error(char *message, bool usage) {
  xg_error *error = g_new(xg_error, 1);
  *error = (xg_error){message, usage};
  return error;
}

#define FORMAT_ARGUMENTS(text, format)                                                             \
  do {                                                                                             \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    (text) = g_strdup_vprintf(format, arguments);                                                  \
    va_end(arguments);                                                                             \
  } while (0)

xg_error *xg_fail(const char *format, ...) {
  char *message;
  FORMAT_ARGUMENTS(message, format);
  return make_error(message, false);
}

xg_error *xg_fail_usage(const char *format, ...) {
  char *message;
  FORMAT_ARGUMENTS(message, format);
  return make_error(message, true);
}

xg_error *xg_fail_errno(const char *format, ...) {
  const char *cause = g_strerror(errno);
  char *action;
  FORMAT_ARGUMENTS(action, format);
  xg_error *error = xg_fail("%s: %s", action, cause);
  g_free(action);
  return error;
}

xg_error *xg_fail_memory(void) {
  return &out_of_memory;
}

xg_error *xg_fail_overflow(void) {
  return xg_fail("its values add up to more than 64 bits hold, so it is probably damaged");
}

xg_error *xg_fail_glib(GError *cause) {
  xg_error *error = xg_fail("%s", cause->message);
  g_error_free(cause);
  return error;
}

xg_error *xg_error_wrap(xg_error *error, const char *format, ...) {
  if (!error || error == &out_of_memory)
    return error;
  char *context;
  FORMAT_ARGUMENTS(context, format);
  char *message = g_strconcat(context, ": ", error->message, NULL);
  g_free(context);
  g_free(error->message);
  error->message = message;
  return error;
}

const char *xg_error_message(const xg_error *error) {
  return error->message;
}

bool xg_error_is_usage(const xg_error *error) {
  return error->usage;
}

void xg_error_free(xg_error *error) {
  if (!error || error == &out_of_memory)
    return;
  g_free(error->message);
  g_free(error);
}
