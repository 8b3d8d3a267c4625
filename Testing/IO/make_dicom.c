/* Makes DICOM files for the tests, element by element. */
#include "Testing/IO/files.h"

#include <stdio.h>

typedef struct writer {
    FILE *file;
    bool implicit, big_endian;
} writer;

#define UNDEFINED UINT32_MAX
#define ITEM 0xfffee000
#define ITEM_END 0xfffee00d
#define SEQUENCE_END 0xfffee0dd

static void put_number(const writer *out, uint32_t value, int bytes)
{
    for (int rank = 0; rank < bytes; rank++)
        fputc((int)(value >> 8 * (out->big_endian ? bytes - 1 - rank : rank) & 0xff), out->file);
}

/* `kind` is NULL for items and their ends. */
static void put_head(const writer *out, uint32_t tag, const char *kind, uint32_t length)
{
    put_number(out, tag >> 16, 2);
    put_number(out, tag, 2);
    bool named = kind && !out->implicit, wide = !named || kind[0] == 'O' || kind[1] == 'Q';
    if (named) fputs(kind, out->file);
    if (named && wide) put_number(out, 0, 2);
    put_number(out, length, wide ? 4 : 2);
}

static void put_text(const writer *out, uint32_t tag, const char *kind, const char *text)
{
    if (!text) return;
    uint32_t length = (uint32_t)strlen(text);
    put_head(out, tag, kind, length + length % 2);
    fputs(text, out->file);
    if (length % 2) fputc(strcmp(kind, "UI") == 0 ? 0 : ' ', out->file);
}

static void put_numbered(const writer *out, uint32_t tag, const char *kind, const char *prefix,
                         int number)
{
    char text[64];
    snprintf(text, sizeof text, "%s%d", prefix, number);
    put_text(out, tag, kind, text);
}

static void put_short(const writer *out, uint32_t tag, int value)
{
    put_head(out, tag, "US", 2);
    put_number(out, (uint32_t)value, 2);
}

static void put_groups(const writer *out, const dicom_spec *spec)
{
    put_head(out, 0x52009230, "SQ", UNDEFINED);
    for (int frame = 0; frame < spec->frames; frame++) {
        put_head(out, ITEM, NULL, UNDEFINED);
        put_head(out, 0x00209113, "SQ", UNDEFINED);
        put_head(out, ITEM, NULL, UNDEFINED);
        put_text(out, 0x00200032, "DS", spec->frame_positions[frame]);
        put_head(out, ITEM_END, NULL, 0);
        put_head(out, SEQUENCE_END, NULL, 0);
        put_head(out, ITEM_END, NULL, 0);
    }
    put_head(out, SEQUENCE_END, NULL, 0);
}

static uint32_t sample(const dicom_spec *spec, int frame, int index)
{
    uint64_t value = pattern(index % spec->columns, index / spec->columns, spec->page + frame, 0,
                             spec->bits_stored);
    return (uint32_t)value | 0xffffU << spec->bits_stored;
}

/* A frame is a header of 16 numbers, then the high bytes and the low ones, each as one literal. */
static void put_run_length(const writer *out, const dicom_spec *spec)
{
    int count = spec->columns * DICOM_TEST_ROWS;
    uint32_t segment = (uint32_t)count + 1, header[16] = {2, 64, 64 + segment};
    put_head(out, 0x7fe00010, "OB", UNDEFINED);
    put_head(out, ITEM, NULL, 0);
    for (int frame = 0; frame < spec->frames; frame++) {
        put_head(out, ITEM, NULL, 64 + 2 * segment);
        for (int i = 0; i < 16; i++) put_number(out, header[i], 4);
        for (int shift = 8; shift >= 0; shift -= 8) {
            put_number(out, (uint32_t)count - 1, 1);
            for (int i = 0; i < count; i++) put_number(out, sample(spec, frame, i) >> shift, 1);
        }
    }
    put_head(out, SEQUENCE_END, NULL, 0);
}

static void put_meta_header(FILE *file, const dicom_spec *spec, const char *class)
{
    const writer out = {file};
    const char *syntax = spec->run_length   ? "1.2.840.10008.1.2.5"
                         : spec->big_endian ? "1.2.840.10008.1.2.2"
                         : spec->implicit   ? "1.2.840.10008.1.2"
                                            : "1.2.840.10008.1.2.1";
    for (int i = 0; i < 128; i++) fputc(0, file);
    fputs("DICM", file);
    put_head(&out, 0x00020000, "UL", 4);
    put_number(&out, (uint32_t)(16 + (strlen(class) + 1) / 2 * 2 + (strlen(syntax) + 1) / 2 * 2),
               4);
    put_text(&out, 0x00020002, "UI", class);
    put_text(&out, 0x00020010, "UI", syntax);
}

void make_dicom(const char *path, const dicom_spec *given)
{
    dicom_spec spec = *given;
    spec.series += !spec.series;
    spec.frames += !spec.frames;
    if (!spec.columns) spec.columns = DICOM_TEST_COLUMNS;
    if (!spec.bits_stored) spec.bits_stored = spec.one_bit ? 1 : 16;
    const writer out = {fopen(path, "wb"), spec.implicit, spec.big_endian};
    ck_assert_ptr_nonnull(out.file);
    const char *class =
        spec.frames > 1 ? "1.2.840.10008.5.1.4.1.1.7.3" : "1.2.840.10008.5.1.4.1.1.2";
    if (!spec.bare) put_meta_header(out.file, &spec, class);
    put_text(&out, 0x00080005, "CS", spec.character_set);
    put_text(&out, 0x00080008, "CS", spec.image_type ? spec.image_type : "ORIGINAL");
    put_text(&out, 0x00080016, "UI", class);
    put_numbered(&out, 0x00080018, "UI", "2.25.", 100 * spec.series + spec.page);
    put_text(&out, 0x00080022, "DA", spec.date);
    put_text(&out, 0x00080032, "TM", spec.clock);
    put_text(&out, 0x00080060, "CS", "CT");
    put_text(&out, 0x0008103e, "LO", spec.description);
    if (!spec.description) put_numbered(&out, 0x0008103e, "LO", "scan ", spec.series);
    put_text(&out, 0x00180050, "DS", "9");
    put_text(&out, 0x00181060, "DS", spec.trigger);
    put_numbered(&out, 0x0020000e, "UI", "2.25.", spec.series);
    put_numbered(&out, 0x00200011, "IS", "", spec.series);
    put_numbered(&out, 0x00200013, "IS", "", spec.instance ? spec.instance : spec.page);
    put_text(&out, 0x00200032, "DS", spec.position);
    put_text(&out, 0x00200037, "DS", spec.orientation ? spec.orientation : "1\\0\\0\\0\\1\\0");
    put_short(&out, 0x00280002, 1);
    put_text(&out, 0x00280004, "CS", "MONOCHROME2");
    if (spec.frames > 1) put_numbered(&out, 0x00280008, "IS", "", spec.frames);
    put_short(&out, 0x00280010, DICOM_TEST_ROWS);
    put_short(&out, 0x00280011, spec.columns);
    put_text(&out, 0x00280030, "DS", spec.no_spacing ? NULL : "0.75\\0.5");
    put_short(&out, 0x00280100, spec.one_bit ? 1 : 16);
    put_short(&out, 0x00280101, spec.bits_stored);
    put_short(&out, 0x00280102, spec.bits_stored - 1);
    put_short(&out, 0x00280103, spec.is_signed);
    put_text(&out, 0x00281052, "DS", spec.intercept);
    put_text(&out, 0x00281053, "DS", spec.slope);
    put_text(&out, 0x3004000c, "DS", spec.frame_offsets);
    if (spec.frame_positions[0]) put_groups(&out, &spec);

    int count = spec.columns * DICOM_TEST_ROWS;
    if (spec.run_length)
        put_run_length(&out, &spec);
    else
        put_head(&out, 0x7fe00010, "OW", (uint32_t)(2 * count * spec.frames));
    for (int i = 0; i < count * spec.frames && !spec.run_length; i++)
        put_number(&out, sample(&spec, i / count, i % count), 2);
    ck_assert(fclose(out.file) == 0);
}
