/* Makes an image's sites agree with what is to be traced, while threads run through them. */
#include "record/sites/image.h"

#include "record/clock.h"
#include "x86/liveness.h"

/* Until a function is first counted, no thread enters its room. */
static void fill_room(const xg_image *image, xg_site *site, uint8_t *sled,
                      xg_functions *functions) {
  const xg_x86_code function = xg_code_from(image->member.object->code, site->body);
  const uint64_t address = image->bias + site->address;
  site->room_is_filled = xg_x86_fill_room(sled, address, site->room_at, site->guard_bytes,
                                          &image->stubs.counting, xg_x86_dead_registers(function));
  xg_functions_add_counting_code(
      functions,
      (xg_address_range){address - site->guard_bytes, address + site->room_at + XG_X86_ROOM_BYTES});
}

static void switch_site(const xg_image *image, xg_site *site, xg_functions *functions, bool on,
                        xg_function_mode mode) {
  if (site->state == XG_SITE_REFUSED)
    return;
  uint8_t *const first =
      xg_image_bytes(image, site->address, MAX(site->switch_at, site->aim_at) + 1U);
  volatile uint8_t *bytes = first;
  on &= !(site->aim_at && site->operand == XG_SLED_EXIT && mode == XG_COUNTED);
  const bool probed = site->id && xg_site_is_entry(site) &&
                      xg_traced_of(functions, image->member.id_base + site->id)->probed;
  const uint8_t aim = (uint8_t)(site->timed_aim + (probed ? XG_AIM_AT_PROBES : (unsigned)mode));
  if (on && site->aim_at && bytes[site->aim_at] != aim)
    bytes[site->aim_at] = aim;
  if (on != (site->state == XG_SITE_ON))
    bytes[site->switch_at] = on ? site->on : site->off;
  site->state = on ? XG_SITE_ON : XG_SITE_OFF;
  site->mode = mode;
  if (site->guard_bytes && site->operand == XG_SLED_EXIT)
    xg_x86_switch_return(first - site->guard_bytes, on);
  const bool counts = on && mode != XG_TIMED;
  if (site->room_at && counts && !site->room_is_filled)
    fill_room(image, site, first, functions);
  if (site->room_at)
    xg_x86_switch_room(first, site->room_at, site->guard_bytes, on, counts && site->room_is_filled);
}

/* A call that is timed must have its exit. So the exits change first on the way to timing, and
 * last on the way from it. */
static void switch_function(const xg_image *image, xg_site *first, const xg_site *end,
                            xg_functions *functions, bool on) {
  xg_traced *function = xg_traced_of(functions, image->member.id_base + first->id);
  if (function->counted_at == XG_NOT_YET)
    function->counted_at = xg_ticks();
  on &= xg_is_traced(function);
  const bool entry_first = !on || function->mode == XG_COUNTED ||
                           (function->mode == XG_FOLLOWED && first->mode == XG_TIMED);
  for (int pass = 0; pass < 2; pass++)
    for (xg_site *site = first; site < end; site++)
      if ((xg_site_is_entry(site) == entry_first) == (pass == 0))
        switch_site(image, site, functions, on, function->mode);
}

void xg_image_switch(xg_image *image, xg_functions *functions, bool on) {
  xg_site *const sites = (xg_site *)image->sites->data;
  for (guint first = 0, end = 0; first < image->sites->len; first = end) {
    const uint32_t id = sites[first].id;
    while (++end < image->sites->len && id && sites[end].id == id)
      continue;
    if (id)
      switch_function(image, sites + first, sites + end, functions, on);
    else
      switch_site(image, sites + first, functions, on, XG_TIMED);
  }
  xg_stubs_switch(&image->stubs, on);
}
