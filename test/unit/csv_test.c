#include "support/text/number.h"
#include "syntax/csv.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static bool is_header(const xg_csv_row *row) {
  return xg_csv_column(row, "name") >= 0 && xg_csv_column(row, "time") >= 0;
}

static xg_error *describe_rows(xg_csv *csv, GString *seen) {
  int name = xg_csv_column(xg_csv_header(csv), "name");
  int time = xg_csv_column(xg_csv_header(csv), "time");
  const xg_csv_row *row;
  xg_error *error;
  while (!(error = xg_csv_next(csv, &row)) && row) {
    double value;
    if ((error = xg_csv_check_width(csv, row)) || (error = xg_csv_number(csv, row, time, &value)))
      break;
    g_string_append_printf(seen, "%zu>%zu[%s]%g ", row->line, row->cells[name].indent,
                           xg_csv_text(row, name), value);
  }
  return error;
}

/* Rows read as "LINE>INDENT[NAME]TIME ", then the start of any error. */
static void expect(const char *text, const char *expected) {
  char *path;
  close(g_file_open_tmp(NULL, &path, NULL));
  assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  xg_input *input;
  assert_null(xg_input_open(path, &input));
  unlink(path);
  g_free(path);
  assert_true(xg_csv_has_header(input, is_header));

  xg_csv *csv;
  assert_null(xg_csv_open(input, is_header, &csv));
  GString *seen = g_string_new(NULL);
  xg_error *error = describe_rows(csv, seen);
  if (error) {
    g_string_append(seen, xg_error_message(error));
    g_string_truncate(seen, strlen(expected));
  }
  assert_string_equal(seen->str, expected);
  g_string_free(seen, TRUE);
  xg_error_free(error);
  xg_csv_close(csv);
  xg_input_close(input);
}

static void the_header_settles_the_separator(void **state) {
  (void)state;
  expect("name,time\na;b,1\n", "2>0[a;b]1 ");
  expect("Time;Name;\r\n1;a,b;\r\n", "2>0[a,b]1 ");
  expect("name\tx\ttime\n\t\t2", "2>0[]2 ");
  expect("name | time\na | \n", "2>0[a]nan ");
}

static void titles_and_empty_rows_are_skipped(void **state) {
  (void)state;
  expect("\"My report\n\nname,time\n  \n,\n\"a\nb\",1\n\nc,2\n,,\n", "6>0[a\nb]1 9>0[c]2 ");
}

static void indents_survive_quotes(void **state) {
  (void)state;
  expect("name,time\n  \"f<a,b>\",1\n\"   g\",2\n h\"x,3\n", "2>2[f<a,b>]1 3>3[g]2 4>1[h\"x]3 ");
  expect("time,name\n1,  \"f,\"\"\"\n", "2>2[f,\"]1 ");
}

static void damage_is_reported(void **state) {
  (void)state;
  expect("name,time\na,1\n\"b,2\n", "2>0[a]1 line 3: a quoted cell is not closed");
  expect("name,time\n\"a,1\n\"b\",2\n", "line 2: a quoted cell is not closed");
  expect("name,time,x\na,1", "line 2: the row has 2 of the header's 3 cells");
  expect("name,time\na,1,5\n", "line 2: the row has 3 cells");
  expect("name,time\na,1s\n", "line 2, column 'time': '1s' is not a number");
}

static void other_cells_settle_ambiguous_numbers(void **state) {
  (void)state;
  expect("name;time\na;1,234\nb;0,5\nc;1.234\n", "2>0[a]1.234 3>0[b]0.5 4>0[c]1234 ");
  expect("name;time\na;1,234\nb;0.5\n", "2>0[a]1234 3>0[b]0.5 ");
  expect("name;time\na;1.234\n", "2>0[a]1.234 ");
  expect("name;time\na;1,234\n", "line 2, column 'time': '1,234' could hold");
  expect("name;time\na;1.234\nb;0,5\nc;0.5\n", "line 2, column 'time': '1.234' could hold");
}

static void numbers_are_strict(void **state) {
  (void)state;
  static const struct {
    const char *text;
    double value;
  } good[] = {{"1,234.5", 1234.5}, {"1.234,5", 1234.5},   {"1 234 567", 1234567},
              {"0,123", 0.123},    {"1,36E-06", 1.36e-6}, {"\u22122", -2},
              {".5", 0.5},         {"1234,567", 1234.567}};
  for (size_t i = 0; i < G_N_ELEMENTS(good); i++) {
    double value;
    assert_null(xg_number_parse(good[i].text, 0, &value));
    assert_true(value == good[i].value);
  }
  static const char *const bad[] = {"",      "-",     ".",     "inf", "nan", "0x10",
                                    "1e999", "1,2,3", "1.2.3", "1 2", "--1", "1e"};
  for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
    assert_int_equal(xg_number_marks(bad[i]), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_header_settles_the_separator),
      cmocka_unit_test(titles_and_empty_rows_are_skipped),
      cmocka_unit_test(indents_survive_quotes),
      cmocka_unit_test(damage_is_reported),
      cmocka_unit_test(other_cells_settle_ambiguous_numbers),
      cmocka_unit_test(numbers_are_strict),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
