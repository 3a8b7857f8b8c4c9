/* What `snapshot` and `record` say to each other. */
#ifndef XG_RECORD_SNAPSHOT_MESSAGES_H
#define XG_RECORD_SNAPSHOT_MESSAGES_H

#include "runtime/protocol.h"

enum { XG_LONGEST_WORDS = 4096 };

/* Comes with the descriptor of the file to write. Empty texts and zeros ask for nothing. */
typedef struct {
  xg_greeting greeting; /* only its kind, and the pid that the user named */
  double seconds;       /* to trace for */
  double slow_seconds;
  uint64_t count;
  double overhead;
  char function[XG_LONGEST_WORDS], only[XG_LONGEST_WORDS], skip[XG_LONGEST_WORDS];
} xg_snapshot_request;

typedef enum {
  XG_REPLY_NOTE,
  XG_REPLY_FAILED,
  XG_REPLY_OBJECT, /* comes with its descriptor; `number` is its id_base, and `text` its path */
  XG_REPLY_SAVED,  /* `number` slow calls; `text` is the program's name */
} xg_reply_kind;

typedef struct {
  uint32_t kind, number;
  char text[XG_LONGEST_WORDS];
} xg_snapshot_reply;

#endif
