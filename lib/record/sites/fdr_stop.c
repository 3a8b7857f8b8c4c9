/* Makes xgraph_fdr_stop of xgraph/fdr.h end our ring. That function calls XRay's runtime only if a
 * flag says that it is recording, so the site sets the flag, and takes the place of the callee. */
#include "record/sites/site.h"

static void find(xg_object *object, GArray *sites) {
  const uint64_t flag = xg_code_symbol(object->code, "xgraph_fdr_recording_");
  const uint64_t finalize = flag ? xg_code_symbol(object->code, "__xray_log_finalize") : 0;
  if (finalize)
    g_array_append_vals(sites, &(xg_site){finalize, .flag = flag}, 1);
}

static xg_refusal patch_finalize(const xg_site *site, xg_x86_code code, xg_stubs *stubs,
                                 xg_x86_patch *patch) {
  (void)site;
  return xg_x86_patch_jump(code, xg_event_stub(stubs, XG_MARK_FDR_STOP, XG_HOOK_EVENT), patch)
             ? XG_ACCEPTED
             : XG_REFUSED_UNKNOWN_CODE;
}

const xg_site_provider xg_fdr_stop_site = {
    .find = find, .patch = patch_finalize, .needs_ring = true};
