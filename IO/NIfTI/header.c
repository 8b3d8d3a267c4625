/* Where each version of the header keeps its fields. */
#include "IO/NIfTI/header.h"

#include "Core/checked.h"
#include "Core/samples.h"

#include <string.h>

const vp_nifti_type vp_nifti_types[] = {
    {2, VP_U8, 1},   {256, VP_I8, 1},   {512, VP_U16, 1},  {4, VP_I16, 1},   {768, VP_U32, 1},
    {8, VP_I32, 1},  {1280, VP_U64, 1}, {1024, VP_I64, 1}, {16, VP_F32, 1},  {64, VP_F64, 1},
    {32, VP_F32, 2}, {1792, VP_F64, 2}, {128, VP_U8, 3},   {2304, VP_U8, 4}, {0}};

typedef struct place {
    size_t offset;
    vp_type type;
} place;

static const struct {
    size_t member, count;
    place in[2]; /* versions 1 and 2 */
    bool analyze_has;
} numbers[] = {
    {offsetof(vp_nifti_header, dim), 8, {{40, VP_I16}, {16, VP_I64}}, true},
    {offsetof(vp_nifti_header, pixdim), 8, {{76, VP_F32}, {104, VP_F64}}, true},
    {offsetof(vp_nifti_header, datatype), 1, {{70, VP_I16}, {12, VP_I16}}, true},
    {offsetof(vp_nifti_header, bitpix), 1, {{72, VP_I16}, {14, VP_I16}}, true},
    {offsetof(vp_nifti_header, vox_offset), 1, {{108, VP_F32}, {168, VP_I64}}, true},
    /* SPM keeps these two in the same places of an Analyze header. */
    {offsetof(vp_nifti_header, scl_slope), 1, {{112, VP_F32}, {176, VP_F64}}, true},
    {offsetof(vp_nifti_header, scl_inter), 1, {{116, VP_F32}, {184, VP_F64}}, true},
    {offsetof(vp_nifti_header, cal_max), 1, {{124, VP_F32}, {192, VP_F64}}, true},
    {offsetof(vp_nifti_header, cal_min), 1, {{128, VP_F32}, {200, VP_F64}}, true},
    {offsetof(vp_nifti_header, xyzt_units), 1, {{123, VP_U8}, {500, VP_I32}}},
    {offsetof(vp_nifti_header, toffset), 1, {{136, VP_F32}, {216, VP_F64}}},
    {offsetof(vp_nifti_header, intent_code), 1, {{68, VP_I16}, {504, VP_I32}}},
    {offsetof(vp_nifti_header, slice_duration), 1, {{132, VP_F32}, {208, VP_F64}}},
    {offsetof(vp_nifti_header, slice_code), 1, {{122, VP_U8}, {496, VP_I32}}},
    {offsetof(vp_nifti_header, qform_code), 1, {{252, VP_I16}, {344, VP_I32}}},
    {offsetof(vp_nifti_header, sform_code), 1, {{254, VP_I16}, {348, VP_I32}}},
    {offsetof(vp_nifti_header, quatern), 3, {{256, VP_F32}, {352, VP_F64}}},
    {offsetof(vp_nifti_header, qoffset), 3, {{268, VP_F32}, {376, VP_F64}}},
    {offsetof(vp_nifti_header, srow), 12, {{280, VP_F32}, {400, VP_F64}}},
};

enum { MOST_NUMBERS = 12, MAGIC_1 = 344, MAGIC_2 = 4 };

static void get(const unsigned char *stored, place at, size_t count, bool big_endian, double *to)
{
    uint64_t aligned[MOST_NUMBERS];
    memcpy(aligned, stored + at.offset, count * vp_type_size(at.type));
    if (big_endian == vp_host_is_little_endian())
        vp_samples_swap(aligned, vp_type_size(at.type), count);
    vp_samples_to_double(to, aligned, at.type, count);
}

static void put(unsigned char *stored, place at, size_t count, const double *from)
{
    uint64_t aligned[MOST_NUMBERS];
    vp_samples_from_double(aligned, at.type, from, count);
    if (!vp_host_is_little_endian()) vp_samples_swap(aligned, vp_type_size(at.type), count);
    memcpy(stored + at.offset, aligned, count * vp_type_size(at.type));
}

static bool identify(const unsigned char *stored, vp_nifti_header *header)
{
    double bytes = 0;
    for (int big = 0; big < 2 && bytes != VP_NIFTI_1_BYTES && bytes != VP_NIFTI_2_BYTES; big++) {
        header->big_endian = big;
        get(stored, (place){0, VP_I32}, 1, big, &bytes);
    }
    header->version = bytes == VP_NIFTI_2_BYTES ? 2 : 1;
    const unsigned char *magic = stored + (header->version == 2 ? MAGIC_2 : MAGIC_1);
    bool named = magic[0] == 'n' && (magic[1] == '+' || magic[1] == 'i') &&
                 magic[2] == '0' + header->version && magic[3] == '\0';
    header->detached = !named || magic[1] == 'i';
    if (!named) header->version = 0;
    return bytes == VP_NIFTI_1_BYTES || (bytes == VP_NIFTI_2_BYTES && named);
}

bool vp_nifti_decode(const unsigned char *stored, size_t bytes, vp_nifti_header *header)
{
    unsigned char whole[VP_NIFTI_2_BYTES] = {0};
    memcpy(whole, stored, bytes < sizeof whole ? bytes : sizeof whole);
    *header = (vp_nifti_header){0};
    if (bytes < 4 || !identify(whole, header)) return false;
    bool second = header->version == 2;
    for (size_t i = 0; i < VP_COUNT(numbers); i++)
        if (header->version > 0 || numbers[i].analyze_has)
            get(whole, numbers[i].in[second], numbers[i].count, header->big_endian,
                (double *)((char *)header + numbers[i].member));
    memcpy(header->descrip, whole + (second ? 240 : 148), sizeof header->descrip - 1);
    memcpy(header->aux_file, whole + (second ? 320 : 228), sizeof header->aux_file - 1);
    if (header->version > 0)
        memcpy(header->intent_name, whole + (second ? 508 : 328), sizeof header->intent_name - 1);
    return true;
}

void vp_nifti_encode(const vp_nifti_header *header, unsigned char stored[VP_NIFTI_2_BYTES])
{
    bool second = header->version == 2;
    put(stored, (place){0, VP_I32}, 1, &(double){(double)vp_nifti_header_bytes(header)});
    for (size_t i = 0; i < VP_COUNT(numbers); i++)
        put(stored, numbers[i].in[second], numbers[i].count,
            (const double *)((const char *)header + numbers[i].member));
    const unsigned char magic[] = {
        'n', header->detached ? 'i' : '+', second ? '2' : '1', 0, '\r', '\n', 0x1a, '\n'};
    memcpy(stored + (second ? MAGIC_2 : MAGIC_1), magic, second ? 8 : 4);
}
