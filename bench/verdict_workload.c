/* Usage: verdict [calls | FUNCTION FRACTION]
 * A short run of SQLite, for bench/verdict.py. With "calls", it calls instrFunc twice as often.
 * With a function, each call of that lasts longer by the fraction. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define UNTRACED __attribute__((xray_never_instrument))

enum { ROWS = 150, TEXT_BYTES = 4000 };

static const char *change = "";
static double extra;

UNTRACED static long nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000L + now.tv_nsec;
}

/* verdict.py patches these two into the start and end of some functions of SQLite. */
long slow_down_begin(const char *function);
void slow_down_end(const long *start);

UNTRACED long slow_down_begin(const char *function) {
  return strcmp(function, change) == 0 ? nanoseconds() : 0;
}

UNTRACED void slow_down_end(const long *start) {
  if (!*start)
    return;
  long end = nanoseconds();
  end += (long)((double)(end - *start) * extra);
  while (nanoseconds() < end)
    continue;
}

static void check(sqlite3 *database, int status) {
  if (status == SQLITE_OK)
    return;
  fprintf(stderr, "sqlite: %s\n", sqlite3_errmsg(database));
  exit(1);
}

static void execute(sqlite3 *database, const char *sql) {
  check(database, sqlite3_exec(database, sql, NULL, NULL, NULL));
}

static sqlite3_stmt *prepare(sqlite3 *database, const char *sql) {
  sqlite3_stmt *statement;
  check(database, sqlite3_prepare_v2(database, sql, -1, &statement, NULL));
  return statement;
}

static void run(sqlite3_stmt *statement, const char *text) {
  sqlite3_bind_text(statement, 1, text, -1, SQLITE_STATIC);
  while (sqlite3_step(statement) == SQLITE_ROW)
    continue;
  check(sqlite3_db_handle(statement), sqlite3_reset(statement));
}

/* The notes differ from run to run, so that call counts vary as they do in a real test. */
static void take_notes(sqlite3 *database) {
  const char *sql[] = {
      "INSERT INTO notes VALUES(NULL, abs(random()) % 40, ?1)",
      strcmp(change, "calls") == 0 ? "SELECT instr(?1, 'zz') + instr(?1, 'zy')"
                                   : "SELECT instr(?1, 'zz')",
      "SELECT upper(?1), hex(?1)",
      "SELECT count(*), length(?1) FROM notes WHERE author = unicode(?1) % 40",
  };
  enum { STATEMENTS = sizeof sql / sizeof *sql };
  sqlite3_stmt *statements[STATEMENTS];
  for (int i = 0; i < STATEMENTS; i++)
    statements[i] = prepare(database, sql[i]);
  unsigned seed = (unsigned)getpid();
  char text[TEXT_BYTES + 1] = "";
  for (int row = 0; row < ROWS; row++) {
    for (int i = 0; i < TEXT_BYTES; i++)
      text[i] = (char)('a' + rand_r(&seed) % 25);
    for (int i = 0; i < STATEMENTS; i++)
      run(statements[i], text);
  }
  for (int i = 0; i < STATEMENTS; i++)
    sqlite3_finalize(statements[i]);
}

int main(int argc, char **argv) {
  change = argc > 1 ? argv[1] : "";
  extra = argc > 2 ? strtod(argv[2], NULL) : 0;
  sqlite3 *database;
  sqlite3_open(":memory:", &database);
  execute(database, "CREATE TABLE notes(id INTEGER PRIMARY KEY, author, body);"
                    "CREATE INDEX by_author ON notes(author); BEGIN");
  take_notes(database);
  execute(database, "COMMIT; SELECT length(replace(group_concat(body), 'z', 'y')) FROM notes;"
                    "DELETE FROM notes WHERE author % 4 = 0");
  sqlite3_close(database);
  return 0;
}
