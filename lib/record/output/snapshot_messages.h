/* What `snapshot` and `record` say to each other. */
#ifndef XG_RECORD_OUTPUT_SNAPSHOT_MESSAGES_H
#define XG_RECORD_OUTPUT_SNAPSHOT_MESSAGES_H

#include <stdint.h>
#include <sys/stat.h>

enum { XG_LONGEST_WORDS = 4096 };

/* Comes with the descriptor of the file to write. Empty texts and zeros ask for nothing. Any
 * further message asks to finish now, and hanging up calls the snapshot off. */
typedef struct {
  uint32_t pid;   /* that the user named */
  double seconds; /* to trace for */
  double slow_seconds;
  uint64_t count, max_bytes;
  double overhead;
  uint32_t every_call;
  char function[XG_LONGEST_WORDS], only[XG_LONGEST_WORDS], skip[XG_LONGEST_WORDS];
  char library[XG_LONGEST_WORDS];
  char labels[XG_LONGEST_WORDS], spans[XG_LONGEST_WORDS]; /* as xg_probe_specs has them */
} xg_snapshot_request;

typedef enum {
  XG_REPLY_NOTE,
  XG_REPLY_FAILED,
  XG_REPLY_MAPPED,    /* `file` is one that the program has mapped */
  XG_REPLY_OBJECT,    /* comes with its descriptor; `number` is its id_base, and `text` its path */
  XG_REPLY_FUNCTIONS, /* comes with the list of those of the last object, which has no sleds */
  XG_REPLY_CUT,       /* the snapshot ends early for want of room */
  XG_REPLY_SAVED,     /* `number` slow calls; `text` is the program's name */
} xg_reply_kind;

typedef struct {
  uint32_t kind, number;
  struct stat file;
  char text[XG_LONGEST_WORDS];
} xg_snapshot_reply;

#endif
