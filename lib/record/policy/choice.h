/* Applies the user's words to a program's functions: --only, --skip and --when. */
#ifndef XG_RECORD_POLICY_CHOICE_H
#define XG_RECORD_POLICY_CHOICE_H

#include "record/collect/functions.h"
#include "record/settings.h"

/* Each forgets all that was counted, left out or watched. */
void xg_choose_in(xg_functions *functions, const xg_member *member, const xg_choice *choice);
/* After xg_libraries_wake. What is known of the functions stays. */
void xg_choose_woken(xg_functions *functions, const xg_choice *choice);
void xg_choose_all(xg_functions *functions, const xg_choice *choice);
/* With or without its scope and parameters. The function's name must have been looked up. */
bool xg_is_called(const xg_map_function *function, const char *wanted);
/* Watches the span of that name, or else every such function. `specs` may be NULL. */
xg_error *xg_watch(xg_functions *functions, const xg_probe_specs *specs, const char *name);

#endif
