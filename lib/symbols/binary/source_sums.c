#include "symbols/binary/source_sums.h"

#include "profile/profile.h"
#include "support/bytes.h"
#include "support/source_file.h"
#include "symbols/binary/elf_file.h"

#include <dwarf.h>
#include <sys/stat.h>

enum { MD5_BYTES = 16, MOST_FIELDS = 16 };

typedef struct {
  const uint8_t *next, *end;
} header;

/* NULL past the end, and from then on. */
static const uint8_t *take(header *from, uint64_t size) {
  const uint8_t *taken = from->next && size <= (size_t)(from->end - from->next) ? from->next : NULL;
  from->next = taken ? taken + size : NULL;
  return taken;
}

static uint8_t take_byte(header *from) {
  const uint8_t *byte = take(from, 1);
  return byte ? *byte : 0;
}

static uint64_t take_number(header *from) {
  uint64_t number = 0;
  for (unsigned shift = 0, byte = 0x80; (byte & 0x80) && shift < 64; shift += 7)
    number |= (uint64_t)((byte = take_byte(from)) & 0x7f) << shift;
  return number;
}

static const uint8_t *take_field(header *from, uint64_t form) {
  const uint8_t *start = from->next;
  if (form == DW_FORM_udata)
    take_number(from);
  else if (form == DW_FORM_string)
    while (take_byte(from))
      continue;
  else
    take(from, form == DW_FORM_line_strp || form == DW_FORM_strp ? 4
               : form == DW_FORM_data16                          ? MD5_BYTES
                                                                 : UINT64_MAX);
  return from->next ? start : NULL;
}

/* Reads a table of folders or files as far as the entry `wanted`, and returns its checksum. */
static const uint8_t *take_entries(header *from, uint64_t wanted) {
  uint64_t kinds[MOST_FIELDS], forms[MOST_FIELDS];
  const size_t fields = take_byte(from);
  if (!fields || fields > MOST_FIELDS)
    return from->next = NULL;
  for (size_t i = 0; i < fields; i++) {
    kinds[i] = take_number(from);
    forms[i] = take_number(from);
  }
  for (uint64_t entry = 0, count = take_number(from); entry < count && from->next; entry++) {
    for (size_t i = 0; i < fields; i++) {
      const uint8_t *field = take_field(from, forms[i]);
      if (entry == wanted && kinds[i] == DW_LNCT_MD5 && forms[i] == DW_FORM_data16)
        return field;
    }
  }
  return NULL;
}

bool xg_stated_md5(Elf *elf, uint64_t table, uint64_t file, char md5[XG_MD5_TEXT_BYTES]) {
  enum { VERSION_AT = 4, OPCODE_BASE_AT = 17 };
  const Elf_Data *data =
      elf_getdata(xg_elf_section_named(elf, ".debug_line", &(GElf_Shdr){0}), NULL);
  if (!data || !data->d_buf)
    return false;
  header from = {data->d_buf, (const uint8_t *)data->d_buf + data->d_size};
  take(&from, table);
  const uint8_t *fixed = take(&from, OPCODE_BASE_AT);
  if (!fixed || xg_load16(fixed + VERSION_AT, false) != 5)
    return false;
  take(&from, take_byte(&from) - 1U);
  take_entries(&from, UINT64_MAX);
  const uint8_t *sum = take_entries(&from, file);
  if (!sum || memcmp(sum, (uint8_t[MD5_BYTES]){0}, MD5_BYTES) == 0)
    return false;
  for (size_t i = 0; i < MD5_BYTES; i++)
    g_snprintf(md5 + 2 * i, 3, "%02x", sum[i]);
  return true;
}

static char *sum_if_older(const char *path, struct timespec built) {
  struct stat file;
  if (*path != '/' || xg_is_library_file(path) || stat(path, &file) != 0)
    return NULL;
  if (file.st_mtim.tv_sec != built.tv_sec ? file.st_mtim.tv_sec > built.tv_sec
                                          : file.st_mtim.tv_nsec > built.tv_nsec)
    return g_strdup(XG_CHANGED_SOURCE);
  char *md5 = NULL;
  g_free(xg_read_source_file(path, &md5));
  return md5;
}

const char *xg_md5_if_older(GHashTable **known, const char *path, struct timespec built) {
  if (!*known)
    *known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  if (!g_hash_table_contains(*known, path))
    g_hash_table_insert(*known, g_strdup(path), sum_if_older(path, built));
  return g_hash_table_lookup(*known, path);
}
