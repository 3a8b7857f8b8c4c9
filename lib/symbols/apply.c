/* Naming a profile's functions, and saying what is wrong if that fails. */
#include "symbols/objects.h"

#include "symbols/binary/binary.h"

#include <string.h>

enum { LISTED_OBJECTS = 8 };

typedef struct {
  size_t called;
  size_t unknown;  /* ids that the map lacks */
  size_t nameless; /* ids that it has, without a name */
} object_tally;

typedef struct {
  xg_symbols *symbols;
  xg_profile *profile;
  unsigned kept_objects; /* the trace holds object numbers modulo this */
  object_tally tallies[XG_OBJECTS];
  size_t ambiguous, folded;
  const char *first_folded;
} naming;

static void name_function(naming *job, xg_function *function, xg_map *map, xg_map_function *found) {
  object_tally *tally = &job->tallies[xg_id_in_map(function) >> XG_OBJECT_SHIFT];
  const char *name = xg_map_name(map, found);
  function->module = xg_profile_text(job->profile, found->module ? found->module : map->module);
  function->library = found->library;
  if (name && (found->symbol || function->unnamed))
    function->name = xg_profile_text(job->profile, name);
  if (!found->symbol) {
    tally->nameless += function->unnamed;
    return;
  }
  function->unnamed = false;
  if (name != found->symbol && found->symbol[0] == '_')
    function->symbol = xg_profile_text(job->profile, found->symbol);
  if (found->folded && !job->folded++)
    job->first_folded = function->name;
}

/* The function of a higher object whose id the trace has cut down to the same bits. */
static void name_rival(naming *job, xg_function *function, const char *name) {
  char *both = g_strdup_printf("%s or %s", function->name, name);
  function->name = xg_profile_text(job->profile, both);
  function->symbol = function->module = NULL;
  g_free(both);
}

static void announce_id(const xg_symbols *symbols, uint32_t id) {
  xg_map *map;
  const xg_map_function *function = xg_symbols_find(symbols, id, &map);
  if (function && map->binary)
    xg_binary_expect(map->binary, function->address);
}

static void name_id(naming *job, xg_function *function) {
  unsigned object = xg_id_in_map(function) >> XG_OBJECT_SHIFT, candidates = 0;
  const xg_map *inlined = job->symbols->places.inlined;
  if (inlined && xg_map_find(inlined, xg_id_in_map(function))) {
    function->name =
        xg_profile_text(job->profile, xg_map_find(inlined, xg_id_in_map(function))->name);
    function->unnamed = false;
    return;
  }
  for (unsigned higher = 0; object + higher < XG_OBJECTS; higher += job->kept_objects) {
    xg_map *map;
    xg_map_function *found =
        xg_symbols_find(job->symbols, xg_id_in_map(function) + (higher << XG_OBJECT_SHIFT), &map);
    if (found && !candidates)
      function->address = found->address;
    if (found && !candidates++)
      name_function(job, function, map, found);
    else if (found && xg_map_name(map, found))
      name_rival(job, function, found->name);
  }
  job->tallies[object].called++;
  job->tallies[object].unknown += !candidates;
  job->ambiguous += candidates > 1;
}

/* One note stands for all of a package's objects. */
static void note_package(const naming *job, unsigned object) {
  const xg_map *map = job->symbols->objects[object];
  size_t nameless = 0, called = 0, count = 0;
  for (unsigned other = 0; other < XG_OBJECTS; other++) {
    const object_tally *tally = &job->tallies[other];
    if (!tally->nameless || tally->unknown || !job->symbols->objects[other] ||
        g_strcmp0(job->symbols->objects[other]->package, map->package) != 0)
      continue;
    if (other < object)
      return;
    nameless += tally->nameless;
    called += tally->called;
    count++;
  }
  char *more = g_strdup_printf(" and %s were", xg_human_counted(count - 1, "other file").text);
  xg_note(job->profile->notes,
          "%s%s stripped, so %zu of the %zu functions called have no name; install the debug "
          "symbols of %s (usually %s-dbgsym), or set DEBUGINFOD_URLS, and record again",
          map->module, count > 1 ? more : " was", nameless, called, map->package, map->package);
  g_free(more);
}

static void note_gaps(const naming *job, unsigned object) {
  const xg_map *map = job->symbols->objects[object];
  const object_tally *tally = &job->tallies[object];
  xg_notes *notes = job->profile->notes;
  if (tally->unknown)
    xg_note(notes,
            "%s does not fit the trace: it lacks %zu of the %zu ids called, so its other names are "
            "probably wrong too; give -m the very build that was traced%s",
            map->path, tally->unknown, tally->called, object ? ", under its own number" : "");
  else if (tally->nameless && map->package)
    note_package(job, object);
  else if (tally->nameless && map->module)
    xg_note(notes,
            "%s was stripped, so %zu of the %zu functions called have no name; give -m the "
            "unstripped file, or put its debug file beside it",
            map->module, tally->nameless, tally->called);
  else if (tally->nameless)
    xg_note(notes,
            "%s has no name for %zu of the %zu functions called; give -m the unstripped program, "
            "or make the map from it with `xgraph extract --symbolize`",
            map->path, tally->nameless, tally->called);
}

static void note_objects_without_map(const naming *job) {
  GString *list = g_string_new(NULL);
  unsigned first = 0, count = 0;
  for (unsigned object = 1; object < XG_OBJECTS; object++) {
    if (job->symbols->objects[object] || !job->tallies[object].unknown)
      continue;
    first = first ? first : object;
    if (++count <= LISTED_OBJECTS)
      g_string_append_printf(list, count > 1 ? ", %u" : "%u", object);
  }
  if (count > LISTED_OBJECTS)
    g_string_append_printf(list, " and %u more", count - LISTED_OBJECTS);
  if (count)
    xg_note(job->profile->notes,
            "no names for shared object%s %s; add -m %u=LIBRARY.so (linked objects count from 1 in "
            "the reverse of link order, and those from dlopen follow)",
            count > 1 ? "s" : "", list->str, first);
  g_string_free(list, TRUE);
}

static void note_ambiguity(const naming *job) {
  unsigned last = job->kept_objects - 1;
  if (job->ambiguous)
    xg_note(job->profile->notes,
            "FDR logs keep only 4 bits of an object's number, so %zu ids stand for several "
            "functions each, named 'a or b'; record in basic mode to tell them apart",
            job->ambiguous);
  else if (job->kept_objects < XG_OBJECTS && !job->profile->recording.ours &&
           job->tallies[last].called)
    xg_note(job->profile->notes,
            "FDR logs keep only 4 bits of an object's number: if the program has over %u "
            "instrumented shared objects, the calls of the others count for the wrong functions; "
            "record in basic mode to tell them apart",
            last);
}

/* A map of another build usually has all the ids, but shifted. Only `main` can give that away. */
static void note_misplaced_main(const naming *job) {
  const xg_profile *profile = job->profile;
  const xg_edge *inner_call = NULL;
  if (!job->symbols->objects[0] || job->tallies[0].unknown)
    return;
  for (size_t i = 0; i < profile->edge_count; i++) {
    const xg_edge *edge = &profile->edges[i];
    if (strcmp(profile->functions[edge->callee].name, "main") != 0)
      continue;
    if (edge->caller == XG_ROOT)
      return;
    inner_call = edge;
  }
  if (inner_call && profile->functions[inner_call->callee].calls.count > 1)
    xg_note(profile->notes,
            "%s does not seem to fit the trace, since by its names '%s' calls 'main'; give -m the "
            "very build that was traced",
            job->symbols->objects[0]->path, profile->functions[inner_call->caller].name);
}

static void note_problems(const naming *job) {
  if (!job->symbols->objects[0] && job->tallies[0].called)
    xg_note(job->profile->notes, "the program's functions have no names; add -m PROGRAM, or trace "
                                 "with `xgraph record`, which saves them");
  for (unsigned object = 0; object < XG_OBJECTS; object++)
    if (job->symbols->objects[object])
      note_gaps(job, object);
  note_misplaced_main(job);
  note_objects_without_map(job);
  note_ambiguity(job);
  if (job->folded)
    xg_note(job->profile->notes,
            "the linker folded identical functions, so '%s'%s for several; link with "
            "-Wl,--icf=none to tell them apart",
            job->first_folded, job->folded > 1 ? " and others stand" : " stands");
}

static xg_location locate(void *context, uint32_t id) {
  xg_symbols *symbols = context;
  xg_map *map;
  xg_map_function *function = xg_symbols_find(symbols, id, &map);
  if (!function)
    return (xg_location){0};
  g_mutex_lock(&symbols->lock);
  xg_location location = xg_map_location(map, function);
  g_mutex_unlock(&symbols->lock);
  return location;
}

static void find_call_lines(void *symbols, uint32_t caller, uint32_t callee, GArray *lines) {
  xg_symbols_call_lines(symbols, caller, callee, lines);
}

static void find_imports(void *symbols, uint32_t id, GPtrArray *found) {
  xg_symbols_imports(symbols, id, found);
}

static void release(void *symbols) {
  xg_symbols_unref(symbols);
}

xg_error *xg_symbols_apply(xg_symbols *symbols, unsigned id_bits, xg_profile *profile) {
  naming job = {.symbols = symbols ? xg_symbols_ref(symbols) : xg_symbols_create(),
                .profile = profile,
                .kept_objects = 1U << (id_bits - XG_OBJECT_SHIFT)};
  g_mutex_lock(&job.symbols->lock);
  for (size_t i = 1; i < profile->function_count; i++)
    announce_id(job.symbols, xg_id_in_map(&profile->functions[i]));
  for (size_t i = 1; i < profile->function_count; i++)
    if (!profile->functions[i].span &&
        (symbols || profile->functions[i].unnamed)) /* a YAML trace may hold names */
      name_id(&job, &profile->functions[i]);
  g_mutex_unlock(&job.symbols->lock);
  note_problems(&job);
  profile->signs.settings_chosen = job.symbols->recorded;

  if (profile->locator.release)
    profile->locator.release(profile->locator.context);
  profile->locator = (xg_locator){locate, find_call_lines, find_imports, release, job.symbols};
  return NULL;
}
