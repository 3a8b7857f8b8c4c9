#include "read/reader.h"

#include <string.h>

enum { SEARCHED_BYTES = 16 << 20 };

#define READER(reader) extern const xg_reader reader;
#include "read/readers.def"
#undef READER

const xg_reader *const xg_readers[] = {
#define READER(reader) &(reader),
#include "read/readers.def"
#undef READER
    NULL};

/* What people hand us by mistake. */
static const struct {
  const char *start;
  const char *advice;
} strangers[] = {
    {"\177ELF", "this is a program, not a trace; give it with -m, or run it with xgraph record"},
    {"PERFILE2", "this is perf's data; fold its stacks first, as with perf script report "
                 "stackcollapse | xgraph -"},
    {"Ftrace!", "this is uftrace's own data; convert it with uftrace dump --chrome"},
    {"julia_", "this is Julia's list of names; give it with --names, beside llvm_timings.yaml"},
    {"japi", "this is Julia's list of names; give it with --names, beside llvm_timings.yaml"},
    {"\xD0\xCF\x11\xE0",
     "this is an old .xls or a workbook with a password; save it as plain .xlsx or CSV"},
    {"BZh", "this is bzip2 data; unpack it first, or use gzip, xz or zstd"},
    {"digraph", "this is a Graphviz graph, not a trace; draw it with dot"},
    {"version https://git-lfs", "this is a Git LFS pointer; fetch the file with git lfs pull"},
    {"---\n- { id:", "this is an instrumentation map, not a trace; give it with -m"},
    {"---\r\n- { id:", "this is an instrumentation map, not a trace; give it with -m"},
};

static xg_error *find_by_mark(xg_input *input, const xg_reader **reader) {
  char *text;
  xg_error *error = xg_input_peek(input, SEARCHED_BYTES, &text);
  for (const xg_reader *const *row = xg_readers; *row && !error && !*reader; row++)
    if ((*row)->mark &&
        g_regex_match_simple((*row)->mark, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
      *reader = *row;
  g_free(text);
  return error;
}

xg_error *xg_reader_explain(const xg_reader *reader, const xg_input *input, xg_error *error) {
  return !error || reader->claims(input) ? error
                                         : xg_error_wrap(error, "nearly %s input", reader->name);
}

xg_error *xg_reader_find(xg_input *input, const xg_reader **reader) {
  for (const xg_reader *const *row = xg_readers; *row; row++) {
    if ((*row)->claims(input)) {
      *reader = *row;
      return NULL;
    }
  }
  for (size_t i = 0; i < G_N_ELEMENTS(strangers); i++)
    if (g_str_has_prefix(input->head, strangers[i].start))
      return xg_fail("%s", strangers[i].advice);
  *reader = NULL;
  xg_error *error = find_by_mark(input, reader);
  if (error || *reader)
    return error;

  GString *names = g_string_new(NULL);
  for (const xg_reader *const *row = xg_readers; *row; row++)
    g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*row)->name);
  bool text = strlen(input->head) == input->head_size;
  error = input->head_size < 32
              ? xg_fail("not an XRay trace, or one cut short: only %zu bytes, and a header has 32",
                        input->head_size)
              : xg_fail("not an XRay trace, nor %s in any other format that xgraph reads (%s)",
                        text ? "text" : "data", names->str);
  g_string_free(names, TRUE);
  return error;
}
