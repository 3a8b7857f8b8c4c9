/* Which registers a stub may use without saving them. */
#ifndef XG_X86_LIVENESS_H
#define XG_X86_LIVENESS_H

#include "x86/decode.h"

/* A bit for each general register, by its number, that the code overwrites on every path before it
 * reads it. No calling convention is assumed, since compilers bend it. */
unsigned xg_x86_dead_registers(xg_x86_code code);

#endif
