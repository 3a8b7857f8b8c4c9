/* Lets a C or C++ program be traced in XRay's flight data recorder mode, which writes nothing
 * unless the program asks:
 *
 *     clang -fxray-instrument -include xgraph/fdr.h server.c -o server
 *     xgraph record --mode fdr -- ./server
 *
 * Include it in any number of the program's files; there is nothing to link. Recording starts
 * before main if XRAY_OPTIONS has xray_mode=xray-fdr. The log is written at exit, or on a SIGINT or
 * SIGTERM that the program does not handle. Under `record --ring-size`, only xgraph_fdr_stop has an
 * effect. In any other run, in a shared object and in a build
 * without XRay, this header does nothing.
 *
 * SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception */
#ifndef XGRAPH_FDR_H
#define XGRAPH_FDR_H

#ifdef __ASSEMBLER__
#elif defined(__clang__) && defined(__linux__)

#ifdef __cplusplus
extern "C" {
#endif

/* Functions are declared under names of our own. Including the C library's headers this early would
 * defeat the program's _GNU_SOURCE, and XRay's header is for C++ only. */
#define XGRAPH_FDR_RUNTIME_(name) __asm__(name) __attribute__((weak, visibility("hidden")))
#define XGRAPH_FDR_UNTRACED_ __attribute__((xray_never_instrument, unused))

int xgraph_fdr_select_(const char *) XGRAPH_FDR_RUNTIME_("__xray_log_select_mode");
int xgraph_fdr_init_(const char *, const char *) XGRAPH_FDR_RUNTIME_("__xray_log_init_mode");
int xgraph_fdr_patch_(void) XGRAPH_FDR_RUNTIME_("__xray_patch");
int xgraph_fdr_finalize_(void) XGRAPH_FDR_RUNTIME_("__xray_log_finalize");
int xgraph_fdr_flush_(void) XGRAPH_FDR_RUNTIME_("__xray_log_flushLog");

typedef void (*xgraph_fdr_handler_)(int);
char *xgraph_fdr_getenv_(const char *) __asm__("getenv");
xgraph_fdr_handler_ xgraph_fdr_signal_(int, xgraph_fdr_handler_) __asm__("signal");
int xgraph_fdr_unblock_(int) __asm__("sigrelse");
int xgraph_fdr_raise_(int) __asm__("raise");
unsigned xgraph_fdr_alarm_(unsigned) __asm__("alarm");

extern int xgraph_fdr_recording_, xgraph_fdr_dying_;
__attribute__((weak, visibility("hidden"))) int xgraph_fdr_recording_, xgraph_fdr_dying_;

/* Ends the recording and writes the log. Call it before _exit or exec, or to keep the moments that
 * led up to an event of your choice. Later calls do nothing. */
XGRAPH_FDR_UNTRACED_ __attribute__((destructor)) static void xgraph_fdr_stop(void) {
  if (__atomic_exchange_n(&xgraph_fdr_recording_, 0, __ATOMIC_ACQ_REL)) {
    xgraph_fdr_finalize_();
    xgraph_fdr_flush_();
  }
}

XGRAPH_FDR_UNTRACED_ static void xgraph_fdr_stop_and_die_(int number) {
  /* `timeout` and terminals send a signal twice, and the second must not cut the log short. */
  if (__atomic_exchange_n(&xgraph_fdr_dying_, 1, __ATOMIC_ACQ_REL))
    return;
  xgraph_fdr_alarm_(60); /* the signal may have come while the runtime held a lock */
  xgraph_fdr_stop();
  xgraph_fdr_signal_(number, 0);
  xgraph_fdr_unblock_(number);
  xgraph_fdr_raise_(number);
}

XGRAPH_FDR_UNTRACED_ static void xgraph_fdr_catch_(int number) {
  xgraph_fdr_handler_ previous = xgraph_fdr_signal_(number, xgraph_fdr_stop_and_die_);
  if (previous)
    xgraph_fdr_signal_(number, previous);
}

/* As in the runtime, the last setting of the mode wins. */
XGRAPH_FDR_UNTRACED_ static int xgraph_fdr_is_wanted_(void) {
  const char *at = xgraph_fdr_getenv_("XRAY_OPTIONS"), *last = "";
  while (at && (at = __builtin_strstr(at, "xray_mode=")))
    last = at += sizeof "xray_mode=" - 1;
  return __builtin_strncmp(last, "xray-fdr", sizeof "xray-fdr" - 1) == 0;
}

XGRAPH_FDR_UNTRACED_ __attribute__((constructor)) static void xgraph_fdr_start_(void) {
  enum { selected = 0, initialized = 2, sigint = 2, sigterm = 15 };
  if (xgraph_fdr_recording_ || !xgraph_fdr_select_ || !xgraph_fdr_is_wanted_() ||
      xgraph_fdr_select_("xray-fdr") != selected || xgraph_fdr_init_("xray-fdr", "") != initialized)
    return;
  xgraph_fdr_recording_ = 1;
  xgraph_fdr_catch_(sigint);
  xgraph_fdr_catch_(sigterm);
  xgraph_fdr_patch_();
}

#undef XGRAPH_FDR_RUNTIME_
#undef XGRAPH_FDR_UNTRACED_

#ifdef __cplusplus
}
#endif

#else

static __inline__ void xgraph_fdr_stop(void) {}

#endif
#endif
