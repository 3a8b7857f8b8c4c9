/* How `stack` wants its stacks written. Writers of graphs get none, and use the zeroed one. */
#ifndef XG_WRITE_STACKS_LISTING_H
#define XG_WRITE_STACKS_LISTING_H

#include "analyze/stacks/walk.h"
#include "write/writer.h"

typedef struct xg_stack_listing {
  xg_weighing weighing;
  bool per_thread;  /* the profile keeps threads apart */
  bool llvm_layout; /* folded: llvm-xray's punctuation, and ticks */
  bool both_lists;  /* text: rank by time, and then by calls */
  size_t top;       /* text: the length of each list; 0 for no limit */
} xg_stack_listing;

static inline xg_stack_listing xg_listing_of(const xg_document *document) {
  return document->stacks ? *document->stacks : (xg_stack_listing){0};
}

xg_write_function xg_write_stack_text, xg_write_folded, xg_write_flame_graph, xg_write_pprof;

#endif
