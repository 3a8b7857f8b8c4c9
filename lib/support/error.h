/* Every function that can fail returns an xg_error, or NULL when it worked. */
#ifndef XG_SUPPORT_ERROR_H
#define XG_SUPPORT_ERROR_H

#include <glib.h>
#include <stdbool.h>

typedef struct xgraph_error xg_error;

/* Bad input. The message gives the place, the cause and what to do; callers add the file. */
G_GNUC_PRINTF(1, 2) __attribute__((returns_nonnull)) xg_error *xg_fail(const char *format, ...);
/* The caller asked for something that makes no sense. */
G_GNUC_PRINTF(1, 2)
__attribute__((returns_nonnull)) xg_error *xg_fail_usage(const char *format, ...);
/* Appends the text of the current errno. */
G_GNUC_PRINTF(1, 2)
__attribute__((returns_nonnull)) xg_error *xg_fail_errno(const char *format, ...);
__attribute__((returns_nonnull)) xg_error *xg_fail_memory(void);
/* A sum does not fit. */
__attribute__((returns_nonnull)) xg_error *xg_fail_overflow(void);
/* Takes over a GError. */
__attribute__((returns_nonnull)) xg_error *xg_fail_glib(GError *cause);

/* Puts "context: " before the message. Passes NULL through. */
G_GNUC_PRINTF(2, 3) xg_error *xg_error_wrap(xg_error *error, const char *format, ...);

const char *xg_error_message(const xg_error *error);
bool xg_error_is_usage(const xg_error *error);
void xg_error_free(xg_error *error);

#endif
