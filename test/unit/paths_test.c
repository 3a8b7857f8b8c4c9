#include "record/collect/counting/paths.h"

#include "made_up_program.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { TOP = 1, RARE, USUAL, SHARED, JUMPER, LEAF, STRANGER, ADDRESS = 0x1000 };

static void add_calls(xg_paths *paths, uint32_t caller, uint32_t callee, uint64_t calls) {
  xg_paths_site(paths, callee, (xg_call_site){.return_address = caller, .caller = caller})->calls +=
      calls;
}

static void assert_path(const xg_path *path, const char *ids) {
  assert_int_equal(path->count, strlen(ids));
  for (size_t i = 0; i < path->count; i++)
    assert_int_equal(path->ids[i], ids[i]);
}

static void a_path_has_only_calls_that_were_made(void **state) {
  (void)state;
  xg_functions functions;
  xg_object object;
  make_up_functions(&functions, &object);
  for (uint32_t id = RARE; id <= STRANGER; id++)
    xg_traced_of(&functions, id)->was_counted = true;
  xg_paths paths = {0};
  add_calls(&paths, TOP, RARE, 5);
  add_calls(&paths, TOP, USUAL, 1000);
  add_calls(&paths, RARE, SHARED, 5);
  add_calls(&paths, USUAL, SHARED, 1000);
  add_calls(&paths, SHARED, SHARED, 100000);
  xg_paths_site(&paths, JUMPER, (xg_call_site){.return_address = ADDRESS, .caller = SHARED});
  xg_paths_site(&paths, LEAF,
                (xg_call_site){.return_address = ADDRESS, .caller = JUMPER, .jumps = true});

  xg_path path;
  xg_path_of_stack(&paths, &functions, (xg_unwound_frame[]){{LEAF, ADDRESS}, {0, 0}, {SHARED, 0}},
                   3, &path);
  assert_path(&path, (char[]){SHARED, JUMPER, LEAF, 0});
  xg_path_join(&paths, &functions, TOP, &path);
  assert_path(&path, (char[]){USUAL, SHARED, JUMPER, LEAF, 0});

  add_calls(&paths, RARE, SHARED, 100000);
  xg_paths_refresh(&paths);
  path = (xg_path){{SHARED}, 1};
  xg_path_join(&paths, &functions, TOP, &path);
  assert_path(&path, (char[]){RARE, SHARED, 0});

  path = (xg_path){{STRANGER}, 1};
  xg_path_join(&paths, &functions, TOP, &path);
  assert_path(&path, "");
  xg_paths_clear(&paths);
  free_made_up(&functions, &object);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_path_has_only_calls_that_were_made)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
