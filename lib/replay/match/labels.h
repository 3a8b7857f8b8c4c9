/* The rules for labels, which pairing and the join both apply. A label belongs to the top frame. */
#ifndef XG_REPLAY_MATCH_LABELS_H
#define XG_REPLAY_MATCH_LABELS_H

#include "replay/match/builder.h"

/* Whether the event is a label, an argument or a custom event, and labels are wanted. */
bool xg_is_label(const xg_batch_builder *builder, const xg_match_rules *rules,
                 const xg_event *event);
/* Adds such an event, or any argument, to the data of a call of that id. Returns whether the call
 * has a new label, which lives as long as the batch. */
bool xg_add_to_data(xg_batch_builder *builder, const xg_match_rules *rules, const xg_event *event,
                    uint32_t id, xg_call_data *data);
/* Sets *function to the number of the label's row, if there are rows. */
xg_error *xg_learn_row(xg_batch_builder *builder, const xg_match_rules *rules,
                       xg_registry *registry, uint32_t id, const char *label, uint32_t *function);

#endif
