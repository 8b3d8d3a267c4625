/* The target for what we make of DICOM attributes. In the input, a line break or an equals sign
 * ends a text, and a bar ends a file. */
#include "Testing/Fuzz/fuzz.h"

#include "IO/DICOM/dicom.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FILES = 16, FILE_BYTES = 1000 };

static void make_image(const vp_dicom_file *files, size_t file_count, const char *wanted)
{
    vp_inspection found = {0};
    vp_dicom_frame *frames = NULL;
    size_t count = 0;
    if (vp_dicom_choose(files, file_count, wanted, &found, &frames, &count) == VP_OK &&
        vp_dicom_arrange(frames, count, &found) == VP_OK)
        require(found.info.size[2] * found.info.size[3] == (int64_t)count,
                "each frame has a place");
    free(frames);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    vp_format_dicom.recognises(data, bytes);
    vp_dicom_file files[MOST_FILES] = {0};
    size_t count = 0;
    vp_status status = VP_OK;
    for (size_t at = 0, length = 0; at < bytes && count < MOST_FILES && status == VP_OK;
         at += length + 1) {
        const uint8_t *bar = memchr(data + at, '|', bytes - at);
        length = bar ? (size_t)(bar - data) - at : bytes - at;
        char *attributes = calloc(length + 1, 1);
        require(attributes, "there is memory");
        for (size_t i = 0; i < length; i++)
            if (data[at + i] != '\n' && data[at + i] != '=') attributes[i] = (char)data[at + i];
        char *text = vp_dicom_decode(attributes,
                                     attributes + strnlen(attributes, length / 2) + (length > 0));
        require(text && vp_is_utf8(text), "decoded text is UTF-8");
        free(text);
        vp_metadata metadata = {0};
        vp_dicom_take_metadata(attributes, length, &metadata);
        vp_metadata_free(&metadata);
        files[count].path = "input";
        status = vp_dicom_describe(attributes, length, FILE_BYTES, &files[count++]);
        free(attributes);
    }
    if (status == VP_OK && count > 0) {
        make_image(files, count, NULL);
        make_image(files, count, "1");
    }
    for (size_t i = 0; i < count; i++) {
        free(files[i].frames);
        free(files[i].fault);
    }
    return 0;
}
