#include "record/sample/perf_rings.h"

#include "record/clock.h"
#include "record/sample/perf_records.h"
#include "support/scratch.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
  LARGEST_RING = 512 << 10, /* what the kernel grants each user for each processor */
  USUAL_SMALLEST_RING = 128 << 10,
  SMALLEST_RING = 32 << 10,
  WAKINGS_IN_A_RING = 4,
  MOST_WAITING_BYTES = 128 << 20,
};

typedef struct {
  int fd, processor;
  struct perf_event_mmap_page *page; /* the data follows it */
} ring;

struct xg_perf_rings {
  GArray *list; /* of ring */
  size_t page_bytes, data_bytes;
  bool shuns_kernel, outlives_exec; /* what this kernel has turned out to need */
  int poller, stop;
  GThread *reader;
  xg_clock_bridge bridge;
  GArray *taken;

  pthread_mutex_t lock; /* for the rings' contents, and the rest */
  GArray *waiting;      /* of xg_perf_report, with times in nanoseconds */
  size_t waiting_bytes;
  uint64_t lost;
};

static ring *ring_at(const xg_perf_rings *rings, unsigned index) {
  return &g_array_index(rings->list, ring, index);
}

static int open_event(struct perf_event_attr *event, pid_t tid, int processor) {
  event->size = sizeof *event;
  event->type = PERF_TYPE_SOFTWARE;
  event->exclude_hv = event->use_clockid = true;
  event->clockid = CLOCK_MONOTONIC_RAW;
  return (int)syscall(SYS_perf_event_open, event, tid, processor, -1, PERF_FLAG_FD_CLOEXEC);
}

/* An event that never counts owns each ring, so that it does not depend on any program. */
static bool add_ring(xg_perf_rings *rings, int processor) {
  struct perf_event_attr event = {.config = PERF_COUNT_SW_DUMMY,
                                  .disabled = true,
                                  .exclude_kernel = true,
                                  .watermark = true,
                                  .wakeup_watermark =
                                      (uint32_t)rings->data_bytes / WAKINGS_IN_A_RING};
  ring added = {open_event(&event, 0, processor), processor, NULL};
  if (added.fd < 0)
    return errno == ENODEV;
  added.page = mmap(NULL, rings->page_bytes + rings->data_bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                    added.fd, 0);
  if (added.page == MAP_FAILED) {
    xg_close(&added.fd);
    errno = ENOMEM;
    return false;
  }
  g_array_append_val(rings->list, added);
  return true;
}

static void remove_rings(xg_perf_rings *rings) {
  for (unsigned i = 0; i < rings->list->len; i++) {
    munmap(ring_at(rings, i)->page, rings->page_bytes + rings->data_bytes);
    close(ring_at(rings, i)->fd);
  }
  g_array_set_size(rings->list, 0);
}

/* The rings count against the same limit of the user as a program's io_uring does. */
static size_t modest_size(int processors) {
  enum { PARTS = 4 };
  struct rlimit locked = {0, 0};
  getrlimit(RLIMIT_MEMLOCK, &locked);
  size_t size = LARGEST_RING;
  while (size > USUAL_SMALLEST_RING && size > locked.rlim_cur / PARTS / (size_t)processors)
    size /= 2;
  return size;
}

static bool add_rings(xg_perf_rings *rings) {
  const int processors = (int)MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
  for (rings->data_bytes = modest_size(processors); rings->data_bytes >= SMALLEST_RING;
       rings->data_bytes /= 2) {
    int added = 0;
    while (added < processors && add_ring(rings, added))
      added++;
    if (added == processors)
      return rings->list->len;
    const bool lacks_memory = errno == ENOMEM;
    remove_rings(rings);
    if (!lacks_memory)
      break;
  }
  return false;
}

static void keep(xg_perf_rings *rings, const struct perf_event_header *record) {
  xg_perf_report report;
  if (!xg_perf_read_record(record, &report, &rings->lost))
    return;
  const size_t size = sizeof report + (report.seen.stack ? report.seen.stack->size : 0);
  /* Switches are small and worth more than samples. */
  if (rings->waiting_bytes > (size_t)MOST_WAITING_BYTES / (report.seen.stack ? 2 : 1)) {
    g_free(report.seen.stack);
    rings->lost++;
    return;
  }
  rings->waiting_bytes += size;
  g_array_append_val(rings->waiting, report);
}

static void empty_ring(xg_perf_rings *rings, struct perf_event_mmap_page *page) {
  const uint8_t *data = (const uint8_t *)page + rings->page_bytes;
  const uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
  if (head == page->data_tail)
    return;
  for (uint64_t tail = page->data_tail; tail < head;) {
    const size_t at = tail % rings->data_bytes, before_end = rings->data_bytes - at;
    const struct perf_event_header *record = (const void *)(data + at);
    uint64_t joined[XG_LARGEST_PERF_RECORD / sizeof(uint64_t)];
    if (!record->size || record->size > sizeof joined)
      break;
    tail += record->size;
    if (record->size > before_end) {
      memcpy(joined, record, before_end);
      memcpy((uint8_t *)joined + before_end, data, record->size - before_end);
      record = (const void *)joined;
    }
    keep(rings, record);
  }
  __atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
}

static void empty_rings(xg_perf_rings *rings) {
  for (unsigned i = 0; i < rings->list->len; i++)
    empty_ring(rings, ring_at(rings, i)->page);
}

static void *read_rings(void *context) {
  xg_perf_rings *rings = context;
  struct epoll_event ready;
  while (TEMP_FAILURE_RETRY(epoll_wait(rings->poller, &ready, 1, -1)) == 1 &&
         ready.data.fd != rings->stop) {
    pthread_mutex_lock(&rings->lock);
    empty_rings(rings);
    pthread_mutex_unlock(&rings->lock);
  }
  return NULL;
}

static bool poll_for(const xg_perf_rings *rings, int fd) {
  return epoll_ctl(rings->poller, EPOLL_CTL_ADD, fd,
                   &(struct epoll_event){EPOLLIN | EPOLLET, {.fd = fd}}) == 0;
}

/* Without it, the rings are still emptied in each of our rounds. */
static void start_reader(xg_perf_rings *rings) {
  rings->poller = epoll_create1(EPOLL_CLOEXEC);
  rings->stop = eventfd(0, EFD_CLOEXEC);
  if (!poll_for(rings, rings->stop))
    return;
  for (unsigned i = 0; i < rings->list->len; i++)
    poll_for(rings, ring_at(rings, i)->fd);
  rings->reader = g_thread_try_new("perf-reader", read_rings, rings, NULL);
}

xg_perf_rings *xg_perf_rings_open(void) {
  xg_perf_rings *rings = g_new(xg_perf_rings, 1);
  *rings = (xg_perf_rings){.list = g_array_new(FALSE, FALSE, sizeof(ring)),
                           .page_bytes = (size_t)sysconf(_SC_PAGESIZE),
                           .poller = -1,
                           .stop = -1,
                           .taken = g_array_new(FALSE, FALSE, sizeof(xg_perf_report)),
                           .waiting = g_array_new(FALSE, FALSE, sizeof(xg_perf_report))};
  pthread_mutex_init(&rings->lock, NULL);
  if (!add_rings(rings)) {
    xg_perf_rings_close(rings);
    return NULL;
  }
  rings->bridge = xg_clock_bridge_begin();
  start_reader(rings);
  return rings;
}

void xg_perf_rings_close(xg_perf_rings *rings) {
  if (!rings)
    return;
  if (rings->reader) {
    eventfd_write(rings->stop, 1);
    g_thread_join(rings->reader);
  }
  xg_close(&rings->stop);
  xg_close(&rings->poller);
  remove_rings(rings);
  for (guint i = 0; i < rings->waiting->len; i++)
    g_free(g_array_index(rings->waiting, xg_perf_report, i).seen.stack);
  g_array_unref(rings->waiting);
  g_array_unref(rings->taken);
  g_array_unref(rings->list);
  pthread_mutex_destroy(&rings->lock);
  g_free(rings);
}

unsigned xg_perf_rings_count(const xg_perf_rings *rings) {
  return rings->list->len;
}

/* An ordinary user gets no samples in the kernel, and before Linux 5.13 an event outlives exec. */
static int open_best_event(xg_perf_rings *rings, pid_t tid, int processor, uint64_t period) {
  for (;;) {
    struct perf_event_attr event = xg_perf_describe_event(period);
    event.exclude_kernel = rings->shuns_kernel;
    event.remove_on_exec = !rings->outlives_exec;
    const int fd = open_event(&event, tid, processor);
    bool *lesson = errno == EINVAL                     ? &rings->outlives_exec
                   : errno == EACCES || errno == EPERM ? &rings->shuns_kernel
                                                       : NULL;
    if (fd >= 0 || !lesson || *lesson)
      return fd;
    *lesson = true;
  }
}

int xg_perf_rings_follow(xg_perf_rings *rings, unsigned index, pid_t tid, uint64_t period,
                         uint64_t *event) {
  const ring *target = ring_at(rings, index);
  int fd = open_best_event(rings, tid, target->processor, period);
  if (fd >= 0 && (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, target->fd) != 0 ||
                  ioctl(fd, PERF_EVENT_IOC_ID, event) != 0))
    xg_close(&fd);
  return fd;
}

const GArray *xg_perf_rings_take(xg_perf_rings *rings) {
  GArray *spare = g_array_set_size(rings->taken, 0);
  pthread_mutex_lock(&rings->lock);
  empty_rings(rings);
  rings->taken = rings->waiting;
  rings->waiting = spare;
  rings->waiting_bytes = 0;
  pthread_mutex_unlock(&rings->lock);
  if (rings->taken->len)
    xg_clock_bridge_extend(&rings->bridge);
  for (guint i = 0; i < rings->taken->len; i++) {
    uint64_t *time = &g_array_index(rings->taken, xg_perf_report, i).seen.time;
    *time = xg_clock_bridge_ticks(&rings->bridge, *time);
  }
  return rings->taken;
}

uint64_t xg_perf_rings_lost(xg_perf_rings *rings) {
  pthread_mutex_lock(&rings->lock);
  const uint64_t lost = rings->lost;
  pthread_mutex_unlock(&rings->lock);
  return lost;
}
