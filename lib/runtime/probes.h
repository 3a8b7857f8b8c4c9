/* A probe tells the runtime how to find a value at one entry of a function, for --label and --span.
 * `record` writes the probes into the arena. */
#ifndef XG_RUNTIME_PROBES_H
#define XG_RUNTIME_PROBES_H

#include <stdbool.h>
#include <stdint.h>

enum { XG_MOST_PROBES = 128, XG_MOST_LOADS = 6, XG_LONGEST_TEXT = 200, XG_WORD_BITS = 64 };

/* The first six are the registers for integer arguments, in order. */
typedef enum {
  XG_FROM_RDI,
  XG_FROM_RSI,
  XG_FROM_RDX,
  XG_FROM_RCX,
  XG_FROM_R8,
  XG_FROM_R9,
  XG_FROM_STACK, /* the address of the first argument there */
  XG_FROM_ZERO,
  XG_OPERAND_BASES
} xg_operand_base;

/* The base plus `start`; then for each load, the word at that address plus its offset; and last,
 * some bits of the result. */
typedef struct {
  uint64_t start;
  int32_t offsets[XG_MOST_LOADS];
  uint8_t base, loads;
  uint8_t low_bit, bits;
  uint8_t is_signed;
} xg_operand;

typedef enum {
  XG_FORM_NUMBER,
  XG_FORM_TEXT,         /* `value` points to it. It ends at a zero, or after `length` bytes */
  XG_FORM_COUNTED_TEXT, /* it has just `length` bytes */
  XG_FORM_LIBCXX_STRING /* `value` points to a std::string of LLVM's library */
} xg_value_form;

typedef enum { XG_FOR_LABEL, XG_FOR_SPAN_START, XG_FOR_SPAN_END } xg_probe_purpose;

typedef struct {
  uint64_t site; /* as xg_registers has it */
  uint32_t id;
  uint8_t form, purpose;
  xg_operand value, length;
} xg_probe;

/* The end of an XG_MARK_VALUE's payload, after any text. It lies in the chunk just before the mark.
 */
typedef struct {
  uint64_t number; /* or a text's hash */
  uint64_t began;  /* `record` fills it in for a span's end: the tick of its start, or 0 */
} xg_probed_value;

/* That mark's `value` is the probe's index, and these. `record` sets the last. */
enum {
  XG_VALUE_PROBE_MASK = 0xff,
  XG_VALUE_UNREAD = 1 << 8,
  XG_VALUE_FIRST = 1 << 9, /* of its entry */
  XG_VALUE_JOINED = 1 << 10,
};

#endif
