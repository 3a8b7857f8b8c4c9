/* Each build's functions are put in the order of the source, and the two lists are aligned like the
 * lines of a diff. Two are alike if they take as long, are called as often, and have the same
 * callers and callees. */
#include "profile/numbered.h"

#include "support/containers/array.h"

#include <math.h>
#include <string.h>

enum { MOST_PAIRS = 4000000, BUILDS = 2, UNPAIRED = -1 };

/* Leaving a function unpaired costs 1. Even the most unlike pair costs less than leaving both,
 * since a function that got much slower is still the same one. */
static const double most_unlike = 1.9;
/* What a change of order must gain. */
static const double reordering_gain = 0.5;

struct xg_numbering {
  const xg_profile *const *profiles;
  size_t base_count, count;
  GRegex *numbers;
  GHashTable *stems;     /* by name; NULL for a name without numbers */
  uint64_t **neighbours; /* [profile][function]: a bit for each caller's and callee's stem */
};

/* gcc's and clang's names as either demangler shows them, Rust's, OpenMP's, and Catch2's tests. */
#define NUMBERS                                                                                    \
  "(?:'lambda|'unnamed|\\$_|\\._anon_|\\._omp_(?:cpy)?fn\\.|omp_outlined(?:_debug__)?|"            \
  "omp_task_entry|\\{(?:unnamed type|closure|coroutine|async_block|impl|constant)#|"               \
  "\\{lambda\\(.*?\\)#|\\{\\{closure\\}\\}|C_A_T_C_H_T_E_S_T_+|CATCH2_INTERNAL_TEST_|"             \
  "DOCTEST_ANON_FUNC_)\\K(?:\\.*[0-9]+)?\\.?"

xg_numbering *xg_numbering_create(const xg_profile *const *profiles, size_t base_count,
                                  size_t count) {
  xg_numbering *numbering = g_new(xg_numbering, 1);
  *numbering = (xg_numbering){profiles,
                              base_count,
                              count,
                              g_regex_new(NUMBERS, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL),
                              g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                              g_new0(uint64_t *, count)};
  return numbering;
}

void xg_numbering_free(xg_numbering *numbering) {
  if (!numbering)
    return;
  for (size_t i = 0; i < numbering->count; i++)
    g_free(numbering->neighbours[i]);
  g_free(numbering->neighbours);
  g_hash_table_unref(numbering->stems);
  g_regex_unref(numbering->numbers);
  g_free(numbering);
}

const char *xg_numbered_stem(xg_numbering *numbering, const char *name) {
  void *stem = NULL;
  if (!g_hash_table_lookup_extended(numbering->stems, name, NULL, &stem)) {
    if (g_regex_match(numbering->numbers, name, 0, NULL))
      stem = g_regex_replace_literal(numbering->numbers, name, -1, 0, "", 0, NULL);
    g_hash_table_insert(numbering->stems, (void *)name, stem);
  }
  return stem;
}

static uint64_t bit_of(xg_numbering *numbering, const xg_function *function, unsigned role) {
  const char *name = function->name ? function->name : "",
             *stem = xg_numbered_stem(numbering, name);
  return UINT64_C(1) << xg_hash_to_bits(xg_pair(role, g_str_hash(stem ? stem : name)), 6);
}

static uint64_t neighbours_of(xg_numbering *numbering, const xg_numbered *member) {
  const xg_profile *profile = numbering->profiles[member->profile];
  uint64_t **bits = &numbering->neighbours[member->profile];
  if (!*bits) {
    *bits = g_new0(uint64_t, profile->function_count);
    for (const xg_edge *edge = profile->edges; edge < profile->edges + profile->edge_count;
         edge++) {
      (*bits)[edge->caller] |= bit_of(numbering, &profile->functions[edge->callee], 0);
      (*bits)[edge->callee] |= bit_of(numbering, &profile->functions[edge->caller], 1);
    }
  }
  return (*bits)[member->function - profile->functions];
}

/* One function of one build, over its runs. */
typedef struct {
  const xg_function *function;
  const char *file; /* without its folder, or "" */
  uint32_t line;
  double runs, log_calls, log_time; /* the last two are sums over the runs */
  uint64_t neighbours;
  int partner; /* in the other build's list */
  uint32_t number;
} portrait;

static void portray(xg_numbering *numbering, const xg_numbered *member, portrait *own) {
  const xg_profile *profile = numbering->profiles[member->profile];
  const xg_calls *calls = &member->function->calls;
  const xg_location location = xg_function_location(profile, member->function);
  const char *slash = location.file ? strrchr(location.file, '/') : NULL;
  const double count = (double)MAX(calls->count + calls->open, 1);
  own->function = member->function;
  own->file = slash ? slash + 1 : location.file ? location.file : "";
  own->line = location.line;
  own->runs++;
  own->log_calls += log(count / (double)profile->runs);
  /* Times of a few nanoseconds are mostly noise. */
  own->log_time += log(xg_profile_seconds(profile, (double)calls->self) / count + 20e-9);
  own->neighbours |= neighbours_of(numbering, member);
  own->partner = UNPAIRED;
}

static int in_source_order(const void *left, const void *right) {
  const portrait *a = *(const portrait *const *)left, *b = *(const portrait *const *)right;
  int order = strcmp(a->file, b->file);
  order = order ? order : XG_COMPARE(a->line, b->line);
  order = order ? order : strverscmp(a->function->name, b->function->name);
  return order ? order : XG_COMPARE(a->function->id, b->function->id);
}

/* Within a build, a symbol and its rank among namesakes tell a function. Sets each one's `of`. */
static GPtrArray *portray_build(xg_numbering *numbering, const xg_numbered *members, size_t count,
                                portrait **of) {
  GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
  GHashTable *known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
             *seen = g_hash_table_new(g_str_hash, g_str_equal);
  for (size_t i = 0; i < count; i++) {
    if (i && members[i].profile != members[i - 1].profile)
      g_hash_table_remove_all(seen);
    const xg_function *function = members[i].function;
    const char *symbol = function->symbol ? function->symbol : function->name;
    const guint rank = GPOINTER_TO_UINT(g_hash_table_lookup(seen, symbol));
    g_hash_table_insert(seen, (void *)symbol, GUINT_TO_POINTER(rank + 1));
    char *key = g_strdup_printf("%u %s", rank, symbol);
    if (!(of[i] = g_hash_table_lookup(known, key)))
      g_ptr_array_add(list, of[i] = g_new0(portrait, 1));
    g_hash_table_insert(known, key, of[i]);
    portray(numbering, &members[i], of[i]);
  }
  g_hash_table_unref(seen);
  g_hash_table_unref(known);
  g_ptr_array_sort(list, in_source_order);
  return list;
}

/* From 0 towards 1: a half for values that differ by about a fifth. */
static double unlike_logs(double a, double b) {
  return fabs(a - b) / (fabs(a - b) + 0.2);
}

static double unlikeness(const portrait *a, const portrait *b) {
  const uint64_t either = a->neighbours | b->neighbours;
  const double others = either ? (double)__builtin_popcountll(a->neighbours ^ b->neighbours) /
                                     __builtin_popcountll(either)
                               : 0;
  const double sum = 1.5 * unlike_logs(a->log_time / a->runs, b->log_time / b->runs) +
                     0.6 * unlike_logs(a->log_calls / a->runs, b->log_calls / b->runs) + others +
                     (strcmp(a->file, b->file) ? 1 : 0);
  /* Where nothing else tells, the number does. */
  return MIN(sum, most_unlike - 0.1 / (1 + sum)) +
         (strcmp(a->function->name, b->function->name) ? 0.05 : 0);
}

static void pair(portrait *const *base, portrait *const *head, int i, int j) {
  if (i != UNPAIRED)
    base[i]->partner = j;
  if (j != UNPAIRED)
    head[j]->partner = i;
}

static void align(portrait *const *base, guint base_count, portrait *const *head,
                  guint head_count) {
  const size_t width = head_count + 1;
  float *costs = g_new(float, (base_count + 1) * width); /* of the rest of the lists, from there */
  for (guint i = base_count + 1; i--;) {
    for (guint j = head_count + 1; j--;) {
      float *cost = &costs[i * width + j];
      if (i == base_count || j == head_count)
        *cost = (float)(base_count - i + head_count - j);
      else
        *cost = MIN(cost[width + 1] + (float)unlikeness(base[i], head[j]),
                    1 + MIN(cost[1], cost[width]));
    }
  }
  for (guint i = 0, j = 0; i < base_count && j < head_count;) {
    const float *cost = &costs[i * width + j];
    if (*cost < 1 + MIN(cost[1], cost[width]))
      pair(base, head, (int)i++, (int)j++);
    else if (cost[1] <= cost[width])
      j++;
    else
      i++;
  }
  g_free(costs);
}

static double cost_of(portrait *const *base, portrait *const *head, int i, int j) {
  return i != UNPAIRED && j != UNPAIRED ? unlikeness(base[i], head[j])
                                        : (i != UNPAIRED) + (j != UNPAIRED);
}

/* Functions that moved past others exchange partners. */
static void reorder(portrait *const *base, guint base_count, portrait *const *head,
                    guint head_count) {
  for (int i = 0; i < (int)base_count; i++) {
    for (int j = 0; j < (int)head_count; j++) {
      const int own = base[i]->partner, other = head[j]->partner;
      const double gain = own == UNPAIRED && other == UNPAIRED ? 0 : reordering_gain;
      if (own == j || cost_of(base, head, i, j) + cost_of(base, head, other, own) + gain >=
                          cost_of(base, head, i, own) + cost_of(base, head, other, j))
        continue;
      pair(base, head, other, own);
      pair(base, head, i, j);
    }
  }
}

uint32_t xg_match_numbered(xg_numbering *numbering, xg_numbered *members, size_t count) {
  size_t split = 0;
  while (split < count && members[split].profile < numbering->base_count)
    split++;
  portrait **of = g_new(portrait *, count);
  GPtrArray *lists[BUILDS] = {portray_build(numbering, members, split, of),
                              portray_build(numbering, members + split, count - split, of + split)};
  portrait *const *base = (portrait **)lists[0]->pdata, *const *head = (portrait **)lists[1]->pdata;
  uint32_t distinct = 0;
  if ((uint64_t)lists[0]->len * lists[1]->len <= MOST_PAIRS) {
    align(base, lists[0]->len, head, lists[1]->len);
    reorder(base, lists[0]->len, head, lists[1]->len);
    for (guint i = 0; i < lists[0]->len; i++)
      base[i]->number = distinct++;
    for (guint j = 0; j < lists[1]->len; j++)
      head[j]->number = head[j]->partner == UNPAIRED ? distinct++ : (uint32_t)head[j]->partner;
    for (size_t i = 0; i < count; i++)
      members[i].number = of[i]->number;
  }
  g_ptr_array_unref(lists[0]);
  g_ptr_array_unref(lists[1]);
  g_free(of);
  return distinct;
}
