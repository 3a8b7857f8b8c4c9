/* What the loader publishes for debuggers, and for libraries that use restartable sequences. */
#include "runtime/preload/preload.h"

#include "runtime/bytes.h"

#include <link.h>

/* NOLINTBEGIN(*-reserved-identifier,*-redundant-declaration) */
extern struct r_debug _r_debug __attribute__((weak));        /* glibc's */
extern struct r_debug *_dl_debug_addr __attribute__((weak)); /* musl's */
extern const ptrdiff_t __rseq_offset __attribute__((weak));
extern const unsigned __rseq_size __attribute__((weak));
/* NOLINTEND(*-reserved-identifier,*-redundant-declaration) */

enum { HIDDEN_VERSION = 0x8000, GNU_HASH_START = 5381, GNU_HASH_FACTOR = 33 };

static _Thread_local xg_thread own_thread __attribute__((tls_model("initial-exec")));

xg_layout xg_find_layout(void) {
  return (xg_layout){.thread_offset = (char *)&own_thread - (char *)__builtin_thread_pointer(),
                     .rseq_offset = &__rseq_size && __rseq_size ? __rseq_offset : 0,
                     .has_quiet_signal = &_r_debug && !&_dl_debug_addr};
}

bool xg_is_relocated(void) {
  static const void *volatile own_address = (const void *)&own_address;
  return own_address == &own_address;
}

const char *xg_own_setting(void) {
  if (!&environ || !environ)
    return NULL;
  const char *setting = xg_find_variable(environ, XG_RECORDER_VARIABLE);
  return setting ? setting : "";
}

static const struct link_map *first_object(void) {
  const struct r_debug *debug = &_dl_debug_addr ? _dl_debug_addr : &_r_debug;
  return debug ? debug->r_map : NULL;
}

uint64_t xg_address_in_program(void) {
  return first_object() ? (uint64_t)first_object()->l_ld : 0;
}

/* glibc relocates most of these entries, and musl none. */
static const void *table_of(const struct link_map *object, ElfW(Sxword) tag) {
  for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag)
      return (void *)(entry->d_un.d_ptr +
                      (entry->d_un.d_ptr < object->l_addr ? object->l_addr : 0));
  return NULL;
}

/* The symbols from `first` on may have the name. With a chain, its last has the low bit set. */
typedef struct {
  uint32_t first, end;
  const uint32_t *chain;
} candidates;

static candidates find_candidates(const struct link_map *object, const char *name) {
  const struct {
    uint32_t bucket_count, first_symbol, bloom_words, bloom_shift;
    ElfW(Addr) bloom[];
  } *gnu = table_of(object, DT_GNU_HASH);
  if (!gnu || !gnu->bucket_count) {
    const struct { uint32_t bucket_count, symbol_count; } *classic = table_of(object, DT_HASH);
    return (candidates){0, classic ? classic->symbol_count : 0, NULL};
  }
  uint32_t hash = GNU_HASH_START;
  for (const char *at = name; *at; at++)
    hash = hash * GNU_HASH_FACTOR + (unsigned char)*at;
  const uint32_t *buckets = (const uint32_t *)(gnu->bloom + gnu->bloom_words);
  const uint32_t first = buckets[hash % gnu->bucket_count];
  return (candidates){first, first ? UINT32_MAX : 0,
                      buckets + gnu->bucket_count - gnu->first_symbol};
}

static void *definition_in(const struct link_map *object, const char *name) {
  const ElfW(Sym) *symbols = table_of(object, DT_SYMTAB);
  const ElfW(Half) *versions = table_of(object, DT_VERSYM);
  const char *names = table_of(object, DT_STRTAB);
  const candidates range = find_candidates(object, name);
  for (uint32_t i = range.first; symbols && names && i < range.end; i++) {
    const char *rest = xg_after_prefix(names + symbols[i].st_name, name);
    if (rest && !*rest && symbols[i].st_shndx != SHN_UNDEF &&
        !(versions && (versions[i] & HIDDEN_VERSION))) {
      void *address = (void *)(object->l_addr + symbols[i].st_value);
      return ELF64_ST_TYPE(symbols[i].st_info) == STT_GNU_IFUNC ? ((void *(*)(void))address)()
                                                                : address;
    }
    if (range.chain && (range.chain[i] & 1))
      break;
  }
  return NULL;
}

/* It takes no lock. The search ends at the C library, and nothing before that is ever unloaded. */
void *xg_next_definition(const char *name) {
  const struct link_map *object = first_object();
  while (object && object->l_ld != _DYNAMIC)
    object = object->l_next;
  void *found = NULL;
  while (object && !found && (object = object->l_next))
    found = definition_in(object, name);
  return found;
}
