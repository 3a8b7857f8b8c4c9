#include "replay/match/footing.h"

#include "profile/profile.h"

#include <string.h>

enum { MOST_TRUST = 8192 };

void xg_footing_mark(const xg_footing *footing, uint32_t *on_stack, bool present) {
  on_stack[XG_ROOT] = present;
  for (uint32_t i = 0; i < footing->count; i++)
    on_stack[footing->functions[i]] = present;
}

bool xg_footing_judge(xg_footing *assumed, const xg_footing *real, uint32_t calls) {
  const size_t size = real->count * sizeof *real->functions;
  if (real->depth == assumed->depth && real->top == assumed->top && real->count == assumed->count &&
      memcmp(real->functions, assumed->functions, size) == 0) {
    assumed->trust = MIN(assumed->trust + calls, MOST_TRUST);
    return true;
  }
  if (assumed->trust >= calls) {
    assumed->trust -= calls;
    return false;
  }
  assumed->depth = real->depth;
  assumed->top = real->top;
  assumed->count = real->count;
  memcpy(assumed->functions, real->functions, size);
  assumed->trust = MIN(calls - assumed->trust, MOST_TRUST);
  assumed->version++;
  return false;
}
