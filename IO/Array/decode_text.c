/* The decoders for samples written as decimal numbers, and for bytes in hexadecimal. */
#include "Core/Files/header.h"
#include "Core/checked.h"
#include "Core/samples.h"
#include "Core/text.h"
#include "IO/Array/decoder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { INPUT_BYTES = 1 << 14, LONGEST_NUMBER = 400 };

typedef struct scanner {
    uint64_t offset; /* in the file, of `input` */
    size_t taken, held;
    vp_type type;
    char input[INPUT_BYTES];
} scanner;

static void *start(uint64_t offset, vp_type type)
{
    scanner *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    self->offset = offset;
    self->type = type;
    return self;
}

static void *copy(void *decoder)
{
    scanner *self = malloc(sizeof *self);
    if (self) *self = *(scanner *)decoder;
    return self;
}

/* Gives -1 at the end of the file. */
static vp_status next_character(scanner *self, const vp_file *file, int *character)
{
    vp_status status = VP_OK;
    if (self->taken == self->held) {
        self->offset += self->held;
        self->held = (size_t)vp_least(INPUT_BYTES, (int64_t)(file->bytes - self->offset));
        status = vp_file_read(file, self->offset, self->input, self->held);
        self->taken = self->offset || status != VP_OK ? 0 : vp_mark_bytes(self->input, self->held);
    }
    *character = self->taken < self->held ? (unsigned char)self->input[self->taken++] : -1;
    return status;
}

static bool is_blank(int character)
{
    return character == ' ' || (character >= '\t' && character <= '\r');
}

/* Leaves `word` empty at the end of the file. */
static vp_status next_word(scanner *self, const vp_file *file, char word[LONGEST_NUMBER + 1])
{
    size_t length = 0;
    int character = 0;
    while (length < LONGEST_NUMBER) {
        vp_status status = next_character(self, file, &character);
        if (status != VP_OK) return status;
        bool parts = is_blank(character) || character == ',';
        if (character < 0 || (parts && length > 0)) break;
        if (!parts) word[length++] = (char)(character >= ' ' && character < 127 ? character : '?');
    }
    word[length] = '\0';
    if (length < LONGEST_NUMBER) return VP_OK;
    return vp_fail(VP_ERR_FORMAT, "the data has \"%.40s...\", which is no number", word);
}

static bool parse_sample(const char *word, vp_type type, void *sample)
{
    /* A double cannot hold all of these. */
    if (type == VP_I64 || (type == VP_U64 && word[0] != '-')) {
        char *end = NULL;
        errno = 0;
        uint64_t bits =
            type == VP_I64 ? (uint64_t)strtoll(word, &end, 10) : strtoull(word, &end, 10);
        memcpy(sample, &bits, sizeof bits);
        if (!*end) return errno == 0;
    }
    const char *end = NULL;
    double value = vp_text_to_number(word, &end), kept = 0;
    uint64_t aligned = 0;
    vp_samples_from_double(&aligned, type, &value, 1);
    vp_samples_to_double(&kept, &aligned, type, 1);
    memcpy(sample, &aligned, vp_type_size(type));
    return !*end && (type >= VP_F16 || kept == value);
}

static vp_status decode_ascii(void *decoder, const vp_file *file, void *out, size_t bytes,
                              size_t *got)
{
    scanner *self = decoder;
    size_t sample_bytes = vp_type_size(self->type);
    for (*got = 0; *got + sample_bytes <= bytes; *got += sample_bytes) {
        char word[LONGEST_NUMBER + 1];
        vp_status status = next_word(self, file, word);
        if (status != VP_OK || !word[0]) return status;
        if (!parse_sample(word, self->type, (char *)out + *got))
            return vp_fail(VP_ERR_FORMAT, "the data has \"%.40s\", which is no number of type %s",
                           word, vp_type_name(self->type));
    }
    return VP_OK;
}

static vp_status decode_hex(void *decoder, const vp_file *file, void *out, size_t bytes,
                            size_t *got)
{
    static const char digits[] = "0123456789abcdef0123456789ABCDEF";
    unsigned char *to = out;
    for (size_t nibbles = 0; (*got = nibbles / 2) < bytes;) {
        int character = 0;
        vp_status status = next_character(decoder, file, &character);
        if (status != VP_OK || character < 0) return status;
        if (is_blank(character)) continue;
        const char *digit = character ? strchr(digits, character) : NULL;
        if (!digit) return vp_fail(VP_ERR_FORMAT, "the data is not all hexadecimal digits");
        to[*got] = (unsigned char)((nibbles++ % 2 ? to[*got] << 4 : 0) | (digit - digits) % 16);
    }
    return VP_OK;
}

const vp_decoder_class vp_decoder_ascii = {start, copy, decode_ascii, free, sizeof(double)};
const vp_decoder_class vp_decoder_hex = {start, copy, decode_hex, free, 1};
