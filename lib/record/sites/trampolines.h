/* Carries out a plan for one load of an object. Each entry and exit gets a sled in its trampoline,
 * so from there on a plain function is like one that clang has instrumented. */
#ifndef XG_RECORD_SITES_TRAMPOLINES_H
#define XG_RECORD_SITES_TRAMPOLINES_H

#include "record/tracee/object.h"
#include "x86/trampoline.h"

/* What will be asked of an object's sites. */
typedef struct {
  bool has_ring, may_count;
  bool standby;
  bool changes_modes; /* single functions are switched while the program runs */
} xg_image_use;

typedef struct {
  uint32_t at; /* in the trampolines */
  uint32_t id;
  xg_sled_kind kind;
  uint8_t room_at, guard_bytes; /* as in xg_site */
  uint64_t body;                /* likewise */
  uint64_t source;              /* the object's own sled, which is to jump to `start`; or 0 */
  uint32_t start;
} xg_trampoline_sled;

typedef struct xg_trampolines {
  const xg_object *object; /* borrowed; it may have no plan */
  uint64_t bias;
  xg_x86_trampolines out;        /* only the rows are kept once it is placed */
  GArray *sleds;                 /* of xg_trampoline_sled */
  struct xg_move_labels *labels; /* for each of the plan's moves */
  bool *changed;                 /* for each of its functions: something else has patched it */
  /* No runtime can stand in for a static program's _dl_find_object, so its trampoline answers.
   * These are that function, and the offset of the words that it reads; or 0. */
  uint32_t table_finder, table_words;
  uint64_t address;
  size_t size;
  /* The stubs, which lie before the trampolines. */
  uint64_t stubs_address;
  GArray *stub_rows; /* of xg_x86_row */
} xg_trampolines;

void xg_trampolines_make(xg_trampolines *trampolines, const xg_object *object, uint64_t bias,
                         xg_image_use use);
void xg_trampolines_clear(xg_trampolines *trampolines);
/* Whether the function's edits are made. */
bool xg_trampolines_serve(const xg_trampolines *trampolines, uint32_t function);

/* Where a copy of the object's code has that many bytes, or NULL. */
typedef uint8_t *xg_code_finder(const void *context, uint64_t address, size_t size);
/* Leaves out the functions whose bytes in the copy are not those of the file. */
void xg_trampolines_check(xg_trampolines *trampolines, xg_code_finder *find, const void *context);
/* Writes them to `bytes`, which will lie at `address`, and edits the copy. False if something is
 * out of reach. */
bool xg_trampolines_place(xg_trampolines *trampolines, uint8_t *bytes, uint64_t address,
                          uint64_t landing_stub, xg_code_finder *find, const void *context);

/* What an address of the process stands for. */
typedef struct {
  uint32_t id;      /* of its function, or 0 */
  uint64_t address; /* in the object's code as it was; for a stub, the same address */
  uint32_t depth;   /* by how much rsp would be higher there */
  bool in_stub;     /* so much above rsp lies the address that it returns to */
} xg_origin;

/* False unless it lies in a trampoline, a stub or an island. Does not set the id. */
bool xg_trampolines_locate(const xg_trampolines *trampolines, uint64_t address, xg_origin *origin);
/* Where a thread that was stopped at an address must go on once the code is patched. */
uint64_t xg_trampolines_resume_at(const xg_trampolines *trampolines, uint64_t address);
/* Where the instruction at an address runs: there, or in a trampoline. */
uint64_t xg_trampolines_copy_of(const xg_trampolines *trampolines, uint64_t address);

#endif
