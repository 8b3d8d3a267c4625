/* From one file's attributes to its samples and the places of its frames. */
#include "Core/Files/header.h"
#include "Core/checked.h"
#include "Core/error.h"
#include "Core/text.h"
#include "IO/DICOM/dicom.h"
#include "IO/DICOM/protocol.h"
#include "IO/space.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The pairs that hold for the whole file, or for one frame. */
typedef struct group {
    const char *begin, *end;
    const char **malformed; /* receives a key whose value is not the numbers that it should be */
} group;

static const char *after(const char *text, const char *end)
{
    return text < end ? text + strlen(text) + 1 : end;
}

/* The group from `at` on, which ends before the next frame's. */
static group group_at(const char *at, const char *end, const char **malformed)
{
    group found = {at < end ? at : end, at, malformed};
    while (found.end < end && strcmp(found.end, VP_DICOM_NEXT_FRAME) != 0)
        found.end = after(after(found.end, end), end);
    if (found.end > end) found.end = end;
    return found;
}

static const char *find(const group *pairs, const char *key)
{
    const char *found = NULL;
    for (const char *at = pairs->begin, *value; at < pairs->end; at = after(value, pairs->end)) {
        value = after(at, pairs->end);
        if (value < pairs->end && strcmp(at, key) == 0) found = value;
    }
    return found;
}

static bool has_word(const group *pairs, const char *key, const char *word)
{
    const char *value = find(pairs, key);
    return value && strstr(value, word);
}

static bool get_text(const group *pairs, const char *key, vp_dicom_text *out)
{
    const char *value = find(pairs, key);
    char *whole = vp_dicom_decode(find(pairs, "SpecificCharacterSet"), value ? value : "");
    if (!whole) return false;
    for (char *at = whole; *at; at++)
        if ((unsigned char)*at < ' ') *at = ' ';
    const char *text = vp_trim(whole);
    size_t length = strnlen(text, sizeof out->text - 1);
    while ((text[length] & 0xc0) == 0x80) length--; /* not within a character */
    snprintf(out->text, sizeof out->text, "%.*s", (int)length, text);
    free(whole);
    return true;
}

static bool next_number(const char **at, double *number)
{
    const char *begin = *at;
    *number = vp_text_to_number(begin, at);
    bool found = *at != begin && isfinite(*number);
    *at += strspn(*at, " ");
    if (**at != '\\') return found && !**at;
    ++*at;
    return found;
}

/* Leaves the numbers alone if the key is absent or blank. */
static bool get_numbers(const group *pairs, const char *key, double *numbers, int count)
{
    const char *at = find(pairs, key);
    if (!at || !at[strspn(at, " \\")]) return false;
    for (int i = 0; i < count; i++) {
        if (next_number(&at, &numbers[i])) continue;
        *pairs->malformed = key;
        return false;
    }
    return true;
}

/* The same for a number that only orders frames or is a last resort, and may well be malformed. */
static void get_hint(const group *pairs, const char *key, double *number)
{
    const char *at = find(pairs, key);
    double found = 0;
    if (at && next_number(&at, &found)) *number = found;
}

/* From 0 to 2^31. */
static int64_t get_count(const group *pairs, const char *key, double absent)
{
    double count = 0;
    if (!get_numbers(pairs, key, &count, 1)) count = absent;
    if (count >= 0 && count <= INT32_MAX) return (int64_t)count;
    *pairs->malformed = key;
    return 0;
}

/* ---- Samples ---- */

static vp_status take_type(const group *pairs, vp_dicom_file *file)
{
    int64_t bits = get_count(pairs, "BitsAllocated", 0);
    int64_t stored = get_count(pairs, "BitsStored", (double)bits);
    int64_t high = get_count(pairs, "HighBit", (double)vp_most(0, stored - 1));
    bool is_signed = get_count(pairs, "PixelRepresentation", 0) == 1 && bits > 1;
    if (find(pairs, VP_DICOM_FLOATS) && (bits == 32 || bits == 64)) {
        file->type = bits == 32 ? VP_F32 : VP_F64;
        stored = bits;
    } else if (bits == 1 || bits == 8 || bits == 16 || bits == 32) {
        file->type = (vp_type)((bits <= 8 ? VP_U8 : bits == 16 ? VP_U16 : VP_U32) + is_signed);
    } else {
        return vp_fail(VP_ERR_UNSUPPORTED, "samples of %" PRId64 " bits are not supported", bits);
    }
    if (stored < 1 || stored > bits)
        return vp_fail(VP_ERR_FORMAT, "the file is damaged: it stores %" PRId64 " bits in %" PRId64,
                       stored, bits);
    file->bits_allocated = (int)bits;
    file->bits_stored = (int)stored;
    file->shift = high >= stored && high < bits ? (int)(high + 1 - stored) : 0;
    return VP_OK;
}

static vp_status take_samples(const group *pairs, uint64_t file_bytes, vp_dicom_file *file)
{
    file->columns = get_count(pairs, "Columns", 0);
    file->rows = get_count(pairs, "Rows", 0);
    file->frame_count = (size_t)vp_most(1, get_count(pairs, "NumberOfFrames", 1));
    int64_t samples = get_count(pairs, "SamplesPerPixel", 1);
    double most_bytes = 0, native[2] = {0};
    if (!get_numbers(pairs, VP_DICOM_CODED_PIXELS, &most_bytes, 1))
        return vp_fail(VP_ERR_FORMAT, "the file is truncated or damaged: it has no pixel data");
    if (file->columns == 0 || file->rows == 0 || (samples != 1 && samples != 3))
        return vp_fail(VP_ERR_FORMAT,
                       "the file is damaged: it has %" PRId64 "x%" PRId64 " pixels of %" PRId64
                       " samples",
                       file->columns, file->rows, samples);
    vp_status status = take_type(pairs, file);
    if (status != VP_OK) return status;

    bool palette = has_word(pairs, "PhotometricInterpretation", "PALETTE");
    bool is_native = get_numbers(pairs, VP_DICOM_NATIVE_PIXELS, native, 2);
    bool halved = has_word(pairs, "PhotometricInterpretation", "422") && samples == 3;
    double bytes = ceil((double)file->columns * (double)file->rows * (double)file->frame_count *
                        (halved ? 2 : (double)samples) * file->bits_allocated / 8);
    if (is_native) most_bytes = fmin(native[1], (double)file_bytes - native[0]);
    /* Even a frame that compresses to nothing has an item's header. */
    if (bytes > most_bytes || native[0] < 0 || native[1] < 0 || file->frame_count > file_bytes)
        return vp_fail(VP_ERR_FORMAT,
                       "the file is truncated or damaged: its pixel data ends early, before the "
                       "%.0f bytes that are due",
                       bytes);
    if (is_native && native[1] >= bytes + (double)vp_most(file->columns, 4) * 4 &&
        native[1] > 1.2 * bytes)
        return vp_fail(VP_ERR_FORMAT,
                       "the file is damaged: it has %.0f bytes of pixel data where %.0f are due",
                       native[1], bytes);
    bool plain = samples == 1 ? !palette
                              : has_word(pairs, "PhotometricInterpretation", "RGB") &&
                                    get_count(pairs, "PlanarConfiguration", 0) == 0;
    if (is_native && plain) file->native_offset = (uint64_t)native[0];
    if (file->bits_allocated == 1 && (palette || samples != 1))
        return vp_fail(VP_ERR_UNSUPPORTED, "one-bit pixels are supported only without colour");
    if (file->bits_allocated == 1 && !file->native_offset)
        return vp_fail(VP_ERR_UNSUPPORTED, "one-bit pixels are supported only %s",
                       find(pairs, VP_DICOM_BIG_ENDIAN)
                           ? "in little-endian files, and this one is big-endian"
                           : "without compression");
    if (palette) file->bits_stored = file->bits_allocated;
    if (!file->native_offset) file->shift = 0;
    file->components = palette ? 3 : (int)samples;
    return VP_OK;
}

/* ---- Frames ---- */

/* The days from some fixed one to YYYYMMDD. With years that start in March, a leap day comes last.
 */
static double day_number(double date)
{
    double year = floor(date / 1e4), month = fmod(floor(date / 100), 100) - 3;
    if (month < 0) year--, month += 12;
    return 365 * year + floor(year / 4) - floor(year / 100) + floor(year / 400) +
           floor((153 * month + 2) / 5) + fmod(date, 100);
}

static void take_times(const group *pairs, double *times)
{
    get_hint(pairs, "TemporalPositionIdentifier", &times[VP_DICOM_TEMPORAL_INDEX]);
    get_hint(pairs, "TemporalPositionIndex", &times[VP_DICOM_TEMPORAL_INDEX]);
    get_hint(pairs, "FrameReferenceTime", &times[VP_DICOM_TRIGGER_MS]);
    get_hint(pairs, "TriggerTime", &times[VP_DICOM_TRIGGER_MS]);
    get_hint(pairs, "NominalCardiacTriggerDelayTime", &times[VP_DICOM_TRIGGER_MS]);
    get_hint(pairs, "EchoNumbers", &times[VP_DICOM_ECHO]);
    get_hint(pairs, "InstanceNumber", &times[VP_DICOM_INSTANCE]);
    double clock = -1, date = 0; /* HHMMSS.FFF and YYYYMMDD */
    get_hint(pairs, "AcquisitionTime", &clock);
    get_hint(pairs, "AcquisitionDate", &date);
    if (clock >= 0 && clock < 1e6 && fabs(date) < 1e8)
        times[VP_DICOM_ACQUIRED_SECONDS] = 86400 * (date > 0 ? day_number(date) : 0) +
                                           3600 * floor(clock / 1e4) +
                                           60 * fmod(floor(clock / 100), 100) + fmod(clock, 100);
}

/* Changes what the group states, and gives whether that includes the position. */
static bool take_frame(const group *pairs, vp_dicom_frame *frame)
{
    /* The last that is there counts. Each gives the distance between rows first. */
    static const char *const spacings[] = {"NominalScannedPixelSpacing", "ImagePlanePixelSpacing",
                                           "ImagerPixelSpacing", "PixelSpacing"};
    for (size_t i = 0; i < VP_COUNT(spacings); i++) {
        double pair[2];
        if (!get_numbers(pairs, spacings[i], pair, 2) || pair[0] <= 0 || pair[1] <= 0) continue;
        frame->spacing[0] = pair[1];
        frame->spacing[1] = pair[0];
    }
    get_hint(pairs, "SliceThickness", &frame->spacing[2]);
    get_hint(pairs, "SpacingBetweenSlices", &frame->spacing[2]);
    frame->rescaled |= get_numbers(pairs, "DoseGridScaling", &frame->slope, 1);
    frame->rescaled |= get_numbers(pairs, "RescaleSlope", &frame->slope, 1);
    frame->rescaled |= get_numbers(pairs, "RescaleIntercept", &frame->intercept, 1);
    if (frame->slope == 0) frame->slope = 1;
    take_times(pairs, frame->times);
    get_numbers(pairs, "ImageOrientationPatient", frame->orientation, 6);
    bool positioned = get_numbers(pairs, "ImagePositionPatient", frame->position, 3);
    frame->placed |= positioned;
    return positioned;
}

/* Frames that share one position follow it along the normal: at listed offsets, or evenly. */
static void spread_frames(const group *pairs, vp_dicom_file *file)
{
    static const char key[] = "GridFrameOffsetVector";
    const char *offsets = find(pairs, key);
    double first = 0;
    for (size_t i = 0; i < file->frame_count; i++) {
        vp_dicom_frame *frame = &file->frames[i];
        double normal[3], offset = (double)i * (frame->spacing[2] != 0 ? frame->spacing[2] : 1);
        if (offsets && !next_number(&offsets, &offset)) *pairs->malformed = key;
        if (i == 0) first = offset;
        vp_cross(frame->orientation, frame->orientation + 3, normal);
        for (int axis = 0; axis < 3; axis++)
            frame->position[axis] += (offset - first) * normal[axis];
    }
}

static vp_status take_frames(const group *shared, const char *end, vp_dicom_file *file)
{
    file->frames = calloc(file->frame_count, sizeof *file->frames);
    if (!file->frames) return vp_fail_memory();
    vp_dicom_frame common = {file, .orientation = {1, 0, 0, 0, 1, 0}, .slope = 1};
    take_frame(shared, &common);
    size_t described = 0, positioned = 0;
    group own = *shared;
    for (size_t i = 0; i < file->frame_count; i++) {
        file->frames[i] = common;
        file->frames[i].number = (int64_t)i;
        described += own.end < end;
        own = group_at(after(after(own.end, end), end), end, shared->malformed);
        positioned += take_frame(&own, &file->frames[i]);
    }
    if (own.end < end || (described && described < file->frame_count) ||
        (positioned && positioned < file->frame_count))
        return vp_fail(VP_ERR_FORMAT,
                       "the file is damaged: it does not describe its %zu frames alike",
                       file->frame_count);
    if (!positioned && file->frame_count > 1) spread_frames(shared, file);
    return VP_OK;
}

vp_status vp_dicom_describe(const char *attributes, size_t bytes, uint64_t file_bytes,
                            vp_dicom_file *file)
{
    const char *malformed = NULL;
    const group pairs = group_at(attributes, attributes + bytes, &malformed);
    if (!find(&pairs, "BitsAllocated") && !find(&pairs, VP_DICOM_IS_IMAGE)) return VP_OK;
    if (!get_text(&pairs, "SeriesInstanceUID", &file->series) ||
        !get_text(&pairs, "SeriesNumber", &file->series_number) ||
        !get_text(&pairs, "SeriesDescription", &file->description) ||
        !get_text(&pairs, "SOPInstanceUID", &file->instance))
        return vp_fail_memory();
    file->bytes = file_bytes;
    file->localizer = has_word(&pairs, "ImageType", "LOCALIZER");
    file->mosaic = has_word(&pairs, "ImageType", "MOSAIC");
    file->has_table = find(&pairs, "ModalityLUTSequence");
    vp_status status = take_samples(&pairs, file_bytes, file);
    if (status == VP_OK) status = take_frames(&pairs, attributes + bytes, file);
    if (malformed)
        status = vp_fail(VP_ERR_FORMAT,
                         "the file is damaged: its %s is not the numbers that are due", malformed);
    /* Only a file that gets as far as its samples is sure to have named its series in full. */
    if (status == VP_OK || status == VP_ERR_MEMORY || !find(&pairs, "BitsAllocated")) return status;
    file->fault = strdup(vp_last_error());
    file->fault_status = status;
    return file->fault ? VP_OK : vp_fail_memory();
}

void vp_dicom_take_metadata(const char *attributes, size_t bytes, vp_metadata *metadata)
{
    const group pairs = group_at(attributes, attributes + bytes, NULL);
    const char *set_names = find(&pairs, "SpecificCharacterSet");
    for (const char *key = pairs.begin, *value; metadata && key < pairs.end;
         key = after(value, pairs.end)) {
        value = after(key, pairs.end);
        if (key[0] == '@' || value >= pairs.end) continue;
        char *text = vp_dicom_decode(set_names, value);
        if (text) vp_metadata_add(metadata, key, "%s", text);
        metadata->failed |= !text;
        free(text);
    }
}
