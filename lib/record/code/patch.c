/*            off                          on
 * entry      EB 09  jmp over the rest     3D 09 id:24  cmp; E8 call thunk; 90 nop
 * exit       C3     ret                   3D 09 id:24  cmp; E8 call thunk; C3 ret
 * event      EB nn  jmp over the rest     EB 00, and the sled's own call goes to a thunk
 * gcc        3D     cmp                   E8 call a thunk of its own
 *
 * The thunk of an XRay sled reads the id back from behind its return address. */
#include "record/code/patch.h"

#include "support/containers/array.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { JUMP = 0xEB, COMPARE = 0x3D, RETURN = 0xC3, NOP = 0x90, SLED_JUMP = 9, SKIP_HOOK = 5 };
enum { PAGE_BYTES = 4096, WINDOW_BYTES = 1 << 16, LONGEST_SLED = 32 };

/* Offsets among the thunks. Each detour has a function that the object imports. */
static const char *const detours[] = {"__cxa_begin_catch", "longjmp", "_longjmp", "siglongjmp",
                                      "__longjmp_chk"};
enum {
  THUNK_BYTES = 32,
  GCC_THUNK_BYTES = 16,
  HOOKS_AT = 8,
  KINDS_AT = 32,
  STOP_AT = KINDS_AT + XG_SLED_KINDS * THUNK_BYTES,
  DETOURS_AT = STOP_AT + THUNK_BYTES,
  GCC_AT = DETOURS_AT + G_N_ELEMENTS(detours) * THUNK_BYTES,
};

/* Machine code that will lie at `origin`. */
typedef struct {
  uint8_t *bytes;
  uint64_t origin;
  size_t at;
} assembly;

#define PUT(out, text) put_bytes(out, text, sizeof(text) - 1)

static void put_bytes(assembly *out, const void *bytes, size_t size) {
  memcpy(out->bytes + out->at, bytes, size);
  out->at += size;
}

static void put_number(assembly *out, uint32_t number) {
  put_bytes(out, &number, sizeof number);
}

static void put_target(assembly *out, uint64_t target) {
  put_number(out, (uint32_t)(target - (out->origin + out->at + sizeof(uint32_t))));
}

/* Callers of a preserve_most function count on r10. The hook pops it. */
#define PUSH_R10 "\x41\x52"

static void put_hook(assembly *out, xg_hook_kind hook) {
  PUT(out, "\xFF\x25"); /* jmp */
  put_target(out, out->origin + HOOKS_AT + hook * sizeof(uint64_t));
}

static void put_thunk(assembly *out, uint32_t head, xg_hook_kind hook) {
  PUT(out, PUSH_R10 "\x41\xBA"); /* mov $head, %r10d */
  put_number(out, head);
  put_hook(out, hook);
}

static uint32_t head_of(uint32_t id, unsigned kind) {
  return id << 4 | kind << 1;
}

static void put_xray_thunk(assembly *out, uint32_t id_base, xg_sled_kind kind) {
  out->at = KINDS_AT + kind * THUNK_BYTES;
  if (kind >= XG_SLED_CUSTOM_EVENT) {
    put_thunk(out, kind == XG_SLED_CUSTOM_EVENT ? XG_MARK_CUSTOM : XG_MARK_TYPED, XG_HOOK_SLOW);
    return;
  }
  /* mov 8(%rsp), %r10; mov -8(%r10), %r10d; shl $4, %r10d; add $number, %r10d */
  PUT(out, PUSH_R10 "\x4C\x8B\x54\x24\x08\x45\x8B\x52\xF8\x41\xC1\xE2\x04\x41\x81\xC2");
  put_number(out, head_of(id_base, kind) - ((uint32_t)XG_CALL_OPCODE << 28));
  put_hook(out, kind == XG_SLED_ENTRY_WITH_ARGUMENT ? XG_HOOK_SLOW : XG_HOOK_PLAIN);
}

static bool write_at(int memory, uint64_t address, const void *bytes, size_t size) {
  return pwrite(memory, bytes, size, (off_t)address) == (ssize_t)size;
}

static bool read_at(int memory, uint64_t address, void *bytes, size_t size) {
  return pread(memory, bytes, size, (off_t)address) == (ssize_t)size;
}

static bool write_jump(int memory, uint64_t address, uint64_t target) {
  uint8_t bytes[XG_BRANCH_BYTES] = {XG_JUMP_OPCODE};
  put_target(&(assembly){bytes, address, 1}, target);
  return write_at(memory, address, bytes, sizeof bytes);
}

static const xg_import *find_import(xg_object *object, const char *name) {
  size_t count;
  const xg_import *all = xg_code_imports(object->code, &count);
  for (size_t i = 0; i < count; i++)
    if (strcmp(all[i].name, name) == 0)
      return &all[i];
  return NULL;
}

static void put_detour(assembly *out, const xg_load *load, size_t index) {
  const xg_import *import = find_import(load->member.object, detours[index]);
  out->at = DETOURS_AT + index * THUNK_BYTES;
  put_bytes(out, (uint8_t[]){JUMP, SKIP_HOOK}, 2);
  PUT(out, "\xE8\x06\0\0\0\xFF\x25"); /* call the thunk behind this jmp */
  put_target(out, import ? load->bias + import->slot : out->origin);
  put_thunk(out, XG_MARK_UNWOUND, index ? XG_HOOK_LONGJMP : XG_HOOK_PLAIN);
}

uint64_t xg_thunks_size(xg_object *object) {
  uint64_t size = GCC_AT + (object->map->of_gcc ? object->map->sled_count * GCC_THUNK_BYTES : 0);
  return (size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
}

static uint64_t signature_of(const xg_load *load) {
  return (load->bias ^ (uint64_t)load->member.id_base << 32 ^ (uintptr_t)load->member.object) | 1;
}

static bool write_thunks(int memory, const xg_load *load, const uint64_t hooks[XG_HOOKS]) {
  const xg_map *map = load->member.object->map;
  const size_t size = xg_thunks_size(load->member.object);
  assembly out = {g_malloc0(size), load->thunks, 0};
  put_bytes(&out, &(uint64_t){signature_of(load)}, HOOKS_AT);
  put_bytes(&out, hooks, XG_HOOKS * sizeof *hooks);
  for (xg_sled_kind kind = 0; kind < XG_SLED_KINDS; kind++)
    put_xray_thunk(&out, load->member.id_base, kind);
  out.at = STOP_AT;
  put_thunk(&out, XG_MARK_FDR_STOP, XG_HOOK_PLAIN);
  for (size_t i = 0; i < G_N_ELEMENTS(detours); i++)
    put_detour(&out, load, i);
  for (size_t i = 0; map->of_gcc && i < map->sled_count; i++) {
    const xg_sled *sled = &map->sleds[i];
    out.at = GCC_AT + i * GCC_THUNK_BYTES;
    put_thunk(&out,
              head_of(load->member.id_base + sled->id, sled->of_part ? XG_PART_ENTRY : sled->kind),
              XG_HOOK_PLAIN);
  }
  bool written = write_at(memory, load->thunks, out.bytes, size);
  g_free(out.bytes);
  return written;
}

/* A site as the file has it, and as it is when on. They differ in `size` bytes at most. */
typedef struct {
  uint64_t address;
  const uint8_t *original;
  uint8_t on[LONGEST_SLED];
  uint8_t size, switch_at, off;
  bool wanted;
} site;

/* Older compilers put a conditional jump behind a sled, whose flags we would spoil. */
static bool plan_function_sled(const xg_load *load, const xg_sled *sled, site *plan) {
  const bool exits = sled->kind == XG_SLED_EXIT;
  if (exits ? plan->original[0] != RETURN
            : plan->original[0] != JUMP || plan->original[1] != SLED_JUMP)
    return false;
  assembly out = {plan->on, plan->address, 0};
  put_bytes(&out, (uint8_t[]){COMPARE, SLED_JUMP}, 2);
  put_number(&out, sled->id | (uint32_t)XG_CALL_OPCODE << 24);
  put_target(&out, load->thunks + KINDS_AT + sled->kind * THUNK_BYTES);
  plan->on[out.at] = exits ? RETURN : NOP;
  return sled->kind != XG_SLED_TAIL_EXIT ||
         xg_code_leaving(load->member.object->code, sled->address + XG_SLED_BYTES,
                         &(uint64_t){0}) != XG_JUMPS_IF;
}

/* The sled's call comes before it pops the event's arguments. */
static bool plan_event_sled(const xg_load *load, const xg_sled *sled, site *plan) {
  const size_t pops = sled->kind == XG_SLED_CUSTOM_EVENT ? 2 : 3;
  plan->size = 2 + plan->original[1];
  const size_t call = plan->size - pops - XG_BRANCH_BYTES;
  if (plan->original[0] != JUMP || plan->size > LONGEST_SLED || call > LONGEST_SLED ||
      !xg_code_at(load->member.object->code, sled->address, plan->size) ||
      plan->original[call] != XG_CALL_OPCODE)
    return false;
  memcpy(plan->on, plan->original, plan->size);
  plan->switch_at = 1;
  plan->off = plan->original[1];
  plan->on[1] = 0;
  put_target(&(assembly){plan->on, plan->address, call + 1},
             load->thunks + KINDS_AT + sled->kind * THUNK_BYTES);
  return true;
}

static bool plan_site(const xg_load *load, size_t index, site *plan) {
  const xg_object *object = load->member.object;
  const xg_sled *sled = &object->map->sleds[index];
  plan->address = load->bias + sled->address;
  plan->size = object->map->of_gcc ? XG_BRANCH_BYTES : XG_SLED_BYTES;
  plan->original = xg_code_at(object->code, sled->address, plan->size);
  if (!plan->original)
    return false;
  plan->off = object->map->of_gcc ? COMPARE : plan->original[0];
  if (!object->map->of_gcc)
    return (sled->kind < XG_SLED_CUSTOM_EVENT ? plan_function_sled : plan_event_sled)(load, sled,
                                                                                      plan);
  plan->on[0] = XG_CALL_OPCODE;
  put_target(&(assembly){plan->on, plan->address, 1},
             load->thunks + GCC_AT + index * GCC_THUNK_BYTES);
  return true;
}

static bool is_prepared(const site *plan, const uint8_t *code) {
  for (size_t i = 0; i < plan->size; i++)
    if (code[i] != plan->on[i] && (i != plan->switch_at || code[i] != plan->off))
      return false;
  return true;
}

/* What is neither the file's code nor ours, such as a debugger's breakpoint, is left alone. */
static bool change_sites(const site *sites, size_t count, uint8_t *window, bool preparing,
                         bool early) {
  bool changed = false;
  for (const site *plan = sites; plan < sites + count; plan++) {
    uint8_t *code = window + (plan->address - sites->address);
    if (preparing && (plan->wanted || early) && !memcmp(code, plan->original, plan->size)) {
      memcpy(code, plan->on, plan->size);
      code[plan->switch_at] = plan->off;
      changed = true;
    } else if (!preparing && is_prepared(plan, code)) {
      uint8_t state = plan->wanted ? plan->on[plan->switch_at] : plan->off;
      changed |= code[plan->switch_at] != state;
      code[plan->switch_at] = state;
    }
  }
  return changed;
}

static int compare_sites(const void *a, const void *b) {
  return XG_COMPARE(((const site *)a)->address, ((const site *)b)->address);
}

/* Sites that lie close together share a system call. Writing a byte's own value does no harm. */
static bool write_sites(int memory, GArray *list, bool early) {
  g_array_sort(list, compare_sites);
  const site *const sites = (const site *)list->data;
  uint8_t *window = g_malloc(WINDOW_BYTES + LONGEST_SLED);
  bool written = true;
  for (size_t first = 0, end; first < list->len; first = end) {
    const uint64_t start = sites[first].address;
    size_t size = sites[first].size;
    for (end = first + 1;
         end < list->len && sites[end].address - start < MIN(WINDOW_BYTES, size + PAGE_BYTES);
         end++)
      size = MAX(size, sites[end].address - start + sites[end].size);
    bool intact = read_at(memory, start, window, size);
    for (int preparing = 1; intact && preparing >= 0; preparing--)
      if (change_sites(sites + first, end - first, window, preparing, early))
        intact = write_at(memory, start, window, size);
    written &= intact;
  }
  g_free(window);
  return written;
}

static bool switch_sites(int memory, const xg_load *load, xg_switch_judge *judge,
                         const void *context) {
  const xg_map *map = load->member.object->map;
  GArray *sites = g_array_new(FALSE, FALSE, sizeof(site));
  for (size_t i = 0; i < map->sled_count; i++) {
    uint32_t id =
        map->sleds[i].kind < XG_SLED_CUSTOM_EVENT ? load->member.id_base + map->sleds[i].id : 0;
    xg_switching switching = judge ? judge(context, id) : XG_SWITCH_OFF;
    site plan = {.wanted = switching == XG_SWITCH_ON};
    if (switching != XG_LEAVE && plan_site(load, i, &plan))
      g_array_append_val(sites, plan);
  }
  bool written = write_sites(memory, sites, !judge);
  g_array_unref(sites);
  return written;
}

/* The header's stop does nothing unless it believes that XRay's runtime is recording. */
static void catch_fdr_stop(int memory, const xg_load *load) {
  uint64_t flag = xg_code_symbol(load->member.object->code, "xgraph_fdr_recording_");
  uint64_t finalize = xg_code_symbol(load->member.object->code, "__xray_log_finalize");
  if (flag && finalize && write_jump(memory, load->bias + finalize, load->thunks + STOP_AT))
    write_at(memory, load->bias + flag, &(int){1}, sizeof(int));
}

bool xg_patch_install(int memory, const xg_load *load, const uint64_t hooks[XG_HOOKS],
                      bool stoppable) {
  xg_object *object = load->member.object;
  if (!write_thunks(memory, load, hooks))
    return false;
  for (size_t i = 0; i < G_N_ELEMENTS(detours); i++) {
    const xg_import *import = find_import(object, detours[i]);
    if (import)
      write_jump(memory, load->bias + import->jump, load->thunks + DETOURS_AT + i * THUNK_BYTES);
  }
  if (stoppable)
    catch_fdr_stop(memory, load);
  /* gcc's sites are live calls, so they cannot be prepared later. */
  return !object->map->of_gcc || switch_sites(memory, load, NULL, NULL);
}

static bool has_signature(int memory, const xg_load *load, uint64_t wanted) {
  uint64_t found;
  return read_at(memory, load->thunks, &found, sizeof found) && found == wanted;
}

bool xg_patch_is_installed(int memory, const xg_load *load) {
  return has_signature(memory, load, signature_of(load));
}

bool xg_patch_is_retired(int memory, const xg_load *load) {
  return has_signature(memory, load, ~signature_of(load));
}

void xg_patch_retire(int memory, const xg_load *load) {
  write_at(memory, load->thunks, &(uint64_t){~signature_of(load)}, sizeof(uint64_t));
}

bool xg_patch_switch(int memory, const xg_load *load, xg_switch_judge *judge, const void *context) {
  const xg_switching others = judge(context, 0);
  for (size_t i = 0; others != XG_LEAVE && i < G_N_ELEMENTS(detours); i++)
    write_at(memory, load->thunks + DETOURS_AT + i * THUNK_BYTES + 1,
             &(uint8_t){others == XG_SWITCH_ON ? 0 : SKIP_HOOK}, 1);
  return switch_sites(memory, load, judge, context);
}

bool xg_patch_is_possible(void) {
  int memory = open("/proc/self/mem", O_RDWR | O_CLOEXEC);
  void *page = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  bool possible = page != MAP_FAILED && write_at(memory, (uintptr_t)page, "", 1);
  if (page != MAP_FAILED)
    munmap(page, PAGE_BYTES);
  if (memory >= 0)
    close(memory);
  return possible;
}
