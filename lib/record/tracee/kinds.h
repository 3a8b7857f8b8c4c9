/* What a program or a library is to the user, as far as its path tells. */
#ifndef XG_RECORD_TRACEE_KINDS_H
#define XG_RECORD_TRACEE_KINDS_H

#include <stdbool.h>

/* Whether it lies where the system's packages put their files. */
bool xg_is_system_path(const char *path);
/* Whether it is one of the system's programs whose job is to run another, as taskset's is. */
bool xg_is_wrapper(const char *path);
/* Those are wrappers too. */
bool xg_is_shell(const char *path);
/* Whether a shared object is the system's and not that program's. One that is named after the
 * program, or lies in a folder that is, belongs to it. */
bool xg_is_system_library(const char *path, const char *program);
bool xg_is_loader(const char *path);
bool xg_is_glibc(const char *path);
/* That, or musl's libc.so. */
bool xg_is_c_library(const char *path);

#endif
