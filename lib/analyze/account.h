/* The functions of a profile in the order that `account` lists them. */
#ifndef XG_ANALYZE_ACCOUNT_H
#define XG_ANALYZE_ACCOUNT_H

#include "profile/profile.h"

/* Zeroed lists every function by ascending id. */
typedef struct {
  xg_stat stat; /* XG_STAT_NONE sorts by id or name */
  bool by_name;
  bool descending;
  bool ended_only; /* leave out functions whose calls are all open */
  size_t top;      /* 0 for no limit */
} xg_account_order;

typedef struct xg_account {
  xg_stat stat;
  const xg_function **rows; /* those whose calls are all open come last */
  size_t count;
  size_t measured; /* how many functions have ended calls, listed or not */
} xg_account;

void xg_account_create(const xg_profile *profile, const xg_account_order *order,
                       xg_account *account);
void xg_account_clear(xg_account *account);

/* False if the function's calls are all open, so that it has no times. */
bool xg_function_is_measured(const xg_profile *profile, const xg_function *function);

#endif
