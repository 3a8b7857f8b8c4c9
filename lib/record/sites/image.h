/* An object's code with its sites patched, and its stubs, in a file that we can write to.
 *
 * A process gets the image before any of the object's code has run. It always maps the stubs and
 * the trampolines. It either copies the code, which then stays as it is, or maps that too. Then the
 * image is live: one store of ours switches a site in the process and all its forks. Live code has
 * lost its file's name in /proc, so only clang's sleds on standby are live, where they then cost
 * nothing. Other sites that are to be switched lie in the trampolines. */
#ifndef XG_RECORD_SITES_IMAGE_H
#define XG_RECORD_SITES_IMAGE_H

#include "record/sites/site.h"
#include "record/tracee/tracee.h"

typedef struct {
  xg_member member; /* borrowed */
  uint64_t bias;
  xg_image_use use;
  GArray *sites;
  xg_stubs stubs;
  xg_trampolines trampolines;
  uint64_t unwind_table; /* its address */
  size_t own_size;       /* of those three, which are mapped together */
  GArray *parts;         /* of xg_code_source: the object's code, or the pages of it that change */
  int file;              /* or -1 */
  bool reusable;         /* it holds nothing that is true of only one load */
  bool copied;           /* no process has the parts mapped */
  bool at_start;         /* its object came with the program, and so is never unloaded */
  uint64_t inode;
  uint8_t *bytes; /* our own code, then the parts */
  size_t size;
} xg_image;

/* For the object that the tracee has at `code`, with every site off. Maps the stubs in the tracee.
 */
xg_error *xg_image_create(xg_tracee *tracee, const xg_mapping *code, xg_member member,
                          xg_image_use use, xg_image **out);
void xg_image_free(void *item);
/* Whether it can serve for another load of its object at the same address. If so, the tracee has
 * its stubs. */
bool xg_image_reuse(const xg_image *image, const xg_tracee *tracee);
/* Gives the tracee the code as it is now. */
xg_error *xg_image_install(xg_image *image, const xg_tracee *tracee);
/* For an object that will not be loaded again. */
void xg_image_close_file(xg_image *image);

/* NULL if the image does not have that many bytes at an address of the object's own. */
uint8_t *xg_image_bytes(const xg_image *image, uint64_t address, size_t size);

/* Makes each function's sites agree with its state, or turns everything off. Sites in code that a
 * process has copied follow only the latter. */
void xg_image_switch(xg_image *image, xg_functions *functions, bool on);

/* Whether this system lets a process run code from such a file. */
bool xg_images_can_run(void);

#endif
