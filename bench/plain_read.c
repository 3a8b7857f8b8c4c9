/* Usage: plain_read THREADS FILE
 * Reads a file and does nothing with it: the time that no replay can beat by reading. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { PIECE_BYTES = 1 << 17, MOST_THREADS = 256 };

static int fd;
static atomic_long next_offset;

static void *read_pieces(void *unused) {
  char piece[PIECE_BYTES];
  while (pread(fd, piece, sizeof piece, atomic_fetch_add(&next_offset, sizeof piece)) > 0)
    continue;
  return unused;
}

int main(int argc, char **argv) {
  long count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
  if (count < 1 || count > MOST_THREADS)
    return 2;
  fd = open(argv[2], O_RDONLY);
  pthread_t threads[MOST_THREADS];
  for (long i = 0; i < count; i++)
    pthread_create(&threads[i], NULL, read_pieces, NULL);
  for (long i = 0; i < count; i++)
    pthread_join(threads[i], NULL);
  return fd < 0;
}
