/* Follows the chain of an FDR log's buffers, of which each tells where the next begins. */
#ifndef XG_READ_XRAY_FDR_CHAIN_H
#define XG_READ_XRAY_FDR_CHAIN_H

#include "read/xray/fdr_index.h"

/* Adds every buffer to an empty index, in the order of the file. */
xg_error *xg_fdr_follow_chain(xg_fdr_index *index, const xg_xray_header *header);

#endif
