/* Input past these limits is refused. docs/reference.md lists them for users. */
#ifndef XG_SUPPORT_LIMITS_H
#define XG_SUPPORT_LIMITS_H

/* A trace, once unpacked. */
#define XG_MAX_TRACE_BYTES (1ULL << 42)

enum {
  XG_MAX_DEPTH = 1 << 22,      /* frames on one stack, with the root */
  XG_MAX_THREADS = 1 << 20,    /* in all inputs together */
  XG_MAX_LANES = 1 << 24,      /* fibers and coroutines that are alive at once */
  XG_MAX_FUNCTIONS = 1 << 22,  /* called functions */
  XG_MAX_EDGES = 1 << 25,      /* pairs of caller and callee */
  XG_MAX_STACKS = 1 << 24,     /* distinct call stacks, where an output needs them */
  XG_MAX_NAME_BYTES = 1 << 20, /* of one function name */
  XG_MAX_WHOLE_FILE = 1 << 30, /* decompressed bytes of a format that is read whole */
  XG_MAX_NESTING = 64,         /* of JSON, YAML and XML */
  XG_MAX_JOBS = 256,
};

#endif
