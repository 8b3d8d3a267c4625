/* The decoder for gzip and zlib: with ISA-L if the build has it, else with zlib. */
#include "Core/checked.h"
#include "Core/error.h"
#include "IO/Array/decoder.h"
#include "IO/inflate.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

enum { INPUT_BYTES = 1 << 16, MOST_OUTPUT_BYTES = 1 << 30, GZIP_WINDOW = 16 + MAX_WBITS };

typedef enum outcome { GOES_ON, ENDS, BAD_CHECKSUM, BAD_DATA, NO_MEMORY } outcome;

/* What a step has left to take and to fill. */
typedef struct flow {
    unsigned char *in, *out;
    uint32_t in_bytes, out_bytes;
} flow;

#ifdef VP_HAVE_ISAL
#include <isa-l/igzip_lib.h>

/* isal_inflate() would read a gzip header too, but forgets its flags if it comes in pieces. */
typedef struct engine {
    struct inflate_state state;
    struct isal_gzip_header header;
    bool in_header;
} engine;

static bool engine_start(engine *self)
{
    isal_inflate_init(&self->state);
    return true;
}

static void engine_reset(engine *self, bool gzip)
{
    isal_inflate_reset(&self->state);
    self->state.crc_flag = gzip ? ISAL_GZIP_NO_HDR_VER : ISAL_ZLIB;
    self->header = (struct isal_gzip_header){0};
    self->in_header = gzip;
}

static bool engine_copy(engine *to, engine *from)
{
    *to = *from;
    return true;
}

static outcome engine_step(engine *self, flow *left)
{
    struct inflate_state *state = &self->state;
    state->next_in = left->in, state->avail_in = left->in_bytes;
    state->next_out = left->out, state->avail_out = left->out_bytes;
    int result = self->in_header ? isal_read_gzip_header(state, &self->header) : ISAL_DECOMP_OK;
    self->in_header = result == ISAL_END_INPUT;
    if (result == ISAL_DECOMP_OK) result = isal_inflate(state);
    *left = (flow){state->next_in, state->next_out, state->avail_in, state->avail_out};
    if (self->in_header) return GOES_ON;
    if (result != ISAL_DECOMP_OK)
        return result == ISAL_INCORRECT_CHECKSUM ? BAD_CHECKSUM : BAD_DATA;
    return state->block_state == ISAL_BLOCK_FINISH ? ENDS : GOES_ON;
}

/* The bytes that were taken from beyond the end of the stream. */
static unsigned engine_surplus(const engine *self)
{
    return (unsigned)self->state.read_in_length / 8;
}

static void engine_end(engine *self)
{
    (void)self;
}

#else

typedef z_stream engine;

static bool engine_start(engine *self)
{
    return inflateInit(self) == Z_OK;
}

static void engine_reset(engine *self, bool gzip)
{
    inflateReset2(self, gzip ? GZIP_WINDOW : MAX_WBITS);
}

static bool engine_copy(engine *to, engine *from)
{
    return inflateCopy(to, from) == Z_OK;
}

static outcome engine_step(engine *self, flow *left)
{
    self->next_in = left->in, self->avail_in = left->in_bytes;
    self->next_out = left->out, self->avail_out = left->out_bytes;
    int result = inflate(self, Z_NO_FLUSH);
    *left = (flow){(unsigned char *)self->next_in, self->next_out, self->avail_in, self->avail_out};
    if (result == Z_OK || result == Z_BUF_ERROR) return GOES_ON;
    if (result == Z_STREAM_END) return ENDS;
    if (result == Z_MEM_ERROR) return NO_MEMORY;
    return self->msg && strstr(self->msg, "check") ? BAD_CHECKSUM : BAD_DATA;
}

static unsigned engine_surplus(const engine *self)
{
    (void)self;
    return 0;
}

static void engine_end(engine *self)
{
    inflateEnd(self);
}

#endif

typedef struct inflater {
    engine engine;
    uint64_t offset; /* in the file, of the next byte to take */
    enum { AT_START, IN_MEMBER, BETWEEN_MEMBERS, AT_END } place;
    bool gzip;
    uint32_t taken, held; /* of `input` */
    unsigned char input[INPUT_BYTES];
} inflater;

static void *start(uint64_t offset, vp_type type)
{
    (void)type;
    inflater *self = calloc(1, sizeof *self);
    if (self && engine_start(&self->engine)) {
        self->offset = offset;
        return self;
    }
    free(self);
    return NULL;
}

/* The copy reads its input afresh, so that one which only marks a place takes less memory. */
static void *copy(void *decoder)
{
    inflater *from = decoder, *self = malloc(sizeof *self);
    if (!self || !engine_copy(&self->engine, &from->engine)) {
        free(self);
        return NULL;
    }
    self->offset = from->offset;
    self->place = from->place;
    self->gzip = from->gzip;
    self->taken = self->held = 0;
    return self;
}

static vp_status refill(inflater *self, const vp_file *file)
{
    self->taken = 0;
    self->held = (uint32_t)vp_least(INPUT_BYTES, (int64_t)(file->bytes - self->offset));
    return vp_file_read(file, self->offset, self->input, self->held);
}

/* Anything but a further member after the first is ignored, as gzip ignores it. */
static vp_status begin_member(inflater *self, const vp_file *file)
{
    /* The start of a member's header must come in one piece. */
    vp_status status = self->held - self->taken < INPUT_BYTES / 2 ? refill(self, file) : VP_OK;
    if (status != VP_OK) return status;
    bool gzip = vp_is_gzip(self->input + self->taken, self->held - self->taken);
    if (self->place == AT_START) self->gzip = gzip;
    self->place = self->place == AT_START || gzip ? IN_MEMBER : AT_END;
    engine_reset(&self->engine, gzip);
    return VP_OK;
}

static vp_status step(inflater *self, const vp_file *file, unsigned char *out, size_t bytes,
                      size_t *got)
{
    vp_status status = self->taken == self->held ? refill(self, file) : VP_OK;
    if (status != VP_OK) return status;
    flow given = {.in = self->input + self->taken, .in_bytes = self->held - self->taken};
    given.out = out;
    given.out_bytes = (uint32_t)vp_least((int64_t)bytes, MOST_OUTPUT_BYTES);
    flow left = given;
    outcome result = engine_step(&self->engine, &left);
    uint32_t taken = given.in_bytes - left.in_bytes, made = given.out_bytes - left.out_bytes;
    self->taken += taken;
    self->offset += taken;
    *got += made;
    if (result == NO_MEMORY) return vp_fail_memory();
    if (result == BAD_CHECKSUM || result == BAD_DATA)
        return vp_fail(VP_ERR_FORMAT, "the compressed data is damaged%s",
                       result == BAD_CHECKSUM ? ": its checksum is wrong" : "");
    if (result == GOES_ON && !taken && !made)
        return vp_fail(VP_ERR_FORMAT, "the file is truncated: its compressed data ends early");
    if (result == GOES_ON) return VP_OK;
    self->place = self->gzip ? BETWEEN_MEMBERS : AT_END;
    if (engine_surplus(&self->engine)) {
        self->offset -= engine_surplus(&self->engine);
        self->taken = self->held;
    }
    return VP_OK;
}

static vp_status decode(void *decoder, const vp_file *file, void *out, size_t bytes, size_t *got)
{
    inflater *self = decoder;
    vp_status status = VP_OK;
    for (*got = 0; status == VP_OK && *got < bytes && self->place != AT_END;)
        status = self->place == IN_MEMBER
                     ? step(self, file, (unsigned char *)out + *got, bytes - *got, got)
                     : begin_member(self, file);
    return status;
}

static void end(void *decoder)
{
    engine_end(&((inflater *)decoder)->engine);
    free(decoder);
}

const vp_decoder_class vp_decoder_deflate = {start, copy, decode, end, VP_DEFLATE_MOST_RATIO};

size_t vp_gzip_peek(const void *in, size_t in_bytes, void *out, size_t out_bytes)
{
    z_stream stream = {.next_in = in, .avail_in = (uInt)in_bytes};
    stream.next_out = out;
    stream.avail_out = (uInt)out_bytes;
    int result = inflateInit2(&stream, GZIP_WINDOW);
    if (result == Z_OK) result = inflate(&stream, Z_SYNC_FLUSH);
    while (result == Z_STREAM_END && stream.avail_out > 0) {
        inflateReset(&stream);
        result = inflate(&stream, Z_SYNC_FLUSH);
    }
    inflateEnd(&stream);
    errno = result == Z_MEM_ERROR ? ENOMEM : 0;
    return out_bytes - stream.avail_out;
}
