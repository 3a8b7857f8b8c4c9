#include "record/tracee/kinds.h"

#include <glib.h>
#include <string.h>

static const char *const shells[] = {"sh",  "ash",  "dash", "bash", "ksh",     "ksh93", "mksh",
                                     "zsh", "tcsh", "csh",  "fish", "busybox", NULL};
static const char *const launchers[] = {"env",
                                        "taskset",
                                        "timeout",
                                        "nice",
                                        "ionice",
                                        "chrt",
                                        "nohup",
                                        "setsid",
                                        "stdbuf",
                                        "time",
                                        "numactl",
                                        "setarch",
                                        "prlimit",
                                        "choom",
                                        "sudo",
                                        "doas",
                                        "su",
                                        "runuser",
                                        "setpriv",
                                        "chroot",
                                        "unshare",
                                        "nsenter",
                                        "flock",
                                        "xargs",
                                        "make",
                                        "gmake",
                                        "ninja",
                                        "ctest",
                                        "tini",
                                        "dumb-init",
                                        "chronic",
                                        "script",
                                        "mpirun",
                                        "mpiexec",
                                        "orterun",
                                        "systemd-run",
                                        "systemd-socket-activate",
                                        NULL};

static const char *name_of(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

bool xg_is_system_path(const char *path) {
  static const char *const folders[] = {"/bin/", "/sbin/", "/lib/", "/lib64/", "/libexec/"};
  path += g_str_has_prefix(path, "/usr/") ? strlen("/usr") : 0;
  for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
    if (g_str_has_prefix(path, folders[i]))
      return true;
  return false;
}

bool xg_is_shell(const char *path) {
  return xg_is_system_path(path) && g_strv_contains(shells, name_of(path));
}

bool xg_is_wrapper(const char *path) {
  return xg_is_shell(path) ||
         (xg_is_system_path(path) && g_strv_contains(launchers, name_of(path)));
}

static bool is_named_after(const char *part, const char *program, bool is_file) {
  enum { SHORTEST_NAME = 3 };
  if (is_file && g_str_has_prefix(part, "lib"))
    part += strlen("lib");
  const size_t size = strlen(program);
  return (size >= SHORTEST_NAME || (is_file && size > 1 && part[strnlen(part, size)] == '.')) &&
         strncmp(part, program, size) == 0 && !(is_file && g_ascii_isalpha(part[size]));
}

/* Before 2.34 it was libc-2.31.so, and after an upgrade the path ends in " (deleted)". */
bool xg_is_glibc(const char *path) {
  return g_str_has_prefix(name_of(path), "libc.so.6") || g_str_has_prefix(name_of(path), "libc-2.");
}

bool xg_is_c_library(const char *path) {
  return g_str_has_prefix(name_of(path), "libc.so") || xg_is_glibc(path);
}

bool xg_is_system_library(const char *path, const char *program) {
  if (!xg_is_system_path(path))
    return xg_is_glibc(path);
  for (const char *slash = path; slash; slash = strchr(slash + 1, '/'))
    if (is_named_after(slash + 1, program, !strchr(slash + 1, '/')))
      return false;
  return true;
}

bool xg_is_loader(const char *path) {
  return g_str_has_prefix(name_of(path), "ld-") && strstr(name_of(path), ".so");
}
