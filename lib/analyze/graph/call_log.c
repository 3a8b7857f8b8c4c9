#include "analyze/graph/call_log.h"

#include "analyze/graph/edge_table.h"
#include "support/limits.h"

_Static_assert(XG_MAX_FUNCTIONS < UINT32_MAX / XG_CHAPTER_FUNCTIONS, "`ends` holds any caller");

enum { PAGE_BYTES = 4096, PAGE_CALLS = (PAGE_BYTES - sizeof(void *)) / sizeof(xg_logged_call) };

struct xg_log_page {
  struct xg_log_page *previous;
  xg_logged_call calls[PAGE_CALLS];
};

bool xg_call_log_cover(xg_call_log *log, size_t function_count) {
  return XG_COVER(log->counts, log->function_capacity, function_count) &&
         XG_COVER(log->chapters, log->chapter_capacity, xg_chapter_of(function_count) + 1);
}

static bool add_page(xg_call_log *log, xg_chapter *chapter) {
  struct xg_log_page *page =
      log->budget >= PAGE_BYTES ? xg_pool_grow(&log->pool, NULL, 0, PAGE_BYTES) : NULL;
  if (!page)
    return false;
  log->budget -= PAGE_BYTES;
  page->previous = chapter->last;
  *chapter = (xg_chapter){page->calls, page->calls + PAGE_CALLS, page};
  return true;
}

const xg_call *xg_call_log_take(xg_call_log *log, const xg_call *call, const xg_call *end) {
  uint16_t *const counts = log->counts;
  const uint16_t allowance = log->allowance;
  for (; call < end && !(call->flags & (XG_NO_SAMPLE | XG_KEY_FLAGS)); call++) {
    const uint32_t callee = call->function;
    xg_chapter *chapter = &log->chapters[xg_chapter_of(callee)];
    if (counts[callee] >= allowance || (call->duration | call->self) > UINT32_MAX ||
        (XG_UNLIKELY(chapter->next == chapter->end) && !add_page(log, chapter)))
      break;
    counts[callee]++;
    __builtin_prefetch((const void *)((uintptr_t)chapter->next + XG_CACHE_LINE), 1);
    *chapter->next++ =
        (xg_logged_call){call->caller * XG_CHAPTER_FUNCTIONS + callee % XG_CHAPTER_FUNCTIONS,
                         (uint32_t)call->duration, (uint32_t)call->self};
  }
  return call;
}

void xg_call_log_spread(const xg_call_log *log, size_t chapter, xg_logged_call **places) {
  const xg_chapter *own = chapter < log->chapter_capacity ? &log->chapters[chapter] : NULL;
  for (const struct xg_log_page *page = own ? own->last : NULL; page; page = page->previous) {
    const xg_logged_call *end = page == own->last ? own->next : page->calls + PAGE_CALLS;
    const struct xg_log_page *coming = page->previous ? page->previous : page;
    for (const xg_logged_call *call = page->calls; call < end; call++) {
      __builtin_prefetch(&coming->calls[call - page->calls]);
      *places[call->ends % XG_CHAPTER_FUNCTIONS]++ = *call;
    }
  }
}

void xg_call_log_clear(xg_call_log *log) {
  g_free(log->counts);
  g_free(log->chapters);
  xg_pool_clear(&log->pool);
  *log = (xg_call_log){0};
}
