/* The inside of a dataset: its inputs, in groups that each give one profile. */
#ifndef XG_PLAN_GROUPS_H
#define XG_PLAN_GROUPS_H

#include "analyze/counted/apply.h"
#include "plan/sources.h"

/* The traces of one build, or a single file of another kind. */
typedef struct {
  const xg_source *first;
  GPtrArray *traces;   /* empty for another kind */
  xg_label_rows *rows; /* NULL until --by-label has chosen them */
} xg_input_group;

struct xg_dataset {
  xg_load_options options;
  GPtrArray *sources;
  GArray *groups;
  xg_notes *notes;
};

static inline xg_input_group *xg_group_at(const xg_dataset *dataset, guint index) {
  return &g_array_index(dataset->groups, xg_input_group, index);
}

/* For a group of traces. */
xg_replay xg_group_replay(const xg_dataset *dataset, xg_input_group *group);
xg_line_finder xg_group_lines(const xg_input_group *group);
/* NULL if the id has none. */
const char *xg_group_function_name(const xg_input_group *group, uint32_t id);
xg_error *xg_group_name_functions(const xg_input_group *group, xg_profile *profile);
xg_error *xg_fail_without_calls(const xg_source *source, const char *what);

#endif
