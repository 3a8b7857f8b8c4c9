#include "analyze/idle/kinds.h"

#include <string.h>

static const struct {
  xg_wait_purpose purpose;
  const char *names;
} purposes[] = {
    {XG_WAITS_FOR_EVENTS, " epoll_wait epoll_pwait epoll_pwait2 accept accept4 pause sigsuspend "
                          "sigwait sigwaitinfo sigtimedwait rt_sigsuspend rt_sigtimedwait "},
    {XG_WAITS_FOR_SOMEONE,
     " pthread_join pthread_timedjoin_np pthread_clockjoin_np thrd_join pthread_cond_wait "
     "pthread_cond_timedwait pthread_cond_clockwait cnd_wait cnd_timedwait pthread_barrier_wait "
     "sem_wait sem_timedwait sem_clockwait syscall poll ppoll __poll_chk __ppoll_chk select "
     "pselect pselect6 "
     "wait wait3 wait4 waitpid waitid GOMP_parallel GOMP_barrier "},
    {XG_SLEEPS, " sleep usleep nanosleep clock_nanosleep thrd_sleep "},
};

/* Parts of C++ names, mangled and not. */
static const char *const waiting_members[] = {"thread::join(",
                                              "6thread4join",
                                              "condition_variable::wait(",
                                              "18condition_variable4wait",
                                              "_M_futex_wait_until",
                                              "__do_timed_wait"};

xg_wait_purpose xg_purpose_named(const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(waiting_members); i++)
    if (strstr(name, waiting_members[i]))
      return XG_WAITS_FOR_SOMEONE;
  char *word = g_strdup_printf(" %s ", name);
  xg_wait_purpose purpose = XG_WAITS_FOR_SERVICE;
  for (size_t i = 0; i < G_N_ELEMENTS(purposes); i++)
    purpose = strstr(purposes[i].names, word) ? purposes[i].purpose : purpose;
  g_free(word);
  return purpose;
}

xg_wait_purpose xg_purpose_of(const xg_profile *profile, const xg_function *function) {
  if (function->library)
    return xg_purpose_named(function->name);
  xg_wait_purpose purpose = XG_WAITS_FOR_SERVICE;
  /* Where calls into libraries are traced, a function that blocks itself has a page fault. */
  if (!profile->locator.imports || (!profile->filtered && xg_has_library_functions(profile)))
    return purpose;
  GPtrArray *symbols = g_ptr_array_new();
  profile->locator.imports(profile->locator.context, xg_id_in_map(function), symbols);
  for (guint i = 0; i < symbols->len; i++)
    purpose = MAX(purpose, xg_purpose_named(symbols->pdata[i]));
  g_ptr_array_unref(symbols);
  return purpose;
}

bool xg_is_lock_function(const xg_function *function) {
  char *name = g_strndup(function->name, strcspn(function->name, "("));
  const bool found = g_regex_match_simple("(\\b|_)lock(\\b|_)|Lock\\b", name, G_REGEX_RAW, 0);
  g_free(name);
  return found;
}
