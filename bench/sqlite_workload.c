/* Usage: sqlite THREADS ROUNDS
 * Each thread fills, queries and updates a database of its own, in memory, ROUNDS times. */
#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <xgraph/fdr.h>

enum { ROWS = 2000, MOST_THREADS = 64 };

static long rounds;

static void check(sqlite3 *database, int status) {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
    return;
  fprintf(stderr, "sqlite: %s\n", sqlite3_errmsg(database));
  exit(1);
}

static void execute(sqlite3 *database, const char *sql) {
  check(database, sqlite3_exec(database, sql, NULL, NULL, NULL));
}

/* Runs a statement `times` times, with a random row number as its parameter. */
static void repeat(sqlite3 *database, const char *sql, int times, unsigned *seed) {
  sqlite3_stmt *statement;
  check(database, sqlite3_prepare_v2(database, sql, -1, &statement, NULL));
  for (int i = 0; i < times; i++) {
    sqlite3_bind_int(statement, 1, rand_r(seed) % ROWS);
    while (sqlite3_step(statement) == SQLITE_ROW)
      sqlite3_column_text(statement, 0);
    check(database, sqlite3_reset(statement));
  }
  sqlite3_finalize(statement);
}

static void run_round(unsigned *seed) {
  sqlite3 *database;
  sqlite3_open(":memory:", &database);
  execute(database, "CREATE TABLE orders(id INTEGER PRIMARY KEY, customer, item, price);"
                    "CREATE INDEX by_customer ON orders(customer); BEGIN");
  repeat(database, "INSERT INTO orders VALUES(NULL, ?1 % 200, printf('item %d', ?1), ?1 * 0.37)",
         ROWS, seed);
  execute(database, "COMMIT");
  repeat(database, "SELECT item FROM orders WHERE id = ?1", ROWS, seed);
  repeat(database, "SELECT sum(price) FROM orders WHERE customer = ?1 % 200", ROWS / 4, seed);
  repeat(database, "UPDATE orders SET price = price + 1 WHERE id = ?1", ROWS / 4, seed);
  repeat(database, "SELECT item FROM orders WHERE id > ?1 GROUP BY item ORDER BY max(price)", 2,
         seed);
  repeat(database, "DELETE FROM orders WHERE id = ?1", ROWS / 8, seed);
  sqlite3_close(database);
}

static void *run_thread(void *seed) {
  for (long i = 0; i < rounds; i++)
    run_round(seed);
  return NULL;
}

int main(int argc, char **argv) {
  long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
  if (count < 1 || count > MOST_THREADS) {
    fputs("usage: sqlite THREADS ROUNDS\n", stderr);
    return 2;
  }
  rounds = strtol(argv[2], NULL, 10);
  pthread_t threads[MOST_THREADS];
  unsigned seeds[MOST_THREADS];
  for (unsigned i = 0; i < count; i++) {
    seeds[i] = i + 1;
    pthread_create(&threads[i], NULL, run_thread, &seeds[i]);
  }
  for (long i = 0; i < count; i++)
    pthread_join(threads[i], NULL);
  return 0;
}
