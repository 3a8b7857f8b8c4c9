/* Finds an FDR log's buffers, each of which tells where the next begins. */
#ifndef XG_READ_XRAY_FDR_FDR_SCAN_H
#define XG_READ_XRAY_FDR_FDR_SCAN_H

#include "read/xray/fdr/fdr_index.h"

/* Adds every buffer to an empty index, in the order of the file. */
xg_error *xg_fdr_scan(xg_fdr_index *index, const xg_xray_header *header);

#endif
