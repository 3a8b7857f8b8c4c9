#include "analyze/waits/sites.h"

#include <string.h>

/* Members such as Mutex::Lock, a guard's destructor, and what the C library inlines. A function
 * whose name only ends in "lock" may well be the one that holds it, but one that ends in "unlock"
 * is not. */
#define WRAPPERS                                                                                   \
  "::((Try|Read|Reader|Write|Writer)?Lock|lock|[Ww]ait|TimedWait)$|\\b(\\w*(?:Lock|[Gg]uard))(<.*" \
  ">)?::~?\\3$|^__gthread_"
#define RELEASING_WRAPPERS WRAPPERS "|(^|::|_)([Uu]nlock|Signal|SignalAll|notify_one|notify_all)$"

#define IN_LIBC "^(_|pthread_|sem_|futex_|lll_|do_futex|new_sem_|syscall$)"

static bool only_wraps(const xg_profile *profile, const xg_function *function, bool of_release) {
  const char *file = xg_function_location(profile, function).file;
  char *name = g_strndup(function->name, strcspn(function->name, "("));
  const bool wraps =
      function->library || (file && xg_is_library_file(file)) ||
      g_regex_match_simple(of_release ? RELEASING_WRAPPERS : WRAPPERS, name, G_REGEX_RAW, 0);
  g_free(name);
  return wraps;
}

/* 0 unless the caller has just one line that calls it. */
static uint32_t only_call_line(const xg_profile *profile, const xg_function *caller,
                               const xg_function *callee) {
  GArray *lines =
      xg_edge_sites(profile, &(xg_edge){.caller = (uint32_t)(caller - profile->functions),
                                        .callee = (uint32_t)(callee - profile->functions)});
  const uint32_t line = lines && lines->len == 1 ? g_array_index(lines, uint32_t, 0) : 0;
  g_clear_pointer(&lines, g_array_unref);
  return line;
}

/* A static program holds its libraries, which then show by their lack of source, or else by their
 * names. */
static size_t count_library_frames(const xg_profile *profile, const xg_function *const *frames,
                                   size_t count) {
  size_t inner = 0;
  while (inner < count && frames[inner]->library)
    inner++;
  size_t bare = 0;
  while (!inner && bare < count && !xg_function_location(profile, frames[bare]).file)
    bare++;
  if (bare == count)
    for (bare = 0;
         bare < count && g_regex_match_simple(IN_LIBC, frames[bare]->name, G_REGEX_RAW, 0);)
      bare++;
  return inner || bare == count ? inner : bare;
}

/* Rust builds its conditions on a bare futex, so only the frames around that tell. */
static bool awaits_signal(const xg_function *library, const xg_function *const *frames,
                          size_t count) {
  bool found = library && g_regex_match_simple("cond|^sem_|^cnd_", library->name, G_REGEX_RAW, 0);
  for (size_t i = 0; i < count && !found; i++)
    found = strstr(frames[i]->name, "Condvar");
  return found;
}

xg_wait_site xg_wait_site_of(const xg_profile *profile, const xg_function *const *frames,
                             size_t count, bool of_release, xg_code_place place,
                             xg_line_finder lines) {
  const size_t innermost = count_library_frames(profile, frames, count);
  size_t own = innermost;
  while (own < count && only_wraps(profile, frames[own], of_release))
    own++;
  own = own < count ? own : innermost;
  xg_wait_site site = {own < count ? frames[own] : NULL, innermost ? frames[innermost - 1] : NULL,
                       0, false};
  site.is_signalled = awaits_signal(site.library, frames, own);
  if (!site.function)
    return site;
  size_t found = 0;
  const xg_source_frame *source = lines.find && place.id == site.function->id
                                      ? lines.find(lines.context, place.id, place.offset, &found)
                                      : NULL;
  site.line = found ? source->line : 0;
  if (!site.line && own)
    site.line = only_call_line(profile, site.function, frames[own - 1]);
  if (!site.line)
    site.line = xg_function_location(profile, site.function).line;
  return site;
}
