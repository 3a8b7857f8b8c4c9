/* What the outputs of a comparison say of places in the source. */
#ifndef XG_VIEW_DIFF_PLACES_H
#define XG_VIEW_DIFF_PLACES_H

#include "analyze/diff/word.h"
#include "view/place.h"

/* The verdict as plain sentences, with its chief cause. Free it with g_free. */
char *xg_diff_sentence(const xg_diff *diff, const xg_source_options *source);
/* On the head, where it has the function. */
xg_place xg_diff_place(const xg_diff *diff, const xg_source_options *source, uint32_t row);
/* As xg_sites_text. */
char *xg_diff_sites(const xg_diff *diff, const xg_source_options *source, uint32_t caller,
                    uint32_t callee);

#endif
