/* Reading encoded data by position. */
#include "IO/Array/stream.h"

#include "Core/checked.h"
#include "Core/error.h"
#include "IO/cursors.h"
#include "IO/workers.h"

#include <inttypes.h>
#include <stdlib.h>

/* A jump of FORK_BYTES costs more than the copy of a decoder. Marks are copies that stay put, left
 * at even distances by the first long jump past them; they bound the cost of going backwards. */
enum { SKIP_BYTES = 1 << 17, FORK_BYTES = 1 << 17, MARK_COUNT = 32, LEAST_MARK_BYTES = 1 << 20 };

struct vp_stream {
    const vp_decoder_class *class;
    vp_type type;
    uint64_t offset, bytes, mark_bytes;
    vp_cursors cursors;
    void *decoders[VP_CURSOR_COUNT];
    void *marks[MARK_COUNT]; /* number i is at i * mark_bytes */
    void *skipped;
};

vp_stream *vp_stream_new(const vp_decoder_class *decoder, vp_type type, uint64_t offset,
                         uint64_t bytes)
{
    vp_stream *self = malloc(sizeof *self);
    int64_t mark_bytes = vp_round_up((int64_t)bytes / MARK_COUNT + 1, LEAST_MARK_BYTES);
    if (self) *self = (vp_stream){decoder, type, offset, bytes, (uint64_t)mark_bytes};
    return self;
}

void vp_stream_free(vp_stream *stream)
{
    if (!stream) return;
    for (int slot = 0; slot < VP_CURSOR_COUNT; slot++)
        if (stream->decoders[slot]) stream->class->free(stream->decoders[slot]);
    for (int mark = 0; mark < MARK_COUNT; mark++)
        if (stream->marks[mark]) stream->class->free(stream->marks[mark]);
    free(stream->skipped);
    free(stream);
}

static vp_status advance(vp_stream *self, int slot, const vp_file *file, void *out, size_t bytes)
{
    size_t got = 0;
    vp_status status = self->class->decode(self->decoders[slot], file, out, bytes, &got);
    uint64_t position = self->cursors.position[slot] + got;
    vp_cursors_move(&self->cursors, slot, position);
    if (status != VP_OK || got == bytes) return status;
    return vp_fail(VP_ERR_FORMAT,
                   "the file is truncated: its data ends early, after %" PRIu64 " of %" PRIu64
                   " bytes",
                   position, self->bytes);
}

static vp_status skip(vp_stream *self, int slot, const vp_file *file, vp_job *job, uint64_t end)
{
    vp_status status = VP_OK;
    for (uint64_t at; status == VP_OK && (at = self->cursors.position[slot]) < end;) {
        if (!self->skipped) self->skipped = malloc(SKIP_BYTES);
        if (!self->skipped) return vp_fail_memory();
        void **mark = &self->marks[at / self->mark_bytes];
        /* Without the memory for a mark, reading is only slower. */
        if (at > 0 && at % self->mark_bytes == 0 && !*mark)
            *mark = self->class->copy(self->decoders[slot]);
        int64_t bytes = vp_least((int64_t)(end - at), (int64_t)(SKIP_BYTES - at % SKIP_BYTES));
        status = advance(self, slot, file, self->skipped, (size_t)bytes);
        if (status == VP_OK) status = vp_io_progress(job, 0);
    }
    return status;
}

/* Brings a decoder to `position`, and gives its slot. */
static vp_status seek(vp_stream *self, const vp_file *file, vp_job *job, uint64_t position,
                      int *slot)
{
    *slot = vp_cursors_nearest(&self->cursors, position);
    uint64_t at = *slot < 0 ? 0 : self->cursors.position[*slot];
    if (*slot >= 0 && position - at < FORK_BYTES) return skip(self, *slot, file, job, position);

    void *nearest = *slot < 0 ? NULL : self->decoders[*slot];
    for (uint64_t mark = at / self->mark_bytes + 1; mark <= position / self->mark_bytes; mark++) {
        if (!self->marks[mark]) continue;
        nearest = self->marks[mark];
        at = mark * self->mark_bytes;
    }
    void *fresh =
        nearest ? self->class->copy(nearest) : self->class->start(self->offset, self->type);
    if (!fresh) return vp_fail_memory();
    *slot = vp_cursors_spare(&self->cursors);
    if (self->decoders[*slot]) self->class->free(self->decoders[*slot]);
    self->decoders[*slot] = fresh;
    vp_cursors_move(&self->cursors, *slot, at);
    return skip(self, *slot, file, job, position);
}

vp_status vp_stream_read(vp_stream *stream, const vp_file *file, vp_job *job, uint64_t position,
                         void *out, size_t bytes)
{
    int slot = 0;
    vp_status status = seek(stream, file, job, position, &slot);
    return status == VP_OK ? advance(stream, slot, file, out, bytes) : status;
}

vp_status vp_stream_verify(vp_stream *stream, const vp_file *file, vp_job *job, uint64_t *surplus)
{
    int slot = 0;
    unsigned char rest[1 << 12];
    vp_status status = seek(stream, file, job, stream->bytes, &slot);
    *surplus = 0;
    for (size_t got = sizeof rest; status == VP_OK && got == sizeof rest; *surplus += got) {
        status = stream->class->decode(stream->decoders[slot], file, rest, sizeof rest, &got);
        if (status == VP_OK && got > 0) status = vp_io_progress(job, 0);
    }
    return status;
}
