/* XRay's runtime states the processor's top speed as the tick rate, which on most machines is not
 * the rate of the counter. An FDR log shows the true one, since each buffer has both clocks. */
#ifndef XG_READ_XRAY_FDR_FDR_RATE_H
#define XG_READ_XRAY_FDR_FDR_RATE_H

#include "read/xray/fdr/fdr_index.h"

/* The rate that the buffers show, if they clearly contradict the stated one; else 0. */
uint64_t xg_fdr_true_rate(const xg_fdr_index *index, uint64_t stated);

#endif
