/* The OME-XML that is written. It holds no text from outside, not even the file's
 * name, so the same image always gives the same bytes. */
#include "Core/geometry.h"
#include "IO/TIFF/writer.h"

#include <inttypes.h>

#define SCHEMA "http://www.openmicroscopy.org/Schemas/OME/2016-06"

const char *vp_tiff_ome_type(vp_type type)
{
    static const char *const names[] = {
        [VP_U8] = "uint8",   [VP_I8] = "int8",   [VP_U16] = "uint16", [VP_I16] = "int16",
        [VP_U32] = "uint32", [VP_I32] = "int32", [VP_F32] = "float",  [VP_F64] = "double"};
    return names[type];
}

vp_tiff_resolution vp_tiff_ome_resolution(const vp_info *info)
{
    if (info->unit == VP_UNIT_NONE) return (vp_tiff_resolution){{0}, VP_UNIT_NONE};
    return vp_tiff_resolution_in(info, VP_UNIT_CM);
}

static void add_calibration(const vp_info *info, vp_string *xml)
{
    /* Not as character references, which make Bio-Formats pass over the whole description. */
    static const char *const units[] = {
        [VP_UNIT_NONE] = "pixel", [VP_UNIT_ANGSTROM] = "\u00c5", [VP_UNIT_NM] = "nm",
        [VP_UNIT_UM] = "\u00b5m", [VP_UNIT_MM] = "mm",           [VP_UNIT_CM] = "cm",
        [VP_UNIT_M] = "m",        [VP_UNIT_INCH] = "in"};
    const double *spacing = info->spacing;
    bool calibrated =
        info->unit != VP_UNIT_NONE || spacing[0] != 1 || spacing[1] != 1 || spacing[2] != 1;
    for (int axis = 0; calibrated && axis < 3; axis++)
        vp_string_add(xml, " PhysicalSize%c=\"%s\" PhysicalSize%cUnit=\"%s\"", 'X' + axis,
                      vp_number_text(spacing[axis]).text, 'X' + axis, units[info->unit]);
    if (info->size[3] > 1 || spacing[3] != 1)
        vp_string_add(xml, " TimeIncrement=\"%s\" TimeIncrementUnit=\"s\"",
                      vp_number_text(spacing[3]).text);
}

void vp_tiff_ome_describe(const vp_info *info, int channels, vp_string *xml)
{
    const int64_t *size = info->size;
    int samples = info->components / channels;
    vp_string_add(xml,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<OME xmlns=\"" SCHEMA "\""
                  " xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\""
                  " xsi:schemaLocation=\"" SCHEMA " " SCHEMA "/ome.xsd\" Creator=\"voxpipe\">\n"
                  "<Image ID=\"Image:0\">\n"
                  "<Pixels ID=\"Pixels:0\" DimensionOrder=\"XYCZT\" Type=\"%s\" SizeX=\"%" PRId64
                  "\" SizeY=\"%" PRId64 "\" SizeC=\"%d\" SizeZ=\"%" PRId64 "\" SizeT=\"%" PRId64
                  "\" Interleaved=\"%s\" BigEndian=\"%s\"",
                  vp_tiff_ome_type(info->type), size[0], size[1], info->components, size[2],
                  size[3], samples > 1 ? "true" : "false",
                  vp_host_is_little_endian() ? "false" : "true");
    add_calibration(info, xml);
    vp_string_add(xml, ">\n");
    for (int channel = 0; channel < channels; channel++)
        vp_string_add(xml, "<Channel ID=\"Channel:0:%d\" SamplesPerPixel=\"%d\"/>\n", channel,
                      samples);
    vp_string_add(xml,
                  "<TiffData IFD=\"0\" PlaneCount=\"%" PRId64 "\"/>\n</Pixels>\n"
                  "<AnnotationRef ID=\"Annotation:0\"/>\n</Image>\n<StructuredAnnotations>\n"
                  "<CommentAnnotation ID=\"Annotation:0\" Namespace=\"voxpipe/geometry\"><Value>\n",
                  channels * size[2] * size[3]);
    vp_tiff_describe_exactly(info, xml);
    vp_string_add(xml, "</Value></CommentAnnotation>\n</StructuredAnnotations>\n</OME>");
}
