#include "analyze/counted/scales.h"

#include "analyze/counted/shares.h"
#include "profile/profile.h"
#include "support/containers/array.h"
#include "support/hints.h"

/* Whole ticks, so that the order of adding does not matter. */
typedef struct {
  uint64_t self, waited, sampled, in_recorder;
} owner_sums;

typedef struct {
  owner_sums *owners; /* by function */
  size_t capacity;
  uint64_t samples;
  XG_WORKER_GAP;
} worker_state;

struct xg_scales {
  worker_state *workers;
  unsigned worker_count;
  xg_clock clock;
};

xg_scales *xg_scales_create(unsigned workers, xg_clock clock) {
  xg_scales *scales = g_new(xg_scales, 1);
  *scales = (xg_scales){g_new0(worker_state, workers), workers, clock};
  return scales;
}

void xg_scales_free(xg_scales *scales) {
  if (!scales)
    return;
  for (unsigned i = 0; i < scales->worker_count; i++)
    g_free(scales->workers[i].owners);
  g_free(scales->workers);
  g_free(scales);
}

static void take_wait(const xg_scales *scales, worker_state *own, const xg_batch *batch,
                      const xg_call *wait) {
  owner_sums *sums = &own->owners[wait->caller];
  sums->waited += xg_clock_counts_wait(scales->clock, wait->function) ? wait->duration : 0;
  const xg_log_detail *detail = wait->flags & XG_DETAIL ? xg_detail_of(batch, wait) : NULL;
  if (!detail || detail->kind != XG_SAMPLE_DETAIL || (wait->flags & XG_MUTED))
    return;
  own->samples++;
  sums->sampled += detail->amount;
  sums->in_recorder += detail->in_recorder ? detail->amount : 0;
}

static xg_error *take(void *state, unsigned worker, xg_batch *batch) {
  const xg_scales *scales = state;
  worker_state *own = &scales->workers[worker];
  if (!XG_COVER(own->owners, own->capacity, batch->function_count))
    return xg_fail_memory();
  XG_EACH_STRAND(strand, batch) {
    for (const xg_call *call = strand->calls + 1; call < strand->calls + strand->count; call++) {
      if (XG_LIKELY(!(call->flags & XG_NO_TIME)))
        own->owners[call->function].self += call->self;
      else if (call->flags & XG_WAIT)
        take_wait(scales, own, batch, call);
    }
  }
  return NULL;
}

xg_reducer xg_scales_reducer(xg_scales *scales) {
  return (xg_reducer){.take = take, .state = scales, .unfiltered = true};
}

/* Beneath the root nothing was measured, so samples stand as they are. */
static xg_sample_basis basis_of(const xg_scales *scales, size_t owner) {
  owner_sums all = {0};
  for (const worker_state *own = scales->workers; own < scales->workers + scales->worker_count;
       own++) {
    const owner_sums more = owner < own->capacity ? own->owners[owner] : (owner_sums){0};
    all = (owner_sums){all.self + more.self, all.waited + more.waited, all.sampled + more.sampled,
                       all.in_recorder + more.in_recorder};
  }
  const uint64_t running = owner == XG_ROOT ? all.sampled : all.self - MIN(all.self, all.waited);
  return (xg_sample_basis){(double)running, (double)all.sampled, (double)all.in_recorder};
}

double xg_scale_of(const xg_scales *scales, uint32_t owner) {
  return xg_sample_scale(basis_of(scales, owner));
}

void xg_scales_describe(const xg_scales *scales, xg_recording *recording) {
  size_t owners = 0;
  for (unsigned i = 0; i < scales->worker_count; i++) {
    owners = MAX(owners, scales->workers[i].capacity);
    recording->samples += scales->workers[i].samples;
  }
  xg_sample_basis all = {0};
  for (size_t owner = 0; owner < owners; owner++) {
    const xg_sample_basis own = basis_of(scales, owner);
    all = (xg_sample_basis){all.running + MIN(own.running, own.sampled), all.sampled + own.sampled,
                            all.in_recorder + own.in_recorder};
  }
  recording->sample_period = xg_add_ticks(0, all.sampled / (double)MAX(recording->samples, 1));
  recording->sample_scale = xg_sample_scale(all);
}
