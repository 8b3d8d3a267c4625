/* The PNG format's table, and libpng's connection to our files and errors. */
#include "Core/checked.h"
#include "Core/error.h"
#include "IO/PNG/codec.h"

#include <stdlib.h>
#include <string.h>

enum { REPORT_BYTES = 1 << 20 };

/* What one compressed chunk of text may grow to, and all that a session allocates for such. */
enum { MOST_TEXT_BYTES = 8000000, MOST_TEXTS_BYTES = 32 << 20 };

static void on_error(png_structp png, png_const_charp message)
{
    vp_png_session *session = png_get_error_ptr(png);
    if (session->out_of_memory)
        session->status = vp_fail_memory();
    else if (session->writing)
        session->status = vp_fail(VP_ERR_IO, "%s", message);
    else
        session->status = vp_fail(VP_ERR_FORMAT, "the file is damaged: %s", message);
    png_longjmp(png, 1);
}

/* Most are about chunks that we do not use, such as colour profiles. But libpng also only warns of
 * what zlib finds after the last row, which is where the pixels' checksum may be. */
static void on_warning(png_structp png, png_const_charp message)
{
    if (strncmp(message, "IDAT:", 5) == 0 && strstr(message, "check")) on_error(png, message);
}

static png_voidp allocate(png_structp png, png_alloc_size_t bytes)
{
    vp_png_session *session = png_get_mem_ptr(png);
    void *memory = malloc(bytes);
    session->out_of_memory |= !memory;
    session->allocated_bytes += bytes;
    return memory;
}

static void release(png_structp png, png_voidp memory)
{
    (void)png;
    free(memory);
}

/* libpng takes the memory for some chunks before it tries to read them. Its own limit is for each
 * chunk alone, so a small file could fill gigabytes with compressed texts. Those past ours are
 * dropped. */
static vp_status admit_chunk(const vp_png_session *session, uint32_t bytes)
{
    const int64_t left = MOST_TEXTS_BYTES - (int64_t)session->allocated_bytes;
    const int64_t limit = vp_most((int64_t)bytes + 1, vp_least(left, MOST_TEXT_BYTES));
    png_set_chunk_malloc_max(session->png, (png_alloc_size_t)limit);
    return vp_file_check_range(session->file, session->position, bytes);
}

static void transfer(png_structp png, png_bytep data, size_t bytes)
{
    vp_png_session *session = png_get_io_ptr(png);
    /* libpng passes over a chunk that it has no memory for, which may hold the geometry. */
    if (session->out_of_memory) png_error(png, "out of memory");
    session->status = session->writing
                          ? vp_file_write(session->file, session->position, data, bytes)
                          : vp_file_read(session->file, session->position, data, bytes);
    session->position += bytes;
    if (session->status == VP_OK && png_get_io_state(png) == (PNG_IO_READING | PNG_IO_CHUNK_HDR))
        session->status = admit_chunk(session, png_get_uint_32(data));
    if (session->status != VP_OK) png_longjmp(png, 1);
}

/* Nothing is buffered, but libpng's own flush would take the session for a FILE. */
static void flush(png_structp png)
{
    (void)png;
}

vp_status vp_png_open(vp_png_session *session, const vp_file *file, bool writing)
{
    *session = (vp_png_session){.file = file, .writing = writing};
    session->png = (writing ? png_create_write_struct_2 : png_create_read_struct_2)(
        PNG_LIBPNG_VER_STRING, session, on_error, on_warning, session, allocate, release);
    if (session->png) session->chunks = png_create_info_struct(session->png);
    if (!session->chunks) return vp_fail_memory();
    if (writing)
        png_set_write_fn(session->png, session, transfer, flush);
    else
        png_set_read_fn(session->png, session, transfer);
    png_set_user_limits(session->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    return VP_OK;
}

void vp_png_close(vp_png_session *session)
{
    if (session->writing)
        png_destroy_write_struct(&session->png, &session->chunks);
    else
        png_destroy_read_struct(&session->png, &session->chunks, NULL);
}

const char *vp_png_find_text(const vp_png_session *session, const char *keyword)
{
    png_textp texts = NULL;
    int count = png_get_text(session->png, session->chunks, &texts, NULL);
    for (int i = 0; i < count; i++)
        if (strcmp(texts[i].key, keyword) == 0) return texts[i].text;
    return NULL;
}

int64_t vp_png_rows_per_report(size_t row_bytes)
{
    return (int64_t)(REPORT_BYTES / row_bytes) + 1;
}

static bool recognises(const unsigned char *head, size_t bytes)
{
    return bytes >= 4 && png_sig_cmp(head, 0, 4) == 0;
}

const vp_format vp_format_png = {
    .name = "PNG",
    .extensions = (const char *const[]){".png", NULL},
    .recognises = recognises,
    .inspect = vp_png_inspect,
    .read = vp_png_read,
    .rest = vp_png_rest,
    .free_reader = vp_png_free_reader,
    .keeps_moment = true,
    .check = vp_png_check,
    .begin = vp_png_begin,
    .write = vp_png_write,
    .end = vp_png_end,
    .free_writer = vp_png_free_writer,
};
