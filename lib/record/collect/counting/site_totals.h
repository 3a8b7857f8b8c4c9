/* Adds up calls by the place that made them, so that each line of the source has its own count. */
#ifndef XG_RECORD_COLLECT_COUNTING_SITE_TOTALS_H
#define XG_RECORD_COLLECT_COUNTING_SITE_TOTALS_H

#include "profile/recording.h"
#include "record/collect/chain.h"

/* An event has only the low bits of its return address. With the caller's code, those are enough.
 */
typedef struct {
  uint32_t caller, callee;
  uint32_t return_bits; /* or XG_BY_JUMP */
  uint64_t calls, ticks;
} xg_site_tally;

enum { XG_BY_JUMP = 1 << XG_RETURN_BITS };

/* It is too long to be equal to another by chance. */
static inline uint64_t xg_site_key(xg_site_tally site) {
  return xg_pair(site.callee, site.return_bits) + site.caller * UINT64_C(0xD6E8FEB86659FD93);
}

/* `tallies` holds xg_site_tally. */
static inline void xg_tally_site(xg_keyed *tallies, xg_site_tally more) {
  xg_site_tally *tally = xg_keyed_row(tallies, xg_site_key(more), sizeof *tally);
  if (tally)
    *tally = (xg_site_tally){more.caller, more.callee, more.return_bits, tally->calls + more.calls,
                             tally->ticks + more.ticks};
}

/* For a timed call, whose caller's frame lies before its own. */
static inline void xg_tally_frame(xg_keyed *tallies, const xg_open_frame *frame, uint64_t calls,
                                  int64_t duration) {
  xg_tally_site(tallies, (xg_site_tally){frame[-1].id, frame->id,
                                         frame->chain ? XG_BY_JUMP : frame->return_bits, calls,
                                         (uint64_t)MAX(duration, 0)});
}

/* Finds the instructions, and gives the account its totals. */
void xg_locate_sites(const xg_keyed *tallies, const xg_functions *functions, xg_recording *account);

#endif
