/* Tells `record` of each object before its code runs. */
#include "runtime/preload/preload.h"

static bool started;
static _Thread_local bool expects_load __attribute__((tls_model("initial-exec")));

/* For a C library whose start-up code does not call the function below, or a program that has its
 * own. */
__attribute__((constructor)) static void start(void) {
  if (started || !xg_find_recorder())
    return;
  started = true;
  xg_notify(XG_NOTICE_STARTED, NULL, NULL);
}

static bool wait_for_record(xg_notice_kind kind, const void *in_object) {
  xg_before_waiting_for_record();
  const bool sent = xg_notify(kind, in_object, NULL);
  xg_after_waiting_for_record();
  return sent;
}

/* The start-up code of an object calls this if it exists, before the object's constructors. */
/* NOLINTBEGIN(*-reserved-identifier) */
__attribute__((visibility("default"))) void __gmon_start__(void);
void __gmon_start__(void) {
  /* NOLINTEND(*-reserved-identifier) */
  start();
  if (wait_for_record(XG_NOTICE_LOADED, __builtin_return_address(0)))
    expects_load = false;
}

void xg_expect_load(void) {
  xg_check_load();
  expects_load = true;
}

void xg_check_load(void) {
  if (!expects_load)
    return;
  expects_load = false;
  if (!wait_for_record(XG_NOTICE_OPENED, NULL))
    xg_count_missed(XG_MISSED_LOADS);
}

__attribute__((destructor)) static void end(void) {
  xg_check_load();
  xg_before_exit();
}
