#include "support/unpacker.h"

#include <errno.h>
#include <lzma.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

enum { PACKED_BYTES = 1 << 16, MAGIC_BYTES = 6, GZIP_WINDOW = 16 + MAX_WBITS };

typedef struct {
  uint8_t *at;
  size_t left;
} span;

/* Moves bytes from the unpacker's `packed` to `out`. Returns the damage it met, or NULL. */
typedef const char *codec(xg_unpacker *self, span *out);

struct xg_unpacker {
  int fd;
  codec *step;
  span packed;
  bool drained, between_streams;
  z_stream gzip;
  lzma_stream xz;
  ZSTD_DCtx *zstd;
  uint8_t buffer[PACKED_BYTES];
};

static void advance(span *bytes, size_t count) {
  bytes->at += count;
  bytes->left -= count;
}

static const char *step_plain(xg_unpacker *self, span *out) {
  size_t count = MIN(self->packed.left, out->left);
  memcpy(out->at, self->packed.at, count);
  advance(&self->packed, count);
  advance(out, count);
  self->between_streams = true;
  return NULL;
}

static const char *step_gzip(xg_unpacker *self, span *out) {
  z_stream *gzip = &self->gzip;
  while (self->between_streams && self->packed.left && !*self->packed.at)
    advance(&self->packed, 1); /* padding, which gzip allows too */
  if (self->between_streams && !self->packed.left)
    return NULL;
  gzip->next_in = self->packed.at;
  gzip->avail_in = (uInt)self->packed.left;
  gzip->next_out = out->at;
  gzip->avail_out = (uInt)out->left;
  int result = inflate(gzip, Z_NO_FLUSH);
  self->packed = (span){gzip->next_in, gzip->avail_in};
  *out = (span){gzip->next_out, gzip->avail_out};
  self->between_streams = result == Z_STREAM_END;
  if (self->between_streams)
    result = inflateReset(gzip);
  return result == Z_OK || result == Z_BUF_ERROR ? NULL : gzip->msg ? gzip->msg : zError(result);
}

static const char *step_xz(xg_unpacker *self, span *out) {
  lzma_stream *xz = &self->xz;
  xz->next_in = self->packed.at;
  xz->avail_in = self->packed.left;
  xz->next_out = out->at;
  xz->avail_out = out->left;
  lzma_ret result = lzma_code(xz, self->drained ? LZMA_FINISH : LZMA_RUN);
  advance(&self->packed, self->packed.left - xz->avail_in);
  *out = (span){xz->next_out, xz->avail_out};
  self->between_streams = result == LZMA_STREAM_END;
  if (result == LZMA_OK || result == LZMA_STREAM_END || result == LZMA_BUF_ERROR)
    return NULL;
  return result == LZMA_MEM_ERROR ? "xz ran out of memory" : "xz's check failed";
}

static const char *step_zstd(xg_unpacker *self, span *out) {
  if (self->between_streams && !self->packed.left)
    return NULL;
  ZSTD_inBuffer from = {self->packed.at, self->packed.left, 0};
  ZSTD_outBuffer to = {out->at, out->left, 0};
  size_t result = ZSTD_decompressStream(self->zstd, &to, &from);
  advance(&self->packed, from.pos);
  advance(out, to.pos);
  self->between_streams = result == 0;
  return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

static xg_error *fill(xg_unpacker *self, size_t least) {
  self->packed = (span){self->buffer, 0};
  while (!self->drained && self->packed.left < least) {
    size_t held = self->packed.left;
    ssize_t count = read(self->fd, self->buffer + held, PACKED_BYTES - held);
    if (count < 0 && errno != EINTR)
      return xg_fail_errno("cannot read it");
    self->packed.left += (size_t)MAX(count, 0);
    self->drained = count == 0;
  }
  return NULL;
}

static bool starts_with(const xg_unpacker *self, const char *magic) {
  return self->packed.left >= strlen(magic) && memcmp(self->buffer, magic, strlen(magic)) == 0;
}

static bool start_codec(xg_unpacker *self) {
  if (starts_with(self, "\x1F\x8B\x08")) {
    self->step = step_gzip;
    return inflateInit2(&self->gzip, GZIP_WINDOW) == Z_OK;
  }
  if (starts_with(self, "\3757zXZ")) {
    self->step = step_xz;
    return lzma_stream_decoder(&self->xz, UINT64_MAX, LZMA_CONCATENATED) == LZMA_OK;
  }
  /* pzstd begins with a frame to skip. */
  if (starts_with(self, "\x28\xB5\x2F\xFD") || starts_with(self, "\x50\x2A\x4D\x18")) {
    self->step = step_zstd;
    self->zstd = ZSTD_createDCtx();
    int longest = ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound;
    return self->zstd &&
           !ZSTD_isError(ZSTD_DCtx_setParameter(self->zstd, ZSTD_d_windowLogMax, longest));
  }
  return true;
}

xg_error *xg_unpacker_open(int fd, xg_unpacker **out) {
  xg_unpacker *self = *out = g_new0(xg_unpacker, 1);
  self->fd = fd;
  self->step = step_plain;
  xg_error *error = fill(self, MAGIC_BYTES);
  return error || start_codec(self) ? error : xg_fail_memory();
}

void xg_unpacker_free(xg_unpacker *unpacker) {
  if (!unpacker)
    return;
  inflateEnd(&unpacker->gzip);
  lzma_end(&unpacker->xz);
  ZSTD_freeDCtx(unpacker->zstd);
  g_free(unpacker);
}

bool xg_unpacker_is_plain(const xg_unpacker *unpacker) {
  return unpacker->step == step_plain;
}

xg_error *xg_unpacker_read(xg_unpacker *unpacker, void *bytes, size_t capacity, size_t *size) {
  span out = {bytes, capacity};
  *size = 0;
  do {
    xg_error *error = unpacker->packed.left ? NULL : fill(unpacker, 1);
    if (error)
      return error;
    const char *damage = unpacker->step(unpacker, &out);
    if (damage)
      return xg_fail("cannot unpack it, so it is damaged (%s); copy the file again", damage);
    *size = capacity - out.left;
  } while (!*size && (!unpacker->drained || unpacker->packed.left));
  return NULL;
}

bool xg_unpacker_was_cut(const xg_unpacker *unpacker) {
  return !unpacker->between_streams;
}
