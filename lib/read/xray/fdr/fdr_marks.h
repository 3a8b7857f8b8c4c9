/* The typed events in which our recorder tells what XRay's records cannot. See docs/formats.md. */
#ifndef XG_READ_XRAY_FDR_FDR_MARKS_H
#define XG_READ_XRAY_FDR_FDR_MARKS_H

#include "read/xray/fdr/fdr_index.h"

enum { XG_WAIT_MARK = 0x7801, XG_STACK_MARK, XG_RECORDING_MARK };

/* In a thread's buffer, the type of the account holds details instead. Each is a byte for its kind,
 * its size, and then its fields. The size and the fields are LEB128 numbers. */
enum { XG_DETAILS_MARK = XG_RECORDING_MARK };

/* A stack mark of this size tells of a thread's end: the byte for no frames, then the tick. */
enum { XG_END_MARK_BYTES = 9 };

/* Takes the buffers that only describe the recording out of the index, and reads the last. Without
 * one, the log is not our recorder's and its typed events are all the program's. */
xg_error *xg_fdr_take_recording(xg_fdr_index *index, uint16_t version, xg_recording *recording);

#endif
