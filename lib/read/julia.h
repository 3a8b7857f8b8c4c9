/* What the reader of Julia's LLVM timings leaves in a profile, whose functions are LLVM modules. */
#ifndef XG_READ_JULIA_H
#define XG_READ_JULIA_H

#include "profile/profile.h"

/* Goes by the extra columns, so it also knows timings that were saved as a profile. */
bool xg_is_julia_profile(const xg_profile *profile);

#endif
