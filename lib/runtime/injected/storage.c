/* Thread storage without the loader's help. x86-64 programs leave %gs alone, so it points to a
 * block of ours. A new thread inherits it from its creator, which shows in the block's first word:
 * that is the owner's thread pointer, as at %fs:0. */
#include "runtime/injected/injected.h"

#include "runtime/bytes.h"

#include <sys/mman.h>

enum { SLAB_BLOCKS = 512, SLABS = XG_MOST_LIVE_THREADS / SLAB_BLOCKS };

typedef struct {
  _Alignas(64) uint64_t owner;
  xg_confinement confinement;
  xg_thread thread;
} block;

const ptrdiff_t xg_thread_in_storage = offsetof(block, thread);

/* A thread pointer keeps its block, since no two live threads have the same one. */
static _Atomic uint64_t owners[XG_MOST_LIVE_THREADS];
static block first_slab[SLAB_BLOCKS];
static block *_Atomic slabs[SLABS];
static block claiming;    /* keeps a signal handler out while its thread takes a block */
static block without_one; /* is shared, and never traced */

static block *read_base(void) {
  block *base;
  __asm__ volatile("rdgsbase %0" : "=r"(base));
  return base;
}

static void write_base(block *base) {
  __asm__ volatile("wrgsbase %0" : : "r"(base) : "memory");
}

static block *slab_at(size_t index) {
  if (!index || slabs[index] || !xg_begin_system_calls())
    return index ? slabs[index] : first_slab;
  const long mapping = XG_SYSTEM_CALL(SYS_mmap, NULL, sizeof first_slab, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping > 0 &&
      !atomic_compare_exchange_strong(&slabs[index], &(block *){NULL}, (block *)mapping))
    XG_SYSTEM_CALL(SYS_munmap, mapping, sizeof first_slab);
  xg_end_system_calls();
  return slabs[index];
}

void xg_release_storage(void) {
  for (size_t i = 1; i < SLABS; i++)
    if (slabs[i])
      xg_unmap(slabs[i], sizeof first_slab);
}

static block *find_block(uint64_t owner) {
  for (size_t i = 0; i < XG_MOST_LIVE_THREADS; i++) {
    if (owners[i] != owner &&
        (owners[i] || !atomic_compare_exchange_strong(&owners[i], &(uint64_t){0}, owner)))
      continue;
    block *slab = slab_at(i / SLAB_BLOCKS);
    return slab ? slab + i % SLAB_BLOCKS : NULL;
  }
  return NULL;
}

static bool lies_in(const block *slab, const block *address) {
  return slab && (uint64_t)address - (uint64_t)slab < sizeof first_slab;
}

static bool is_ours(const block *address) {
  bool found = lies_in(first_slab, address);
  for (size_t i = 1; i < SLABS && !found; i++)
    found = lies_in(slabs[i], address);
  return found;
}

/* NULL if there is none, or the program has set %gs itself. */
static block *own_block(void) {
  static const block fresh;
  const uint64_t self = (uint64_t)__builtin_thread_pointer();
  block *found = read_base();
  const bool is_block = is_ours(found);
  if (found == first_slab && found->owner == (uint64_t)xg_injected.first_thread_block)
    owners[0] = found->owner = self;
  if (is_block && found->owner == self)
    return found;
  if (!is_block && (void *)found != &xg_injected.no_owner)
    return NULL;
  write_base(&claiming);
  if ((found = find_block(self))) {
    xg_copy_bytes(found, &fresh, sizeof fresh);
    found->owner = self;
  } else {
    xg_count_missed(XG_MISSED_THREADS);
  }
  write_base(found ? found : &without_one);
  return found;
}

bool xg_claim_for_hook(void) {
  return xg_shared && own_block();
}

char *xg_storage_base(void) {
  block *own = own_block();
  xg_adopt_rseq();
  if (own)
    return (char *)own;
  without_one.thread.untraced = true;
  return (char *)&without_one;
}

xg_confinement *xg_own_confinement(void) {
  block *own = (block *)xg_storage_base();
  own->confinement.known &= own != &without_one;
  return &own->confinement;
}
