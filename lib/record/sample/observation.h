/* What was seen of a thread from outside, between its own events. */
#ifndef XG_RECORD_SAMPLE_OBSERVATION_H
#define XG_RECORD_SAMPLE_OBSERVATION_H

#include "runtime/events.h"
#include "runtime/seen_calls.h"

#include <glib.h>

/* A thread's registers, and the top of its stack. */
typedef struct {
  xg_seen_call call; /* that it sleeps in, has waited in or wakes by; zeroed for a sample */
  xg_sample_head head;
  size_t size;
  uint8_t bytes[]; /* from the stack pointer on */
} xg_sampled_stack;

typedef enum {
  XG_SEEN_RUNNING, /* with a stack */
  XG_SEEN_ASLEEP,  /* with a stack, of whose registers only its pointer and the address are known */
  XG_SEEN_BLOCKING,
  XG_SEEN_PREEMPTED,
  XG_SEEN_RESUMING,
  XG_SEEN_EXITING,
} xg_observation_kind;

typedef struct {
  uint64_t time; /* in ticks */
  xg_observation_kind kind;
  xg_sampled_stack *stack; /* owned; or NULL */
} xg_observation;

static inline xg_sampled_stack *xg_sampled_stack_create(size_t size) {
  xg_sampled_stack *stack = g_malloc(sizeof *stack + size);
  *stack = (xg_sampled_stack){.size = size};
  return stack;
}

#endif
