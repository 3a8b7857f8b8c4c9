/* Where control lands after it has left frames without their exits: a catch, and the second return
 * of setjmp. Each stores the stack pointer that it lands with. */
#include "record/sites/site.h"

#include <string.h>

static xg_refusal jump_to(xg_x86_code code, uint64_t stub, xg_x86_patch *patch) {
  return xg_x86_patch_jump(code, stub, patch) ? XG_ACCEPTED : XG_REFUSED_UNKNOWN_CODE;
}

/* The site is an entry of the procedure linkage table, and its operand the slot that it reads. */
static void find_catches(xg_object *object, GArray *sites) {
  size_t count;
  const xg_import *imports = xg_code_imports(object->code, &count);
  for (size_t i = 0; i < count; i++)
    if (strcmp(imports[i].name, "__cxa_begin_catch") == 0)
      g_array_append_vals(sites, &(xg_site){imports[i].jump, .operand = imports[i].slot}, 1);
}

static xg_refusal patch_catch(const xg_site *site, xg_x86_code code, xg_stubs *stubs,
                              xg_x86_patch *patch) {
  const uint64_t event = xg_event_stub(stubs, XG_MARK_UNWOUND, XG_HOOK_EVENT);
  return jump_to(code, xg_x86_add_import_stub(&stubs->out, event, stubs->bias + site->operand),
                 patch);
}

const xg_site_provider xg_catch_sites = {
    .find = find_catches, .patch = patch_catch, .stubs_per_site = 1};

typedef struct {
  uint64_t callee;
  GArray *sites;
} call_search;

static void add_call(void *context, uint64_t site, uint64_t target, bool is_call) {
  const call_search *search = context;
  if (is_call && target == search->callee)
    g_array_append_vals(search->sites, &(xg_site){site, .operand = target}, 1);
}

/* The site is a call of setjmp, since only the C library can read a jmp_buf. Its operand is the
 * callee. */
static void find_setjmps(xg_object *object, GArray *sites) {
  static const char *const names[] = {"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", NULL};
  size_t count;
  const xg_import *imports = xg_code_imports(object->code, &count);
  for (size_t i = 0; i < count; i++)
    if (g_strv_contains(names, imports[i].name))
      xg_code_search_branches(object->code, add_call, &(call_search){imports[i].address, sites});
}

static xg_refusal patch_setjmp(const xg_site *site, xg_x86_code code, xg_stubs *stubs,
                               xg_x86_patch *patch) {
  const uint64_t event = xg_event_stub(stubs, XG_MARK_UNWOUND, XG_HOOK_EVENT);
  return jump_to(code,
                 xg_x86_add_result_stub(&stubs->out, stubs->bias + site->operand, event,
                                        code.address + XG_X86_BRANCH_BYTES),
                 patch);
}

const xg_site_provider xg_setjmp_sites = {
    .find = find_setjmps, .patch = patch_setjmp, .stubs_per_site = 1};
