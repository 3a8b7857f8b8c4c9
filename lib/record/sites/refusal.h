/* Why a site or a function is left as it is. site.c has a sentence for each. */
#ifndef XG_RECORD_SITES_REFUSAL_H
#define XG_RECORD_SITES_REFUSAL_H

typedef enum {
  XG_ACCEPTED,
  XG_REFUSED_UNKNOWN_CODE,
  XG_REFUSED_CHANGED_CODE,
  XG_REFUSED_LIVE_FLAGS,
  XG_REFUSED_NO_UNWIND_TABLE,
  XG_REFUSED_UNDECODABLE,
  XG_REFUSED_ENTERED_MIDWAY,
  XG_REFUSED_UNKNOWN_FLOW,
  XG_REFUSED_ODD_STACK,
  XG_REFUSED_NO_ROOM,
  XG_REFUSED_WITH_FUNCTION, /* another site of its function was */
  XG_REFUSALS
} xg_refusal;

#endif
