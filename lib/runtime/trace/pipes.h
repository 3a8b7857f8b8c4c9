/* What calls.c must know of pipes and eventfds. A `number` is a descriptor. */
#ifndef XG_RUNTIME_TRACE_PIPES_H
#define XG_RUNTIME_TRACE_PIPES_H

#include "runtime/trace/thread.h"

enum { XG_LEAST_WAIT = 2 }; /* in usual long gaps */

bool xg_is_known_pipe(uint32_t number);
void xg_forget_descriptor(uint32_t number);
/* For one of which either of the next two was true. */
void xg_learn_descriptor(uint32_t number, bool is_pipe);
/* Whether a write, or a read, is worth telling of. */
bool xg_may_wake_reader(uint32_t number, uint64_t time);
bool xg_may_wake_writer(uint32_t number, uint64_t time);
/* True if it has been counted among the arena's `pipe_writers`. */
bool xg_begin_write(uint32_t number, uint64_t time);

typedef struct {
  int32_t number; /* -1 if there is none, or it is not known */
  bool for_room;
} xg_ready;

/* After epoll_ctl. */
void xg_note_watch(const xg_registers *registers);
/* After any call: the descriptor that ended a wait for several. */
xg_ready xg_find_ready(int64_t call, const xg_registers *registers);

#endif
