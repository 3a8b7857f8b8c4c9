/* Usage: shapes SHAPE RECORDS > LOG
 * Writes a basic log of a shape that could trouble a replay. The same arguments give the same log.
 */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RUNTIME_BUFFER = 1024 };

typedef struct {
  const char *name;
  uint32_t functions, callees; /* each function calls that many others */
  uint32_t threads;
  uint32_t depth; /* the most frames on a stack */
  bool plunges;   /* goes all the way down and all the way up, and not at random */
  double decades; /* that the time between two records spreads over */
  uint64_t ticks_per_second;
} shape;

static const shape shapes[] = {
    {"plain", 300, 4, 1, 20, false, 2, 1000000000},
    {"wide", 100000, 10, 1, 20, false, 2, 1000000000},
    {"dense", 2000, 700, 1, 20, false, 2, 1000000000},
    {"threads", 300, 4, 10000, 20, false, 2, 1000000000},
    {"deep", 2, 1, 1, 100000, true, 2, 1000000000},
    {"spread", 300, 4, 1, 3, false, 9, 1000000000},
    {"tsc", 300, 4, 1, 20, false, 3, 3000000000},
};

typedef struct {
  uint32_t *stack;
  uint32_t depth;
  bool rising;
  uint64_t time;
} thread;

typedef struct {
  uint16_t type;
  uint8_t cpu, kind;
  uint32_t id;
  uint64_t time;
  uint32_t thread, process;
  uint64_t unused;
} record;

static uint64_t scramble(uint64_t value) {
  value = (value ^ value >> 31) * 0x9E3779B97F4A7C15;
  return (value ^ value >> 29) * 0xD6E8FEB86659FD93 >> 32;
}

static uint64_t next_random(void) {
  static uint64_t counter;
  return scramble(++counter);
}

static record next_record(const shape *form, thread *state, uint32_t id) {
  state->time += (uint64_t)pow(10, form->decades * (double)next_random() / 4294967296.0);
  if (state->depth == 0 || state->depth == form->depth)
    state->rising = state->depth != 0;
  else if (!form->plunges)
    state->rising = next_random() % 2;
  record next = {.kind = state->rising, .time = state->time, .thread = id, .process = 1};
  if (state->rising) {
    next.id = state->stack[--state->depth];
  } else {
    uint64_t caller = state->depth ? state->stack[state->depth - 1] : next_random();
    uint64_t choice = scramble(caller * form->callees + next_random() % form->callees);
    next.id = state->stack[state->depth++] = (uint32_t)(1 + choice % form->functions);
  }
  return next;
}

static void write_log(const shape *form, uint64_t records) {
  const uint64_t header[4] = {3 | UINT64_C(3) << 32, form->ticks_per_second};
  fwrite(header, sizeof header, 1, stdout);
  thread *threads = calloc(form->threads, sizeof *threads);
  uint32_t *stacks = calloc((size_t)form->threads * form->depth, sizeof *stacks);
  for (uint64_t i = 0; threads && stacks && i < records; i++) {
    uint32_t id = (uint32_t)(i / RUNTIME_BUFFER % form->threads);
    threads[id].stack = stacks + (size_t)id * form->depth;
    record next = next_record(form, &threads[id], id + 1);
    fwrite(&next, sizeof next, 1, stdout);
  }
  free(stacks);
  free(threads);
}

int main(int argc, char **argv) {
  for (size_t i = 0; argc == 3 && i < sizeof shapes / sizeof *shapes; i++) {
    if (strcmp(argv[1], shapes[i].name) == 0) {
      write_log(&shapes[i], strtoull(argv[2], NULL, 10));
      return fflush(stdout) != 0;
    }
  }
  fputs("usage: shapes plain|wide|dense|threads|deep|spread|tsc RECORDS > LOG\n", stderr);
  return 2;
}
