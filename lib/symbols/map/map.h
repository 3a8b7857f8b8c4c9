/* The instrumentation map of one program or shared object. Not thread-safe: names and source lines
 * are looked up when they are first asked for. */
#ifndef XG_SYMBOLS_MAP_MAP_H
#define XG_SYMBOLS_MAP_MAP_H

#include "profile/profile.h"
#include "support/containers/index.h"
#include "support/input.h"

/* A trace's id is an object's number, then the function's id within that object's map. */
enum { XG_OBJECT_SHIFT = 24, XG_OBJECTS = 256 };

#define XG_MAP_SECTION "xray_instr_map"
#define XG_BOLT_SECTION ".note.bolt_info"
#define XG_INSTRUMENT_FLAGS "-fxray-instrument -fxray-instruction-threshold=1"

typedef enum {
  XG_SLED_ENTRY,
  XG_SLED_EXIT,
  XG_SLED_TAIL_EXIT,
  XG_SLED_ENTRY_WITH_ARGUMENT,
  XG_SLED_CUSTOM_EVENT,
  XG_SLED_TYPED_EVENT,
  XG_SLED_KINDS,
} xg_sled_kind;

/* As YAML maps spell them. */
extern const char *const xg_sled_kind_names[XG_SLED_KINDS];

/* A place in the code that the runtime can patch. */
typedef struct {
  uint64_t address, function;
  uint32_t id;
  uint8_t kind, version;
  bool always_instrument;
} xg_sled;

enum { XG_SLED_BYTES = 11 };

/* Where a call or jump goes. With neither an id nor a symbol, it goes through a pointer. */
typedef struct {
  uint32_t id;        /* in the same map */
  uint32_t line;      /* of a call */
  const char *symbol; /* of another object */
} xg_reference;

/* The functions that a compiler makes of a C++ coroutine. */
typedef enum {
  XG_NO_PART,
  XG_RAMP,    /* has the coroutine's own name, and makes its frame */
  XG_HELPS,   /* clang's wrapper around await_suspend, which needs no events */
  XG_RESUMES, /* clang's */
  XG_ACTS,    /* gcc's, which the other two parts call too */
  XG_DESTROYS,
} xg_coroutine_part;

/* Read the symbol, name and location through the functions below. */
typedef struct {
  uint32_t id;
  bool entered; /* an entry sled was seen */
  bool folded;  /* several were, since the linker made one function of identical ones */
  bool library; /* it is a system library's */
  bool dormant; /* the program does not import it, as far as is known */
  bool located, scanned;
  bool polls; /* read it through xg_map_is_poll */
  /* Only the recorder sets these four. */
  bool frees;         /* it is operator delete or the like */
  uint32_t set_words; /* of a coroutine: a bit for each word of its frame that its ramp sets */
  uint8_t part;       /* an xg_coroutine_part */
  uint32_t
      coroutine; /* of a part: the id of its ramp, or of the part that resumes if there is none */
  uint64_t address;
  const char *module; /* NULL unless the map holds the functions of several objects */
  const char *symbol, *name;
  xg_location location;
  GArray *jumps, *calls; /* of xg_reference, or NULL */
} xg_map_function;

typedef struct {
  const char *path;    /* the file that was read */
  const char *module;  /* the base name of the binary, or NULL */
  const char *package; /* that installed the binary, if that matters for its names; or NULL */
  xg_map_function *functions;
  size_t function_count, function_capacity;
  xg_index positions; /* by id, from 1 */
  xg_index starts;    /* ids by address, once needed */
  bool knows_jumps;
  bool knows_panics;
  xg_index panics; /* see polls.c */
  xg_sled *sleds;
  size_t sled_count, sled_capacity;
  struct xg_binary *binary; /* where to look up what is missing, or NULL */
  GStringChunk *strings;
} xg_map;

xg_map *xg_map_create(const char *path);
void xg_map_free(xg_map *map); /* accepts NULL */
/* Reads an ELF or Mach-O binary, or a YAML map. */
xg_error *xg_map_read(xg_input *input, xg_map **out);
/* The same, but an ELF binary may have no sleds. */
xg_error *xg_map_read_program(xg_input *input, xg_map **out);
/* xg_map_read from a path, which errors name. */
xg_error *xg_map_open(const char *path, xg_map **out);

/* NULL if the map has no such id. */
xg_map_function *xg_map_find(const xg_map *map, uint32_t id);
/* The name as the file spells it, mangled or not; NULL if it has none. */
const char *xg_map_symbol(xg_map *map, xg_map_function *function);
/* The demangled name. Without a symbol it is MODULE+0xADDRESS, or NULL if those are not known. */
const char *xg_map_name(xg_map *map, xg_map_function *function);
/* Whether it is the body of Rust's `async fn` or block, so that each call is one poll. */
bool xg_map_is_poll(xg_map *map, xg_map_function *function);
xg_location xg_map_location(xg_map *map, xg_map_function *function);

/* The function that starts at an address, or NULL. */
xg_map_function *xg_map_function_at(xg_map *map, uint64_t address);
/* Finds where the tail calls of all functions go, if the machine code tells. */
void xg_map_find_jumps(xg_map *map);
/* The function's direct calls and tail calls that have a line, or NULL. */
const GArray *xg_map_calls(xg_map *map, xg_map_function *function);

/* For the readers of maps. */

void xg_add_reference(GArray **references, xg_reference reference);

/* Finds the function or else appends it, which may move the others. */
xg_error *xg_map_add_function(xg_map *map, uint32_t id, xg_map_function **function);
/* A sled with id 0 is numbered as the runtime does: by the runs of one function address. */
xg_error *xg_map_add_sled(xg_map *map, xg_sled sled, xg_map_function **function);
/* A copy that lives as long as the map. */
xg_error *xg_map_keep_text(xg_map *map, const char *text, size_t size, const char **copy);

#define XG_NOT_LINKED                                                                              \
  "this is an object file, and functions get their ids only when they are linked; name the "       \
  "program or shared object"
#define XG_NO_SLEDS "it has no XRay instrumentation; compile and link with " XG_INSTRUMENT_FLAGS
#define XG_NAME_THE_PROGRAM                                                                        \
  "name the instrumented program, or what `xgraph extract --symbolize` wrote for it"

/* The input must be complete. */
xg_error *xg_map_read_elf(xg_map *map, const xg_input *input);
xg_error *xg_map_read_yaml(xg_map *map, const xg_input *input);

#endif
