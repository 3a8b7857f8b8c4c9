#ifndef XG_SUPPORT_SOURCE_FILE_H
#define XG_SUPPORT_SOURCE_FILE_H

/* The text of a regular file of reasonable size, or NULL. With it comes its MD5, in hex. Free both
 * with g_free. */
char *xg_read_source_file(const char *path, char **md5);

#endif
