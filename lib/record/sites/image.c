#include "record/sites/image.h"

#include "record/sites/coroutines.h"
#include "record/sites/unwind_table.h"
#include "runtime/arena.h"
#include "support/scratch.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { SMALLEST_GAP = 16 * XG_PAGE_BYTES, TABLE_ALIGNMENT = 16 };

static xg_code_source *part_at(const xg_image *image, guint index) {
  return &g_array_index(image->parts, xg_code_source, index);
}

static bool is_part(const xg_image *image, const xg_mapping *mapping, const xg_mapping *code) {
  uint64_t bias;
  return mapping->executable && xg_mapping_is_same_file(mapping, code) &&
         xg_mapping_bias(mapping, image->member.object, &bias) && bias == image->bias;
}

static uint64_t round_up(uint64_t size, uint64_t unit) {
  return (size + unit - 1) / unit * unit;
}

static void add_part(xg_image *image, uint64_t start, uint64_t end) {
  const xg_code_source part = {-1, image->size, end - start, start};
  g_array_append_vals(image->parts, &part, part.size > 0);
  image->size += part.size;
}

/* Most of a library stays shared with the other processes that use it. */
static void add_changed_pages(xg_image *image, const xg_mapping *mapping) {
  uint64_t start = 0, end = 0;
  XG_EACH_PLANNED(xg_edit, edit, image->member.object->plan, XG_PLAN_EDITS) {
    const uint64_t address = image->bias + edit->at;
    if (address < mapping->start || address >= mapping->end ||
        !xg_trampolines_serve(&image->trampolines, edit->function))
      continue;
    if (address >= end + SMALLEST_GAP) {
      add_part(image, start, end);
      start = address - address % XG_PAGE_BYTES;
    }
    end = MIN(round_up(address + edit->size, XG_PAGE_BYTES), mapping->end);
  }
  add_part(image, start, end);
}

static size_t unwind_table_at(const xg_image *image) {
  return round_up(image->stubs.out.capacity + image->trampolines.size, TABLE_ALIGNMENT);
}

static xg_error *lay_out(xg_image *image, const GArray *mappings, const xg_mapping *code) {
  xg_trampolines_make(&image->trampolines, image->member.object, image->bias, image->use);
  size_t own_stubs = 0;
  XG_EACH_SITE(site, image->sites) {
    own_stubs += site->provider->stub_bytes;
  }
  image->stubs.out.capacity = xg_stubs_size() + round_up(own_stubs, XG_PAGE_BYTES);
  image->size = image->own_size =
      round_up(unwind_table_at(image) + xg_unwind_table_size(&image->trampolines), XG_PAGE_BYTES);
  XG_EACH_MAPPING(each, mappings) {
    if (!is_part(image, each, code))
      continue;
    if (each->writable)
      return xg_fail("it shares a segment with its data");
    if (image->member.object->library_code)
      add_changed_pages(image, each);
    else
      add_part(image, each->start, each->end);
  }
  return NULL;
}

static xg_error *open_file(xg_image *image) {
  image->file = xg_memory_file(XG_FILE_PREFIX "code", image->size);
  struct stat file;
  void *bytes = image->file < 0 || fstat(image->file, &file) != 0
                    ? MAP_FAILED
                    : mmap(NULL, image->size, PROT_READ | PROT_WRITE, MAP_SHARED, image->file, 0);
  if (bytes == MAP_FAILED)
    return xg_fail_errno("cannot make a copy of it in memory");
  image->inode = file.st_ino;
  image->bytes = image->stubs.out.bytes = bytes;
  for (guint i = 0; i < image->parts->len; i++)
    part_at(image, i)->file = image->file;
  return NULL;
}

static xg_code_source stubs_of(const xg_image *image) {
  return (xg_code_source){image->file, 0, image->own_size, image->stubs.out.address};
}

static xg_error *place_stubs(xg_image *image, const xg_tracee *tracee, uint64_t code_address) {
  xg_code_source stubs = stubs_of(image);
  const bool placed = xg_tracee_add_code_near(tracee, code_address, &stubs);
  image->stubs.out.address = stubs.address;
  if (placed)
    return NULL;
  return errno == EEXIST ? xg_fail("there is no free memory near it")
                         : xg_fail_errno("the program cannot map code beside it");
}

/* The loader or a debugger may have changed the code, so the process's own is preferred. */
static xg_error *read_code(xg_image *image, const xg_tracee *tracee, bool *as_in_file) {
  const xg_object *object = image->member.object;
  for (guint i = 0; i < image->parts->len; i++) {
    const xg_code_source *part = part_at(image, i);
    uint8_t *bytes = image->bytes + part->offset;
    const xg_mapping *mapping = xg_mapping_at(tracee->mappings, part->address);
    size_t size = part->size;
    const uint8_t *original =
        mapping ? xg_object_bytes(object, mapping->offset + part->address - mapping->start, &size)
                : NULL;
    if (!original)
      return xg_fail("its file is not what is mapped");
    if (xg_tracee_read(tracee, part->address, bytes, part->size))
      *as_in_file &= memcmp(bytes, original, size) == 0;
    else if (xg_object_relocates_code(object))
      return xg_fail_errno("the loader has changed it, and it cannot be read");
    else
      memcpy(bytes, original, size);
  }
  return NULL;
}

static uint8_t *bytes_at(const void *context, uint64_t address, size_t size) {
  const xg_image *image = context;
  if (image->bias + address - image->stubs.out.address < image->own_size)
    return image->bytes + (image->bias + address - image->stubs.out.address);
  for (guint i = 0; i < image->parts->len; i++) {
    const xg_code_source *part = part_at(image, i);
    const uint64_t offset = image->bias + address - part->address;
    if (offset < part->size && size <= part->size - offset)
      return image->bytes + part->offset + offset;
  }
  return NULL;
}

uint8_t *xg_image_bytes(const xg_image *image, uint64_t address, size_t size) {
  return bytes_at(image, address, size);
}

static xg_refusal plan_site(xg_image *image, const xg_site *site, xg_x86_patch *patch) {
  const uint64_t in_trampolines = image->bias + site->address - image->trampolines.address;
  xg_x86_code code =
      in_trampolines < image->trampolines.size
          ? (xg_x86_code){bytes_at(image, site->address, 0), XG_SLED_BYTES, site->address}
          : xg_code_from(image->member.object->code, site->address);
  code.address += image->bias;
  const xg_refusal refusal = site->provider->patch(site, code, &image->stubs, patch);
  if (refusal)
    return refusal;
  const uint8_t *bytes = bytes_at(image, site->address, patch->size);
  if (!bytes || !code.bytes || image->stubs.out.failed)
    return XG_REFUSED_UNKNOWN_CODE;
  return memcmp(bytes, code.bytes, patch->size) == 0 ? XG_ACCEPTED : XG_REFUSED_CHANGED_CODE;
}

/* A site that is refused with its function is patched all the same, and stays off. */
static void patch_sites(xg_image *image) {
  XG_EACH_SITE(site, image->sites) {
    xg_x86_patch patch;
    if (site->refusal || (site->refusal = plan_site(image, site, &patch)))
      continue;
    site->switch_at = patch.switch_at;
    site->aim_at = patch.aim_at;
    site->timed_aim = patch.bytes[patch.aim_at];
    site->on = patch.bytes[patch.switch_at];
    site->off = patch.bytes[patch.switch_at] = patch.off;
    memcpy(bytes_at(image, site->address, patch.size), patch.bytes, patch.size);
  }
  xg_refuse_whole_functions(image->sites);
}

/* They are read while they are on. */
static void describe_stubs(xg_image *image) {
  const xg_x86_code all = {image->bytes, image->stubs.out.size, image->stubs.out.address};
  GArray *rows = image->trampolines.stub_rows;
  for (guint i = 0; i < image->stubs.starts->len; i++) {
    const size_t offset = g_array_index(image->stubs.starts, size_t, i);
    const guint first = rows->len;
    xg_x86_describe_stub(xg_x86_skip(all, offset), rows);
    for (guint j = first; j < rows->len; j++)
      g_array_index(rows, xg_x86_row, j).at += (uint32_t)offset;
  }
}

static xg_error *patch(xg_image *image, bool as_in_file) {
  xg_trampolines *trampolines = &image->trampolines;
  const uint64_t address = trampolines->stubs_address = image->stubs.out.address;
  const size_t stubs_size = image->stubs.out.capacity;
  if (!as_in_file)
    xg_trampolines_check(trampolines, bytes_at, image);
  if (!xg_trampolines_place(trampolines, image->bytes + stubs_size, address + stubs_size,
                            xg_event_stub(&image->stubs, XG_MARK_UNWOUND, XG_HOOK_EVENT), bytes_at,
                            image))
    return xg_fail("its data lies too far from the free memory near it");
  xg_add_planned_sites(image->sites, trampolines);
  g_array_set_size(trampolines->sleds, 0);
  xg_mark_frame_entries(image->sites, image->member.object);
  patch_sites(image);
  describe_stubs(image);
  xg_stubs_switch(&image->stubs, false);
  image->unwind_table = address + unwind_table_at(image);
  xg_write_unwind_table(trampolines, image->bytes + unwind_table_at(image), image->unwind_table);
  return NULL;
}

xg_error *xg_image_create(xg_tracee *tracee, const xg_mapping *code, xg_member member,
                          xg_image_use use, xg_image **out) {
  xg_image *image = g_new(xg_image, 1);
  *image = (xg_image){.member = member,
                      .use = use,
                      .sites = xg_find_sites(member.object, use.has_ring),
                      .stubs.id_base = member.id_base,
                      .stubs.may_count = use.may_count,
                      .parts = g_array_new(FALSE, FALSE, sizeof(xg_code_source)),
                      .file = -1};
  bool as_in_file = true;
  xg_error *error = xg_mapping_bias(code, member.object, &image->bias)
                        ? lay_out(image, tracee->mappings, code)
                        : xg_fail("its file is not what is mapped");
  image->stubs.bias = image->bias;
  if (!error)
    error = open_file(image);
  if (!error)
    error = read_code(image, tracee, &as_in_file);
  if (!error)
    error = place_stubs(image, tracee, code->start);
  if (!error) {
    xg_stubs_begin(&image->stubs, tracee->hooks);
    error = patch(image, as_in_file);
  }
  if (error) {
    xg_image_free(image);
    return error;
  }
  image->reusable = as_in_file;
  image->copied = !tracee->plan;
  xg_tracee_refresh(tracee);
  *out = image;
  return NULL;
}

void xg_image_free(void *item) {
  xg_image *image = item;
  if (image->bytes)
    munmap(image->bytes, image->size);
  xg_close(&image->file);
  xg_stubs_clear(&image->stubs);
  xg_trampolines_clear(&image->trampolines);
  g_array_unref(image->parts);
  g_array_unref(image->sites);
  g_free(image);
}

bool xg_image_reuse(const xg_image *image, const xg_tracee *tracee) {
  if (!image->reusable)
    return false;
  const xg_mapping *stubs = xg_mapping_at(tracee->mappings, image->stubs.out.address);
  return stubs ? stubs->inode == image->inode : xg_tracee_add_code(tracee, stubs_of(image));
}

/* Where a security policy forbids writing to code, mapping it may still be allowed. */
xg_error *xg_image_install(xg_image *image, const xg_tracee *tracee) {
  xg_tracee_add_unwind_table(tracee, image->unwind_table);
  const bool live = image->use.standby && image->member.object->map->sled_count > 0;
  for (guint i = 0; i < image->parts->len; i++) {
    if (!live && xg_tracee_copy_code(tracee, *part_at(image, i)))
      continue;
    image->copied = false;
    if (!xg_tracee_replace_code(tracee, *part_at(image, i)))
      return xg_fail_errno("the program cannot replace it");
  }
  XG_EACH_SITE(site, image->sites) {
    if (site->flag && !site->refusal)
      xg_tracee_store(tracee, image->bias + site->flag, 1);
  }
  return NULL;
}

void xg_image_close_file(xg_image *image) {
  image->reusable = false;
  if (image->copied && !image->member.object->map->sled_count)
    madvise(image->bytes + image->own_size, image->size - image->own_size, MADV_REMOVE);
  xg_close(&image->file);
}

bool xg_images_can_run(void) {
  int file = xg_memory_file("xgraph-probe", 0);
  void *page = mmap(NULL, XG_PAGE_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
  xg_close(&file);
  return page != MAP_FAILED && munmap(page, XG_PAGE_BYTES) == 0;
}
