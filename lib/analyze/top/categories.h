/* Sorting functions into categories, by a property of theirs or by a file of rules. */
#ifndef XG_ANALYZE_TOP_CATEGORIES_H
#define XG_ANALYZE_TOP_CATEGORIES_H

#include "profile/profile.h"

typedef struct xg_categories xg_categories;

/* `rules` is "namespace", "file", "module", "v8" or the path of a rules file. */
xg_error *xg_categories_load(const char *rules, xg_categories **out);
void xg_categories_free(xg_categories *categories);

/* An error if the rules go by ids that the profile has lost. */
xg_error *xg_categories_check(const xg_categories *categories, const xg_profile *profile);

/* The number of the function's category, which may be a new one. */
size_t xg_categorize(xg_categories *categories, const xg_profile *profile,
                     const xg_function *function);

/* Categories are numbered in the order that they were first named. */
size_t xg_category_count(const xg_categories *categories);
const char *xg_category_name(const xg_categories *categories, size_t category);
/* Whether it holds what fits no other. */
bool xg_category_is_remainder(const xg_categories *categories, size_t category);

/* "namespace", "file", "module" or "category" */
const char *xg_categories_noun(const xg_categories *categories);
bool xg_categories_are_v8(const xg_categories *categories);

#endif
