#include "symbols/binary/zstd_sections.h"

#include <zstd.h>

enum { COMPRESSED_WITH_ZSTD = 2 };

static void *unpack(Elf *elf, Elf_Scn *section, size_t size) {
  GElf_Shdr header;
  Elf_Data *data = elf_getdata(section, NULL);
  size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
  if (!data || data->d_size < skipped || !gelf_getshdr(section, &header))
    return NULL;
  void *bytes = g_try_malloc(size);
  header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
  header.sh_size = size;
  if (!bytes ||
      ZSTD_decompress(bytes, size, (char *)data->d_buf + skipped, data->d_size - skipped) != size ||
      !gelf_update_shdr(section, &header)) {
    g_free(bytes);
    return NULL;
  }
  data->d_buf = bytes;
  data->d_size = size;
  data->d_type = ELF_T_BYTE;
  return bytes;
}

GPtrArray *xg_unpack_zstd_sections(Elf *elf) {
  GPtrArray *unpacked = g_ptr_array_new_with_free_func(g_free);
  GElf_Chdr packing;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
    if (gelf_getchdr(section, &packing) && packing.ch_type == COMPRESSED_WITH_ZSTD &&
        elf_compress(section, 0, 0) < 0)
      g_ptr_array_add(unpacked, unpack(elf, section, packing.ch_size));
  return unpacked;
}
