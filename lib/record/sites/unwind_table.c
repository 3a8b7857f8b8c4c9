#include "record/sites/unwind_table.h"

#include "runtime/messages.h"
#include "support/containers/array.h"

#include <dwarf.h>
#include <string.h>

enum { RSP = 7, RIP = 16, WORD = 8, ROWS_IN_AN_ENTRY = 32 };
enum { ROW_BYTES = 26, ENTRY_BYTES = 32, FIXED_BYTES = 256, MOST_STUB_ROWS = 512 };
/* libgcc tells the frame that catches an exception by its address, which therefore must not be a
 * trampoline's too. Other unwinders take that address for rsp, so it differs only where it must. */
enum { OWN_FRAME_BYTES = 4 };

typedef struct {
  uint8_t *bytes;
  size_t size;
  uint64_t address;
  GArray *index;                   /* of xg_unwind_index_row */
  size_t of_stubs, of_trampolines; /* the offsets of their common entries */
  xg_index in_try;                 /* original addresses */
} writer;

static void put(writer *out, const void *bytes, size_t size) {
  memcpy(out->bytes + out->size, bytes, size);
  out->size += size;
}

static void put_byte(writer *out, unsigned byte) {
  out->bytes[out->size++] = (uint8_t)byte;
}

static void put_number(writer *out, uint64_t number) {
  put(out, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
}

static void end_entry(writer *out, size_t start) {
  while (out->size % sizeof(uint32_t))
    put_byte(out, DW_CFA_nop);
  memcpy(out->bytes + start, &(uint32_t){(uint32_t)(out->size - start - sizeof(uint32_t))},
         sizeof(uint32_t));
}

static size_t put_common_entry(writer *out, bool is_signal_frame) {
  static const uint8_t of_stub[] = {DW_CFA_def_cfa, RSP, WORD, DW_CFA_offset | RIP, 1};
  static const uint8_t of_trampoline[] = {DW_CFA_def_cfa, RSP, 0};
  enum { VERSION = 1, MINUS_A_WORD = 0x78 };
  const size_t start = out->size;
  put_number(out, 0);
  put_number(out, 0);
  put_byte(out, VERSION);
  const char *augmentation = is_signal_frame ? "zRS" : "zR";
  put(out, augmentation, strlen(augmentation) + 1);
  put(out, (uint8_t[]){1, MINUS_A_WORD, RIP, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4}, 5);
  put(out, is_signal_frame ? of_trampoline : of_stub,
      is_signal_frame ? sizeof of_trampoline : sizeof of_stub);
  end_entry(out, start);
  return start;
}

static void put_row(writer *out, const xg_x86_row *row, const xg_x86_row *before, uint64_t bias) {
  const uint32_t distance = before ? row->at - before->at : 0;
  if (distance >= DW_CFA_advance_loc) {
    put_byte(out, DW_CFA_advance_loc4);
    put_number(out, distance);
  } else if (distance) {
    put_byte(out, DW_CFA_advance_loc | distance);
  }
  const bool in_try = xg_index_find(&out->in_try, row->original);
  const bool changes = in_try != (before && xg_index_find(&out->in_try, before->original));
  const uint32_t offset = row->depth + (!row->original ? WORD : in_try ? OWN_FRAME_BYTES : 0);
  if (changes || row->depth != (before ? before->depth : 0))
    put(out, (uint8_t[]){DW_CFA_def_cfa_offset, (uint8_t)(offset | 0x80), (uint8_t)(offset >> 7)},
        3);
  if (changes)
    put(out,
        (uint8_t[]){DW_CFA_val_expression, RSP, 2, DW_OP_lit0 + (in_try ? OWN_FRAME_BYTES : 0),
                    DW_OP_minus},
        5);
  if (!row->original || (before && before->original == row->original))
    return;
  put(out, (uint8_t[]){DW_CFA_val_expression, RIP, 1 + WORD, DW_OP_const8u}, 4);
  put(out, &(uint64_t){bias + row->original}, WORD);
}

/* The rows count from `base`, and the last lasts until `end`. */
static void put_entries(writer *out, const xg_x86_row *rows, size_t count, uint64_t base,
                        uint64_t end, uint64_t bias) {
  for (size_t first = 0, next; first < count; first = next) {
    next = MIN(count, first + ROWS_IN_AN_ENTRY);
    const size_t start = out->size;
    const uint64_t code = base + rows[first].at;
    put_number(out, 0);
    put_number(out, out->size - (rows->original ? out->of_trampolines : out->of_stubs));
    put_number(out, code - (out->address + out->size));
    put_number(out, (next < count ? base + rows[next].at : end) - code);
    put_byte(out, 0);
    for (size_t i = first; i < next; i++)
      put_row(out, &rows[i], i > first ? &rows[i - 1] : NULL, bias);
    end_entry(out, start);
    const xg_unwind_index_row row = {(int32_t)(code - out->address), (int32_t)start};
    g_array_append_val(out->index, row);
  }
}

static size_t put_islands(writer *out, const xg_trampolines *trampolines, xg_unwind_table *table) {
  size_t count = 0;
  if (!trampolines->object->plan)
    return 0;
  XG_EACH_PLANNED(xg_edit, edit, trampolines->object->plan, XG_PLAN_EDITS) {
    if (!xg_is_island(edit) || !xg_trampolines_serve(trampolines, edit->function))
      continue;
    const uint64_t bias = trampolines->bias;
    table->first_island = count++ ? table->first_island : bias + edit->at;
    table->last_island = bias + edit->at;
    if (out)
      put_entries(out, &(xg_x86_row){edit->at, edit->to, 0}, 1, bias, bias + edit->at + edit->size,
                  bias);
  }
  return count;
}

size_t xg_unwind_table_size(const xg_trampolines *trampolines) {
  const size_t islands = put_islands(NULL, trampolines, &(xg_unwind_table){0}),
               rows = trampolines->out.rows->len + MOST_STUB_ROWS;
  return FIXED_BYTES + (rows + islands) * ROW_BYTES +
         (rows / ROWS_IN_AN_ENTRY + islands) * ENTRY_BYTES;
}

static int compare_rows(const void *a, const void *b) {
  return XG_COMPARE(((const xg_unwind_index_row *)a)->code, ((const xg_unwind_index_row *)b)->code);
}

/* As .eh_frame_hdr has it. */
static void put_index(writer *out, size_t entries) {
  enum { VERSION = 1 };
  const int32_t start = (int32_t)out->size;
  put(out,
      (uint8_t[]){VERSION, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                  DW_EH_PE_datarel | DW_EH_PE_sdata4},
      4);
  put_number(out, entries - out->size);
  put_number(out, out->index->len);
  g_array_sort(out->index, compare_rows);
  for (guint i = 0; i < out->index->len; i++) {
    const xg_unwind_index_row row = g_array_index(out->index, xg_unwind_index_row, i);
    put(out, &(xg_unwind_index_row){row.code - start, row.entry - start}, sizeof row);
  }
}

void xg_write_unwind_table(const xg_trampolines *trampolines, uint8_t *bytes, uint64_t address) {
  xg_unwind_table table = {.start = trampolines->stubs_address,
                           .end = trampolines->address + trampolines->size};
  writer out = {.bytes = bytes,
                .size = sizeof table,
                .address = address,
                .index = g_array_new(FALSE, FALSE, sizeof(xg_unwind_index_row))};
  if (trampolines->object->plan) {
    XG_EACH_PLANNED(xg_move, move, trampolines->object->plan, XG_PLAN_MOVES) {
      if (move->actions & XG_MOVE_IN_TRY)
        xg_index_add(&out.in_try, move->at, true);
    }
  }
  out.of_stubs = put_common_entry(&out, false);
  out.of_trampolines = put_common_entry(&out, true);
  const GArray *stubs = trampolines->stub_rows, *rows = trampolines->out.rows;
  put_entries(&out, (const xg_x86_row *)(void *)stubs->data, MIN(stubs->len, MOST_STUB_ROWS),
              trampolines->stubs_address, trampolines->address, 0);
  put_entries(&out, (const xg_x86_row *)(void *)rows->data, rows->len, trampolines->address,
              table.end, trampolines->bias);
  put_islands(&out, trampolines, &table);
  put_number(&out, 0);
  table.index = address + out.size;
  put_index(&out, out.of_stubs);
  table.index_bytes = address + out.size - table.index;
  memcpy(bytes, &table, sizeof table);
  if (trampolines->table_words)
    memcpy(bytes - (address - trampolines->address) + trampolines->table_words,
           (uint64_t[]){table.start, table.end, table.index}, 3 * WORD);
  xg_index_clear(&out.in_try);
  g_array_unref(out.index);
}
