#include "support/output.h"

#include "support/containers/index.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum { MOST_LINKS = 40, COPIED_AT_ONCE = 1 << 30 };

static bool protecting;
static xg_index inputs;

static uint64_t identity_of(const struct stat *file) {
  return (uint64_t)file->st_ino ^ (uint64_t)file->st_dev * UINT64_C(0x9E3779B97F4A7C15);
}

bool xg_protect_inputs(bool protect) {
  const bool before = protecting;
  protecting = protect;
  return before;
}

void xg_remember_input(const struct stat *input) {
  if (protecting && S_ISREG(input->st_mode) && input->st_nlink)
    xg_index_find_or_add(&inputs, identity_of(input), true);
}

/* The descriptor of ours that a path such as /dev/fd/2 names, or -1. */
static int descriptor_named(const char *path) {
  char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
  char *real = realpath(folder, NULL), *ours = realpath("/proc/self/fd", NULL);
  guint64 number = 0;
  bool found = real && !g_strcmp0(real, ours) &&
               g_ascii_string_to_unsigned(name, 10, 0, INT_MAX, &number, NULL);
  free(ours);
  free(real);
  g_free(name);
  g_free(folder);
  return found ? (int)number : -1;
}

char *xg_output_target(const char *path) {
  char *target = g_strdup(path), *link;
  for (int i = 0;
       i < MOST_LINKS && descriptor_named(target) < 0 && (link = g_file_read_link(target, NULL));
       i++) {
    char *folder = g_path_get_dirname(target);
    g_free(target);
    target = g_path_is_absolute(link) ? g_strdup(link) : g_build_filename(folder, link, NULL);
    g_free(folder);
    g_free(link);
  }
  return target;
}

static bool is_dash(const char *path) {
  return !path || strcmp(path, "-") == 0;
}

bool xg_output_is_stream(const char *path) {
  if (is_dash(path))
    return true;
  char *target = xg_output_target(path);
  struct stat file;
  bool stream = descriptor_named(target) >= 0 || (stat(path, &file) == 0 && !S_ISREG(file.st_mode));
  g_free(target);
  return stream;
}

static xg_error *check_replaceable(const char *path, const char *folder) {
  struct stat old, parent;
  if (stat(path, &old) != 0)
    return errno == ENOENT || errno == ENOTDIR ? NULL : xg_fail_errno("%s: cannot write it", path);
  if (xg_index_find(&inputs, identity_of(&old)))
    return xg_fail_usage("%s is both an input and the output; give -o another name", path);
  if (!(old.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) || faccessat(AT_FDCWD, path, W_OK, AT_EACCESS))
    return xg_fail("%s: it is write-protected; give -o another name", path);
  const uid_t user = geteuid();
  if (stat(folder, &parent) == 0 && (parent.st_mode & S_ISVTX) && user && user != old.st_uid &&
      user != parent.st_uid)
    return xg_fail("%s: it belongs to another user; give -o another name", path);
  return NULL;
}

static char *folder_of(const char *path) {
  char *target = xg_output_target(path), *folder = g_path_get_dirname(target);
  g_free(target);
  return folder;
}

xg_error *xg_output_check(const char *path) {
  if (xg_output_is_stream(path))
    return NULL;
  char *folder = folder_of(path);
  xg_error *error = check_replaceable(path, folder);
  if (!error && faccessat(AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS) != 0)
    error = xg_fail_errno("%s: cannot create a file there", path);
  g_free(folder);
  return error;
}

xg_error *xg_staged_check(const char *path) {
  return xg_output_is_stream(path)
             ? xg_fail("%s: it is no plain file; move it, or give -o another name", path)
             : xg_output_check(path);
}

static char *temporary_beside(const char *path) {
  char *folder = folder_of(path);
  char *name = g_strdup_printf("%s/.xgraph-%08x%08x", folder, g_random_int(), g_random_int());
  g_free(folder);
  return name;
}

static xg_error *open_stream(const char *path, int fd, xg_staged *staged) {
  staged->file = fd < 0 ? NULL : fdopen(fd, "w+");
  return staged->file ? NULL : xg_fail_errno("%s: cannot create a file there", path);
}

xg_error *xg_staged_open_as(const char *path, const char *temporary, xg_staged *staged) {
  const int fd = open(temporary, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
  *staged = (xg_staged){.temporary = fd < 0 ? NULL : g_strdup(temporary)};
  struct stat old;
  if (fd >= 0 && stat(path, &old) == 0) /* others may not be meant to read it */
    fchmod(fd, (old.st_mode & ACCESSPERMS) | S_IRUSR | S_IWUSR);
  return open_stream(path, fd, staged);
}

xg_error *xg_staged_open(const char *path, xg_staged *staged) {
  *staged = (xg_staged){0};
  char *folder = folder_of(path);
  int fd = access("/proc/self/fd", X_OK) ? -1 : open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
  g_free(folder);
  if (fd >= 0)
    return open_stream(path, fd, staged);
  char *temporary = temporary_beside(path);
  xg_error *error = xg_staged_open_as(path, temporary, staged);
  g_free(temporary);
  return error;
}

static bool copy_all(int from, int to) {
  ssize_t copied;
  for (off_t offset = 0; (copied = sendfile(to, from, &offset, COPIED_AT_ONCE)) > 0;)
    continue;
  return copied == 0;
}

static bool has_lost_name(const xg_staged *staged) {
  struct stat open, named;
  return staged->temporary && fstat(fileno(staged->file), &open) == 0 &&
         (lstat(staged->temporary, &named) != 0 || identity_of(&named) != identity_of(&open));
}

void xg_staged_release(xg_staged *staged) {
  if (staged->file && staged->temporary && !has_lost_name(staged) && fflush(staged->file) == 0)
    g_clear_pointer(&staged->file, fclose);
}

xg_error *xg_staged_reopen(xg_staged *staged, const char *path) {
  if (!staged->file)
    return (staged->file = fopen(staged->temporary, "r+e"))
               ? NULL
               : xg_fail_errno("%s: cannot open it", staged->temporary);
  if (!has_lost_name(staged))
    return NULL;
  xg_staged copy;
  xg_error *error = xg_staged_open(path, &copy);
  if (!error && !copy_all(fileno(staged->file), fileno(copy.file)))
    error = xg_fail_errno("%s: cannot write it", path);
  xg_staged_close(staged);
  *staged = copy;
  return error;
}

xg_error *xg_staged_adopt(const char *written, const char *path, xg_staged *staged) {
  struct stat old, fresh;
  int fd = open(written, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
  if (fd < 0 || fstat(fd, &old) != 0)
    return xg_fail_errno("%s: cannot open it", written);
  xg_error *error = xg_staged_open(path, staged);
  if (!error && fstat(fileno(staged->file), &fresh) == 0 && fresh.st_dev == old.st_dev &&
      fresh.st_uid == old.st_uid) {
    xg_staged_close(staged);
    fchmod(fd, fresh.st_mode & ACCESSPERMS);
    staged->file = fdopen(fd, "r+");
    staged->temporary = temporary_beside(path);
    return rename(written, staged->temporary) == 0 ? NULL
                                                   : xg_fail_errno("%s: cannot move it", written);
  }
  if (!error && !copy_all(fd, fileno(staged->file)))
    error = xg_fail_errno("%s: cannot write it", path);
  close(fd);
  return error;
}

static xg_error *flush(FILE *file, const char *name) {
  return fflush(file) == 0 && !ferror(file) ? NULL : xg_fail_errno("%s: cannot write it", name);
}

xg_error *xg_staged_finish(xg_staged *staged, const char *path) {
  xg_error *error = flush(staged->file, path);
  /* A network file system reports failed writes when a descriptor is closed. */
  if (!error && close(dup(fileno(staged->file))) != 0)
    error = xg_fail_errno("%s: cannot write it", path);
  return error;
}

static bool give_name(xg_staged *staged, const char *target) {
  char own[32];
  g_snprintf(own, sizeof own, "/proc/self/fd/%d", fileno(staged->file));
  if (!staged->temporary) {
    if (linkat(AT_FDCWD, own, AT_FDCWD, target, AT_SYMLINK_FOLLOW) == 0)
      return true;
    staged->temporary = temporary_beside(target);
    if (linkat(AT_FDCWD, own, AT_FDCWD, staged->temporary, AT_SYMLINK_FOLLOW) != 0)
      return false;
  }
  return (staged->hurried &&
          renameat2(AT_FDCWD, staged->temporary, AT_FDCWD, target, RENAME_EXCHANGE) == 0) ||
         rename(staged->temporary, target) == 0;
}

xg_error *xg_staged_commit(xg_staged *staged, const char *path) {
  xg_error *error = xg_staged_finish(staged, path);
  if (!error)
    error = xg_staged_check(path);
  if (error)
    return error;
  struct stat old;
  if (stat(path, &old) == 0)
    fchmod(fileno(staged->file), old.st_mode & ACCESSPERMS);
  char *target = xg_output_target(path);
  if (!give_name(staged, target))
    error = xg_fail_errno("%s: cannot replace it", path);
  g_free(target);
  return error;
}

void xg_staged_close(xg_staged *staged) {
  if (staged->temporary)
    unlink(staged->temporary);
  if (staged->file)
    fclose(staged->file);
  g_free(staged->temporary);
  *staged = (xg_staged){0};
}

/* Each holder removes the file, so one that waited may have locked a file that is gone. */
xg_output_lock xg_output_take_lock(const char *path) {
  char *folder = folder_of(path), *name = g_path_get_basename(path);
  xg_output_lock lock = {g_strdup_printf("%s/.xgraph-lock-%08x", folder, g_str_hash(name)), -1};
  g_free(name);
  g_free(folder);
  for (struct stat file;
       (lock.fd = open(lock.path, O_CREAT | O_RDWR | O_NOFOLLOW | O_CLOEXEC, 0600)) >= 0;
       close(lock.fd))
    if (flock(lock.fd, LOCK_EX) != 0 || fstat(lock.fd, &file) != 0 || file.st_nlink)
      break;
  return lock;
}

void xg_output_release_lock(xg_output_lock *lock) {
  if (lock->fd >= 0) {
    unlink(lock->path);
    close(lock->fd);
  }
  g_clear_pointer(&lock->path, g_free);
}

static xg_error *write_through(const char *path, xg_producer *produce, void *context) {
  char *target = xg_output_target(path);
  int fd = descriptor_named(target);
  g_free(target);
  FILE *out = fd < 0 ? fopen(path, "we") : fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "w");
  if (!out)
    return xg_fail_errno("%s: cannot write it", path);
  xg_error *error = produce(context, out);
  if (!error)
    error = flush(out, path);
  fclose(out);
  return error;
}

xg_error *xg_output_write(const char *path, xg_producer *produce, void *context) {
  if (is_dash(path)) {
    xg_error *error = produce(context, stdout);
    return error ? error : flush(stdout, "standard output");
  }
  if (xg_output_is_stream(path))
    return write_through(path, produce, context);
  xg_staged staged = {0};
  xg_error *error = xg_output_check(path);
  if (!error)
    error = xg_staged_open(path, &staged);
  if (!error)
    error = produce(context, staged.file);
  if (!error)
    error = xg_staged_commit(&staged, path);
  xg_staged_close(&staged);
  return error;
}
