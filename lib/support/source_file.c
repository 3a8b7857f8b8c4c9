#include "support/source_file.h"

#include <glib.h>
#include <sys/stat.h>

enum { LARGEST_FILE = 32 << 20 };

char *xg_read_source_file(const char *path, char **md5) {
  struct stat status;
  char *text = NULL;
  gsize size = 0;
  if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
      status.st_size <= LARGEST_FILE && g_file_get_contents(path, &text, &size, NULL))
    *md5 = g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)text, size);
  return text;
}
