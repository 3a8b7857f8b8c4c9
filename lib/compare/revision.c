/* `git worktree` would leave a trace in the repository, and `git archive` drops what is marked
 * export-ignore, as benchmarks often are. So git checks out through an index of our own. */
#include "compare/revision.h"

#include "profile/merge.h"
#include "support/scratch.h"

#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUBMODULE_MODE "160000 "

/* As in a hook. They would lead git, and the builds, back to the user's own files. */
static const char *const git_variables[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
                                            "GIT_PREFIX"};

/* `output` may be NULL, and else gets the lines that git prints. Free them with g_strfreev, even
 * after an error. */
static xg_error *git(const char *folder, const char *index, const char *const *words,
                     char ***output) {
  GStrvBuilder *builder = g_strv_builder_new();
  g_strv_builder_add_many(builder, "git", "--no-optional-locks", "-C", folder, "-c",
                          "core.quotePath=true", "-c", "core.sparseCheckout=false", "-c",
                          "core.splitIndex=false", "-c", "core.fsmonitor=false", NULL);
  g_strv_builder_addv(builder, (const char **)words);
  char **command = g_strv_builder_end(builder), **environment = g_get_environ();
  if (index)
    environment = g_environ_setenv(environment, "GIT_INDEX_FILE", index, TRUE);
  char *printed = NULL, *complaint = NULL;
  int status = 0;
  GError *cause = NULL;
  xg_error *error = NULL;
  if (!g_spawn_sync(NULL, command, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, &printed,
                    &complaint, &status, &cause))
    error = xg_fail_glib(cause);
  else if (status)
    error = xg_fail("git: %s", g_strdelimit(g_strstrip(complaint), "\n", ' '));
  if (output)
    *output = g_strsplit(printed ? printed : "", "\n", -1);
  g_free(complaint);
  g_free(printed);
  g_strfreev(environment);
  g_strfreev(command);
  g_strv_builder_unref(builder);
  return error;
}

/* git puts an unusual path in quotes, with C's escapes. */
static char *unquoted(const char *path) {
  if (*path != '"')
    return g_strdup(path);
  char *inner = g_strndup(path + 1, strlen(path) - 2), *plain = g_strcompress(inner);
  g_free(inner);
  return plain;
}

static bool has_entry(const char *folder, const char *name) {
  char *path = g_build_filename(folder, name, NULL);
  const bool found = g_file_test(path, G_FILE_TEST_EXISTS);
  g_free(path);
  return found;
}

static xg_error *copy_bytes(const char *from, const char *to, const struct stat *file) {
  int source = open(from, O_RDONLY | O_CLOEXEC);
  int target = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (file->st_mode & 0777) | 0600);
  ssize_t sent = source < 0 || target < 0 ? -1 : 1;
  while (sent > 0)
    sent = sendfile(target, source, NULL, 1 << 30);
  xg_error *error = sent < 0 ? xg_fail_errno("%s: cannot copy it", from) : NULL;
  xg_close(&source);
  xg_close(&target);
  return error;
}

/* A file that is gone is passed over, as is anything but a file or a link. */
static xg_error *copy_file(const char *from, const char *to, const struct timespec *time) {
  struct stat file;
  if (lstat(from, &file) != 0 || !(S_ISREG(file.st_mode) || S_ISLNK(file.st_mode)))
    return NULL;
  char *folder = g_path_get_dirname(to), *link = g_file_read_link(from, NULL);
  xg_error *error = NULL;
  if (g_mkdir_with_parents(folder, 0777) != 0 || (link && symlink(link, to) != 0))
    error = xg_fail_errno("%s: cannot copy it", from);
  else if (!link)
    error = copy_bytes(from, to, &file);
  if (!error && time)
    utimensat(AT_FDCWD, to, (struct timespec[]){*time, *time}, AT_SYMLINK_NOFOLLOW);
  g_free(link);
  g_free(folder);
  return error;
}

/* Builds ask git for a version, so a copy is a repository that borrows the objects of the user's.
 */
static xg_error *borrow_history(const char *repository, const char *commit, const char *copy) {
  char **paths = NULL;
  xg_error *error = git(repository, NULL,
                        (const char *[]){"rev-parse", "--git-path", "objects", "--git-path",
                                         "shallow", "--show-object-format", NULL},
                        &paths);
  if (error) {
    g_strfreev(paths);
    return error;
  }
  char *objects = g_canonicalize_filename(paths[0], repository),
       *shallow = g_canonicalize_filename(paths[1], repository),
       *alternates = g_build_filename(copy, ".git/objects/info/alternates", NULL),
       *own_shallow = g_build_filename(copy, ".git/shallow", NULL),
       *head = g_build_filename(copy, ".git/HEAD", NULL);
  GError *cause = NULL;
  error =
      git(repository, NULL,
          (const char *[]){"init", "--template=", "--object-format", paths[2], copy, NULL}, NULL);
  if (!error && (!g_file_set_contents(alternates, objects, -1, &cause) ||
                 !g_file_set_contents(head, commit, -1, &cause)))
    error = xg_fail_glib(cause);
  if (!error)
    error = copy_file(shallow, own_shallow, NULL);
  g_free(head);
  g_free(own_shallow);
  g_free(alternates);
  g_free(shallow);
  g_free(objects);
  g_strfreev(paths);
  return error;
}

/* A submodule that the user has not checked out stays empty. */
static xg_error *check_out(const char *repository, const char *commit, const char *copy) {
  char *index = g_build_filename(copy, ".git/index", NULL),
       *prefix = g_strconcat("--prefix=", copy, "/", NULL), **entries = NULL;
  xg_error *error = borrow_history(repository, commit, copy);
  if (!error)
    error = git(repository, index,
                (const char *[]){"read-tree", "--no-recurse-submodules", commit, NULL}, NULL);
  if (!error)
    error = git(repository, index, (const char *[]){"checkout-index", "--all", prefix, NULL}, NULL);
  if (!error)
    error = git(repository, index, (const char *[]){"ls-files", "--stage", NULL}, &entries);
  for (char **entry = entries; !error && entry && *entry; entry++) {
    if (!g_str_has_prefix(*entry, SUBMODULE_MODE))
      continue;
    char *path = unquoted(strchr(*entry, '\t') + 1), *id = *entry + strlen(SUBMODULE_MODE);
    char *inner = g_build_filename(repository, path, NULL),
         *to = g_build_filename(copy, path, NULL);
    id[strcspn(id, " ")] = '\0';
    if (has_entry(inner, ".git"))
      error = xg_error_wrap(check_out(inner, id, to), "submodule %s", path);
    g_free(to);
    g_free(inner);
    g_free(path);
  }
  g_strfreev(entries);
  g_free(prefix);
  g_free(index);
  return error;
}

/* CMake's folders hold the paths of the original, so a copy of one would build in there. */
static bool is_of_cmake(const char *repository, const char *path) {
  char *folder = g_build_filename(repository, path, NULL);
  bool found = g_str_has_suffix(path, "CMakeCache.txt");
  for (char *slash; !found && (slash = strrchr(folder + strlen(repository) + 1, '/'));) {
    *slash = '\0';
    found = has_entry(folder, "CMakeCache.txt");
  }
  g_free(folder);
  return found;
}

/* git takes such a file for deleted. Its copy would be written through the link, onto itself. */
static bool is_behind_link(const char *path) {
  char *folder = g_path_get_dirname(path), *real = realpath(folder, NULL);
  const bool behind = g_strcmp0(real, folder) != 0;
  free(real);
  g_free(folder);
  return behind;
}

static xg_error *copy_working_tree(const char *repository, const char *copy);

/* All get one time, so that no generated file that was committed seems out of date. An untracked
 * one is older, since it may be what an earlier build left. */
static xg_error *copy_listed(const char *repository, const char *copy, bool tracked) {
  const struct timespec when = {time(NULL) - (tracked ? 1 : 86400), 0};
  char **lines = NULL;
  xg_error *error = git(
      repository, NULL,
      (const char *[]){"ls-files", "--exclude-standard", tracked ? "--cached" : "--others", NULL},
      &lines);
  for (char **line = lines; !error && *line && **line; line++) {
    char *path = unquoted(*line), *from = g_build_filename(repository, path, NULL),
         *to = g_build_filename(copy, path, NULL);
    /* A path is listed several times while it has a conflict. */
    const bool skipped = (line > lines && strcmp(line[-1], *line) == 0) || is_behind_link(from);
    if (!skipped && has_entry(from, ".git") && !g_file_test(from, G_FILE_TEST_IS_SYMLINK))
      error = tracked ? copy_working_tree(from, to) : NULL;
    else if (!skipped && (tracked || !is_of_cmake(repository, path)))
      error = copy_file(from, to, &when);
    g_free(to);
    g_free(from);
    g_free(path);
  }
  g_strfreev(lines);
  return error;
}

static xg_error *find_commit(const char *repository, const char *revision, char **commit) {
  char *peeled = g_strconcat(revision, "^{commit}", NULL), **lines = NULL;
  xg_error *error =
      git(repository, NULL,
          (const char *[]){"rev-parse", "--verify", "--end-of-options", peeled, NULL}, &lines);
  g_free(peeled);
  *commit = error ? NULL : g_strdup(lines[0]);
  g_strfreev(lines);
  xg_error_free(error);
  return *commit ? NULL
                 : xg_fail("%s has no commit '%s'; a shallow clone may have to fetch more",
                           repository, revision);
}

static xg_error *copy_index(const char *repository, const char *copy) {
  char **lines = NULL;
  xg_error *error =
      git(repository, NULL, (const char *[]){"rev-parse", "--git-path", "index", NULL}, &lines);
  char *from = error ? NULL : g_canonicalize_filename(lines[0], repository),
       *to = g_build_filename(copy, ".git/index", NULL);
  if (from)
    error = copy_file(from, to, NULL);
  g_free(to);
  g_free(from);
  g_strfreev(lines);
  return error;
}

static xg_error *copy_working_tree(const char *repository, const char *copy) {
  char *commit = NULL;
  xg_error *error = find_commit(repository, "HEAD", &commit);
  if (!error)
    error = borrow_history(repository, commit, copy);
  if (!error)
    error = copy_index(repository, copy);
  if (!error)
    error = copy_listed(repository, copy, false);
  g_free(commit);
  return error ? error : copy_listed(repository, copy, true);
}

xg_error *xg_checkouts_make(const xg_runner *runner, const char *revision,
                            xg_checkouts *checkouts) {
  char **lines = NULL, *commit = NULL;
  for (size_t i = 0; i < G_N_ELEMENTS(git_variables); i++)
    g_unsetenv(git_variables[i]);
  xg_error *error = git(
      ".", NULL, (const char *[]){"rev-parse", "--show-toplevel", "--show-prefix", NULL}, &lines);
  if (error) {
    g_strfreev(lines);
    return error;
  }
  checkouts->repository = g_strdup(lines[0]);
  checkouts->titles[XG_BASE] = g_strdup(revision);
  checkouts->titles[XG_HEAD] = g_strdup("the working tree");
  /* The names have one length, since a path's can move code and stacks. */
  for (xg_side side = 0; side < XG_SIDES; side++) {
    checkouts->tops[side] = g_build_filename(runner->folder, xg_side_names[side], NULL);
    checkouts->folders[side] = g_build_filename(checkouts->tops[side], lines[1], NULL);
  }
  g_strfreev(lines);
  error = find_commit(checkouts->repository, revision, &commit);
  if (!error)
    error = check_out(checkouts->repository, commit, checkouts->tops[XG_BASE]);
  if (!error)
    error = copy_working_tree(checkouts->repository, checkouts->tops[XG_HEAD]);
  for (xg_side side = 0; side < XG_SIDES && !error; side++)
    g_mkdir_with_parents(checkouts->folders[side], 0777); /* git keeps no empty folder */
  g_free(commit);
  return error;
}

xg_error *xg_checkouts_build(const xg_checkouts *checkouts, xg_runner *runner, xg_side side,
                             const char *build) {
  char *title = g_strdup_printf("the build of %s", checkouts->titles[side]);
  const xg_command command = {build, title, checkouts->folders[side], .reads_nothing = true};
  xg_error *error = xg_runner_time(runner, &command, &(double){0});
  g_free(title);
  return error;
}

xg_error *xg_checkouts_relocate(const xg_checkouts *checkouts, xg_side side, xg_profile **profile) {
  xg_profile *copy = NULL; /* which has its places at hand, and needs no binary */
  xg_error *error = xg_profile_merge((const xg_profile *const *)profile, 1, &copy);
  if (error)
    return error;
  const char *top = checkouts->tops[side];
  for (size_t i = 1; i < copy->function_count; i++) {
    const char **file = &copy->functions[i].location.file;
    if (!*file || !g_str_has_prefix(*file, top))
      continue;
    char *moved = g_strconcat(checkouts->repository, *file + strlen(top), NULL);
    *file = xg_profile_text(copy, moved);
    g_free(moved);
  }
  xg_profile_free(*profile);
  *profile = copy;
  return NULL;
}

void xg_checkouts_clear(xg_checkouts *checkouts) {
  g_free(checkouts->repository);
  for (xg_side side = 0; side < XG_SIDES; side++) {
    g_free(checkouts->tops[side]);
    g_free(checkouts->folders[side]);
    g_free(checkouts->titles[side]);
  }
}
