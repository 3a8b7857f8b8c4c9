/* A toy document server with a latency tail, to try xgraph on.
 *
 * Two workers answer reads and writes. Most requests take microseconds. A few miss the cache and
 * wait for the disk, and now and then a write has to compact the log first. The workers share the
 * disk, so one's write can hold up the other's read.
 *
 *   cc -O2 -g -pthread server.c -o server
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The functions are small, and would otherwise vanish into their callers. */
#define TRACED static __attribute__((noinline))
#define UNTRACED static inline __attribute__((always_inline))

enum {
  WORKERS = 2,
  REQUESTS = 4000, /* for each worker */
  POPULAR_KEYS = 16,
  ALL_KEYS = 100000,
  CACHE_SLOTS = 1024,
  DOCUMENT_BYTES = 1024,
  LOG_ENTRIES = 200,
};

typedef struct {
  bool writes;
  unsigned key;
} request;

typedef struct {
  unsigned key;
  bool filled;
  char text[DOCUMENT_BYTES];
} document;

/* Each worker owns one shard of the data. */
typedef struct {
  uint32_t random, digest;
  document cache[CACHE_SLOTS], log[LOG_ENTRIES];
  size_t log_size;
} shard;

static pthread_rwlock_t disk_lock = PTHREAD_RWLOCK_INITIALIZER;

UNTRACED uint32_t next_random(shard *self) {
  self->random = self->random * 1664525 + 1013904223;
  return self->random >> 16;
}

UNTRACED void wait_for_device(long microseconds) {
  nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000}, NULL);
}

UNTRACED void make_up_text(document *out, unsigned key) {
  out->key = key;
  out->filled = true;
  for (size_t i = 0; i < DOCUMENT_BYTES; i++)
    out->text[i] = "lorem \"ipsum\" dolor sit amet"[(key + i) % 28];
}

TRACED uint32_t checksum(const char *bytes, size_t size) {
  uint32_t sum = 2166136261;
  for (size_t i = 0; i < size; i++)
    sum = (sum ^ (unsigned char)bytes[i]) * 16777619;
  return sum;
}

TRACED request parse_request(const char *line) {
  return (request){.writes = strncmp(line, "PUT ", 4) == 0,
                   .key = (unsigned)strtoul(strrchr(line, '/') + 1, NULL, 10)};
}

TRACED document *cache_lookup(shard *self, unsigned key) {
  document *slot = &self->cache[key % CACHE_SLOTS];
  return slot->filled && slot->key == key ? slot : NULL;
}

TRACED void disk_read(document *out, unsigned key) {
  pthread_rwlock_rdlock(&disk_lock);
  wait_for_device(400);
  pthread_rwlock_unlock(&disk_lock);
  make_up_text(out, key);
}

TRACED document *get_document(shard *self, unsigned key) {
  document *found = cache_lookup(self, key);
  if (!found) {
    found = &self->cache[key % CACHE_SLOTS];
    disk_read(found, key);
  }
  return found;
}

TRACED void disk_sync(shard *self) {
  pthread_rwlock_wrlock(&disk_lock);
  wait_for_device(12000);
  pthread_rwlock_unlock(&disk_lock);
  self->log_size = 0;
}

TRACED void compact_log(shard *self) {
  for (size_t i = 0; i < self->log_size; i++)
    self->digest += checksum(self->log[i].text, DOCUMENT_BYTES);
  disk_sync(self);
}

TRACED document *put_document(shard *self, unsigned key) {
  document *slot = &self->cache[key % CACHE_SLOTS];
  make_up_text(slot, key);
  if (self->log_size == LOG_ENTRIES)
    compact_log(self);
  self->log[self->log_size++] = *slot;
  return slot;
}

TRACED size_t escape_char(char special, char *out) {
  out[0] = '\\';
  out[1] = (char)(special == '\n' ? 'n' : special);
  return 2;
}

TRACED size_t escape_json(const document *found, char *out) {
  size_t size = 0;
  for (size_t i = 0; i < DOCUMENT_BYTES; i++) {
    const char next = found->text[i];
    if (next == '"' || next == '\n')
      size += escape_char(next, out + size);
    else
      out[size++] = next;
  }
  return size;
}

TRACED void send_response(shard *self, const document *found) {
  char body[2 * DOCUMENT_BYTES];
  self->digest += checksum(body, escape_json(found, body));
}

TRACED void handle_request(shard *self, const char *line) {
  request parsed = parse_request(line);
  send_response(self,
                parsed.writes ? put_document(self, parsed.key) : get_document(self, parsed.key));
}

TRACED void *worker(void *argument) {
  shard *self = argument;
  for (int i = 0; i < REQUESTS; i++) {
    const char *method = next_random(self) % 5 == 0 ? "PUT" : "GET";
    unsigned keys = next_random(self) % 60 == 0 ? ALL_KEYS : POPULAR_KEYS;
    char line[64];
    snprintf(line, sizeof line, "%s /documents/%u", method, next_random(self) % keys);
    handle_request(self, line);
  }
  return NULL;
}

int main(void) {
  static shard shards[WORKERS];
  pthread_t threads[WORKERS];
  for (unsigned i = 0; i < WORKERS; i++) {
    shards[i].random = i + 1;
    if (pthread_create(&threads[i], NULL, worker, &shards[i]) != 0)
      return EXIT_FAILURE;
  }
  uint32_t digest = 0;
  for (unsigned i = 0; i < WORKERS; i++) {
    pthread_join(threads[i], NULL);
    digest += shards[i].digest;
  }
  printf("served %d requests (digest %08x)\n", WORKERS * REQUESTS, digest);
  return EXIT_SUCCESS;
}
