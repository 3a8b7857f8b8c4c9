/* How XRay's runtime names its logs. */
#ifndef XG_SYMBOLS_DISCOVER_H
#define XG_SYMBOLS_DISCOVER_H

#define XG_LOG_PREFIX "xray-log."

/* "server" for xray-log.server.a1B2c3, compressed or not; else NULL. Free it with g_free. */
char *xg_program_of_log(const char *path);

#endif
