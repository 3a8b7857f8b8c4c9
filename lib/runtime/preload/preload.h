/* The part of the runtime that belongs to preloading: it tells `record` what the loader has mapped,
 * and sees the program's calls that matter. It reads a few of the loader's variables, and calls
 * nothing. */
#ifndef XG_RUNTIME_PRELOAD_PRELOAD_H
#define XG_RUNTIME_PRELOAD_PRELOAD_H

#include "runtime/kernel.h"
#include "runtime/trace/trace.h"

/* Weak, so that the library needs no other. */
extern char **environ __attribute__((weak)); /* NOLINT(*-redundant-declaration) */

#pragma GCC visibility push(hidden)

/* loader.c */

/* A library's IFUNC resolver may run before the loader has relocated us. No pointer of ours is
 * valid then, and the C library cannot be found. */
bool xg_is_relocated(void);
/* The value of our variable, which is empty if there is none. NULL if it is too early to tell. */
const char *xg_own_setting(void);
/* An address in the program's own file, or 0. */
uint64_t xg_address_in_program(void);
/* The function that the loader would have chosen without this library, or NULL. */
void *xg_next_definition(const char *name);
xg_layout xg_find_layout(void);

/* connection.c */

/* The value of a variable, or NULL. `environment` may be NULL. */
const char *xg_find_variable(char *const *environment, const char *name);
/* Reads our variable. False if the process cannot or must not reach `record`. */
bool xg_find_recorder(void);
/* Where our variable has its xg_filter_field, or NULL. */
char *xg_find_filter_fields(char *const *environment);
/* Sends a notice, and carries out the orders that follow. `path` may be NULL. False if it could not
 * be sent. */
bool xg_notify(xg_notice_kind kind, const void *in_object, const char *path);

/* filters.c */

/* At the start, from the fields of our variable. */
void xg_inherit_filters(const char *fields);
/* Updates our variable, if the environment has it and a filter has come. */
void xg_pass_on_filters(char *const *environment);
/* Changes those two arguments of pthread_create. */
void xg_pass_filters_to_thread(uint64_t *routine, uint64_t *argument);

/* orders.c */

extern uint32_t xg_program_number;
/* Returns the answer. `file` is -1 if none came with the order. */
int64_t xg_obey(const xg_order *order, int file);
/* Once `record` has hung up. */
void xg_end_orders(void);

/* unwinders.c */

void xg_add_unwind_table(const xg_unwind_table *table);

/* start.c */

void xg_expect_load(void);
/* Has `record` look, if this thread's last dlopen sent no notice. */
void xg_check_load(void);

#pragma GCC visibility pop

#endif
