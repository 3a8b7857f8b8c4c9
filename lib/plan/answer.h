/* From a question about a dataset to the models that answer it, in the fewest passes. */
#ifndef XG_PLAN_ANSWER_H
#define XG_PLAN_ANSWER_H

#include "analyze/findings.h"
#include "plan/dataset.h"

typedef struct {
  xg_request request;
  /* With XG_NEEDS_TAIL. `function` is as the user typed it, or NULL for the costliest. */
  xg_tail_cut cut;
  const char *function;
  bool all;
  /* Sees the profile before any further pass, and may stop the work. */
  xg_error *(*review)(void *context, xg_profile *profile);
  void *context;
} xg_question;

/* Clear the findings even after an error. They may outlive the dataset. */
xg_error *xg_dataset_answer(xg_dataset *dataset, const xg_question *question,
                            xg_findings *findings);

#endif
