#include "record/tracee/object.h"

#include "record/tracee/kinds.h"
#include "record/tracee/tracee.h"
#include "support/output.h"
#include "support/scratch.h"
#include "symbols/binary/binary.h"
#include "symbols/binary/elf_file.h"

#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { LARGEST_COPIED = 256 << 20 };

char *xg_file_identity(int fd) {
  struct stat file = {0};
  fstat(fd, &file);
  return g_strdup_printf("%jx %jx %jx %jx %lx", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino,
                         (uintmax_t)file.st_size, (uintmax_t)file.st_ctim.tv_sec,
                         file.st_ctim.tv_nsec);
}

static bool has_section(Elf *elf, const char *name) {
  return elf && xg_elf_section_named(elf, name, &(GElf_Shdr){0});
}

bool xg_file_has_sleds(int fd) {
  Elf *elf = xg_elf_from_fd(fd);
  const bool found = has_section(elf, XG_MAP_SECTION) && !has_section(elf, XG_BOLT_SECTION);
  elf_end(elf);
  return found;
}

bool xg_file_is_traceable(int fd) {
  GElf_Ehdr file;
  Elf *elf = xg_elf_from_fd(fd);
  const bool found = has_section(elf, XG_MAP_SECTION) ||
                     (elf && gelf_getehdr(elf, &file) && file.e_machine == EM_X86_64 &&
                      file.e_ident[EI_CLASS] == ELFCLASS64 && file.e_type != ET_REL);
  elf_end(elf);
  return found;
}

/* Go's stacks are small and move, and its runtime stops at any address that it does not know. */
const char *xg_why_left_alone(int fd) {
  Elf *elf = xg_elf_from_fd(fd);
  const char *why = NULL;
  if (has_section(elf, ".go.buildinfo") || has_section(elf, ".gopclntab") ||
      has_section(elf, ".note.go.buildid"))
    why = "is Go code, which is left alone";
  else if (elf && xg_elf_dynamic_symbol(elf, "BORINGSSL_integrity_test").is_listed)
    why = "checks its own code in memory, so it is left alone";
  elf_end(elf);
  return why;
}

uint32_t xg_object_function_at(xg_object *object, uint64_t address) {
  if (!object->map->sled_count)
    return object->roles ? object->roles[xg_plan_function_at(object->plan, address)].id : 0;
  const xg_function_symbol *symbol = xg_code_function(object->code, address);
  const xg_map_function *function = symbol ? xg_map_function_at(object->map, symbol->start) : NULL;
  return function ? function->id : 0;
}

/* Names are looked up after the run, and by then `cp` may have put another build in the same file.
 * Packages replace theirs by renaming. */
static int keep_contents(int fd, const char *path) {
  struct stat file;
  if (fstat(fd, &file) != 0)
    return fd;
  xg_remember_input(&file);
  int copy =
      !xg_is_system_path(path) && (uint64_t)file.st_size <= MIN(LARGEST_COPIED, xg_largest_file())
          ? memfd_create("xgraph-object", MFD_CLOEXEC)
          : -1;
  bool copied = copy >= 0 && sendfile(copy, fd, &(off_t){0}, (size_t)file.st_size) == file.st_size;
  if (copied) /* its age tells whether a source file has changed since */
    futimens(copy, (struct timespec[]){file.st_atim, file.st_mtim});
  xg_close(copied ? &fd : &copy);
  return copied ? copy : fd;
}

static void clear_object(void *box) {
  xg_object *object = box;
  xg_map_free(object->map);
  xg_plan_unref(object->plan);
  g_free(object->roles);
  g_clear_pointer(&object->frame_stores, g_array_unref);
  g_clear_pointer(&object->library_code, g_array_unref);
  xg_close(&object->fd);
  g_free(object->identity);
  g_free(object->path);
}

xg_error *xg_object_read(int fd, const char *path, xg_object **out) {
  xg_object *object = g_rc_box_new0(xg_object);
  object->path = g_strdup(path);
  object->identity = xg_file_identity(fd);
  object->fd = keep_contents(fd, path);
  xg_input *input = NULL;
  xg_error *error = xg_input_open_fd(object->fd, path, &input);
  if (!error)
    error = xg_error_wrap(xg_map_read_program(input, &object->map), "%s", path);
  xg_input_close(input);
  if (!error && !object->map->binary)
    error = xg_fail_usage("%s: record needs the program itself", path);
  if (error) {
    xg_object_unref(object);
    return error;
  }
  object->left_alone = object->map->sled_count ? NULL : xg_why_left_alone(object->fd);
  if (object->map->sled_count) {
    xg_object_open_code(object);
    xg_map_find_jumps(object->map);
  }
  *out = object;
  return NULL;
}

xg_error *xg_object_read_again(const xg_object *object, xg_object **out) {
  const int fd = fcntl(object->fd, F_DUPFD_CLOEXEC, 0);
  return fd < 0 ? xg_fail_errno("cannot open it again") : xg_object_read(fd, object->path, out);
}

xg_error *xg_object_open(const char *path, xg_object **out) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return xg_fail_errno("%s: cannot open it", path);
  if (!xg_file_is_traceable(fd) || xg_file_has_sleds(fd)) {
    xg_error *error = xg_object_read(fd, path, out);
    if (error || (*out)->map->sled_count)
      return error;
    g_clear_pointer(out, xg_object_unref);
  } else {
    close(fd);
  }
  return xg_fail("%s: " XG_NO_SLEDS, path);
}

void xg_object_open_code(xg_object *object) {
  object->code = xg_binary_code(object->map->binary);
}

xg_object *xg_object_ref(xg_object *object) {
  return g_rc_box_acquire(object);
}

void xg_object_unref(void *object) {
  if (object)
    g_rc_box_release_full(object, clear_object);
}

static bool find_segment(Elf *elf, GElf_Word type, GElf_Phdr *part) {
  for (int i = 0; gelf_getphdr(elf, i, part); i++)
    if (part->p_type == type)
      return true;
  return false;
}

bool xg_object_is_static(const xg_object *object) {
  return !find_segment(xg_binary_elf(object->map->binary), PT_INTERP, &(GElf_Phdr){0});
}

/* The loader has no interpreter either, and preloads as usual when it is run by its own name. */
static bool is_static_program(Elf *elf) {
  return elf && !find_segment(elf, PT_INTERP, &(GElf_Phdr){0}) &&
         !xg_elf_next_section(elf, NULL, SHT_GNU_verdef, &(GElf_Shdr){0});
}

/* Only glibc's start-up code adds that note to a program. */
bool xg_object_holds_glibc(const xg_object *object) {
  Elf *elf = xg_binary_elf(object->map->binary);
  return xg_is_glibc(object->path) ||
         (is_static_program(elf) && xg_elf_section_named(elf, ".note.ABI-tag", &(GElf_Shdr){0}));
}

static void forget_if_called(void *address, uint64_t site, uint64_t target, bool is_call) {
  (void)site, (void)is_call;
  if (target == *(uint64_t *)address)
    *(uint64_t *)address = 0;
}

/* A static program that starts threads has that function, whether it calls it or not. */
bool xg_object_may_cancel(xg_object *object) {
  if (!xg_object_holds_glibc(object))
    return xg_object_has_dynamic_symbol(object, "pthread_cancel");
  if (!is_static_program(xg_binary_elf(object->map->binary)))
    return false;
  xg_object_open_code(object);
  uint64_t uncalled = xg_code_symbol(object->code, "pthread_cancel");
  xg_code_search_branches(object->code, forget_if_called, &uncalled);
  return !uncalled;
}

bool xg_file_is_static(int fd) {
  Elf *elf = xg_elf_from_fd(fd);
  const bool is_static = is_static_program(elf);
  elf_end(elf);
  return is_static;
}

const char *xg_why_no_preloading(int fd) {
  struct stat file;
  if (fstat(fd, &file) == 0 && (((file.st_mode & S_ISUID) && file.st_uid != getuid()) ||
                                ((file.st_mode & S_ISGID) && file.st_gid != getgid())))
    return "is setuid or setgid";
  return getuid() != 0 && fgetxattr(fd, "security.capability", NULL, 0) > 0
             ? "has file capabilities"
             : NULL;
}

const uint8_t *xg_object_bytes(const xg_object *object, uint64_t offset, size_t *size) {
  size_t all;
  const char *bytes = elf_rawfile(xg_binary_elf(object->map->binary), &all);
  if (!bytes || offset > all)
    return NULL;
  *size = MIN(*size, all - offset);
  return (const uint8_t *)bytes + offset;
}

bool xg_object_relocates_code(const xg_object *object) {
  GElf_Shdr header;
  GElf_Dyn entry;
  Elf_Data *data = elf_getdata(
      xg_elf_next_section(xg_binary_elf(object->map->binary), NULL, SHT_DYNAMIC, &header), NULL);
  for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
    if (entry.d_tag == DT_TEXTREL || (entry.d_tag == DT_FLAGS && (entry.d_un.d_val & DF_TEXTREL)))
      return true;
  return false;
}

GPtrArray *xg_object_dynamic_names(const xg_object *object, int64_t tag) {
  Elf *elf = xg_binary_elf(object->map->binary);
  GElf_Shdr header;
  GElf_Dyn entry;
  GPtrArray *names = g_ptr_array_new();
  Elf_Data *data = elf_getdata(xg_elf_next_section(elf, NULL, SHT_DYNAMIC, &header), NULL);
  for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
    char *name = entry.d_tag == tag ? elf_strptr(elf, header.sh_link, entry.d_un.d_val) : NULL;
    if (name)
      g_ptr_array_add(names, name);
  }
  return names;
}

typedef struct {
  xg_code *code;
  xg_index controls;
  bool used;
} api_search;

/* XRay's runtime calls these itself, and so does xgraph/fdr.h. */
static void note_use(void *context, uint64_t site, uint64_t target, bool is_call) {
  (void)is_call;
  api_search *search = context;
  const xg_function_symbol *caller =
      xg_index_find(&search->controls, target) ? xg_code_function(search->code, site) : NULL;
  search->used |= caller && !strstr(caller->name, "__xray") &&
                  !strstr(caller->name, "xgraph_fdr_") &&
                  !strstr(caller->name, "_GLOBAL__sub_I_xray_");
}

bool xg_object_drives_xray(xg_object *object) {
  if (object->searched_for_api)
    return object->drives_xray;
  api_search search = {.code = object->code};
  size_t count;
  const xg_function_symbol *functions = xg_code_functions(object->code, &count);
  for (size_t i = 0; i < count; i++)
    if (g_str_has_prefix(functions[i].name, "__xray_patch") ||
        g_str_has_prefix(functions[i].name, "__xray_unpatch"))
      xg_index_find_or_add(&search.controls, functions[i].start, true);
  if (search.controls.count)
    xg_code_search_branches(object->code, note_use, &search);
  xg_index_clear(&search.controls);
  object->searched_for_api = true;
  return object->drives_xray = search.used;
}

bool xg_object_has_dynamic_symbol(const xg_object *object, const char *name) {
  return xg_elf_dynamic_symbol(xg_binary_elf(object->map->binary), name).is_listed;
}

static void clear_member(void *member) {
  xg_object_unref(((xg_member *)member)->object);
}

GArray *xg_members_create(void) {
  GArray *members = g_array_new(FALSE, FALSE, sizeof(xg_member));
  g_array_set_clear_func(members, clear_member);
  return members;
}
