// A file's attributes as text, and where its pixels are.
#include "IO/DICOM/Helper/input.hpp"
#include "IO/DICOM/protocol.h"

#include <gdcmDicts.h>
#include <gdcmGlobal.h>
#include <gdcmMediaStorage.h>
#include <gdcmSequenceOfItems.h>

#include <cstring>
#include <sstream>
#include <zlib.h>

using gdcm::DataElement;
using gdcm::DataSet;
using gdcm::Tag;
using gdcm::TransferSyntax;
using gdcm::VR;

static void add(std::string &out, const char *key, const std::string &value)
{
    out.append(key).append(1, '\0').append(value, 0, value.find('\0')).append(1, '\0');
}

template <typename Number> static std::string numbers_text(const gdcm::ByteValue &value)
{
    std::ostringstream text;
    text.precision(sizeof(Number) == 8 ? 17 : 10);
    for (size_t at = 0; at + sizeof(Number) <= value.GetLength(); at += sizeof(Number)) {
        Number number{};
        std::memcpy(&number, value.GetPointer() + at, sizeof number);
        text << (at > 0 ? "\\" : "") << number;
    }
    return text.str();
}

// Empty for what is neither text nor numbers.
static std::string value_text(const DataElement &element, VR::VRType kind)
{
    const gdcm::ByteValue *value = element.GetByteValue();
    if (value == nullptr || value->GetLength() == 0 || value->GetLength() > (1U << 20)) return "";
    switch (kind) {
    case VR::US: return numbers_text<uint16_t>(*value);
    case VR::SS: return numbers_text<int16_t>(*value);
    case VR::UL: return numbers_text<uint32_t>(*value);
    case VR::SL: return numbers_text<int32_t>(*value);
    case VR::FL: return numbers_text<float>(*value);
    case VR::FD: return numbers_text<double>(*value);
    default: break;
    }
    if ((kind & VR::VRASCII) == 0) return "";
    return {value->GetPointer(), value->GetLength()};
}

// Adds the public attributes, and those of each sequence's first item down to `depth` levels.
static void add_all(std::string &out, const DataSet &set, int depth)
{
    const gdcm::Dict &dictionary = gdcm::Global::GetInstance().GetDicts().GetPublicDict();
    for (const DataElement &element : set.GetDES()) {
        if (element.GetTag().IsPrivate() || element.GetTag().GetElement() == 0) continue;
        const gdcm::DictEntry &entry = dictionary.GetDictEntry(element.GetTag());
        const bool stated = element.GetVR() != VR::INVALID && element.GetVR() != VR::UN;
        const VR::VRType kind = stated ? element.GetVR() : entry.GetVR();
        if (kind != VR::SQ) {
            const std::string text = value_text(element, kind);
            if (!text.empty() && entry.GetKeyword()[0] != '\0') add(out, entry.GetKeyword(), text);
        } else if (depth > 0) {
            const auto items = element.GetValueAsSQ();
            if (items != nullptr && items->GetNumberOfItems() > 0)
                add_all(out, items->GetItem(1).GetNestedDataSet(), depth - 1);
        } else if (element.GetTag() == Tag(0x0028, 0x3000)) {
            add(out, "ModalityLUTSequence", "present");
        }
    }
}

static void add_items(std::string &out, const DataSet &set, const Tag &sequence, bool per_frame)
{
    if (!set.FindDataElement(sequence)) return;
    const auto items = set.GetDataElement(sequence).GetValueAsSQ();
    for (size_t i = 1; items != nullptr && i <= items->GetNumberOfItems(); i++) {
        if (per_frame) add(out, VP_DICOM_NEXT_FRAME, "");
        add_all(out, items->GetItem(i).GetNestedDataSet(), 1);
        if (!per_frame) break;
    }
}

// GDCM takes a deflated data set that ends early for a whole one. This gives its length.
static uint64_t inflated_bytes(std::istream &stream)
{
    unsigned char length[4] = {};
    stream.clear();
    stream.seekg(140).read(reinterpret_cast<char *>(length), sizeof length);
    stream.seekg(length[0] | length[1] << 8 | length[2] << 16, std::ios::cur);
    std::vector<unsigned char> in(1 << 16), out(1 << 16);
    z_stream state{};
    int result = inflateInit2(&state, -MAX_WBITS);
    while (result == Z_OK) {
        if (state.avail_in == 0) {
            stream.read(reinterpret_cast<char *>(in.data()),
                        static_cast<std::streamsize>(in.size()));
            state.next_in = in.data();
            state.avail_in = static_cast<uInt>(stream.gcount());
        }
        state.next_out = out.data();
        state.avail_out = static_cast<uInt>(out.size());
        result = inflate(&state, Z_NO_FLUSH);
    }
    inflateEnd(&state);
    if (result != Z_STREAM_END) throw std::runtime_error("the file is truncated or damaged");
    return state.total_out;
}

// Where the value of `pixels` begins, if the stream has stopped there; else 0.
static uint64_t locate(std::istream &stream, bool big, const Tag &pixels, uint32_t &length)
{
    const std::streamoff offset = stream.good() ? std::streamoff(stream.tellg()) : 0;
    unsigned char head[12] = {};
    if (offset < 12 || !stream.seekg(offset - 12).read(reinterpret_cast<char *>(head), sizeof head))
        return 0;
    const auto half = [&](int at) -> uint32_t {
        return big ? head[at] << 8 | head[at + 1] : head[at + 1] << 8 | head[at];
    };
    const auto tag_at = [&](int at) { return Tag(half(at), half(at + 2)) == pixels; };
    length = big ? half(8) << 16 | half(10) : half(10) << 16 | half(8);
    return tag_at(0) || tag_at(4) ? static_cast<uint64_t>(offset) : 0;
}

static void add_pixels(std::string &out, Input &input, const gdcm::File &file, const Tag &pixels)
{
    const TransferSyntax &syntax = file.GetHeader().GetDataSetTransferSyntax();
    if (syntax.IsEncoded()) {
        add(out, VP_DICOM_CODED_PIXELS, std::to_string(inflated_bytes(input.stream())));
        return;
    }
    const bool big = syntax.GetSwapCode() == gdcm::SwapCode::BigEndian;
    uint32_t length = 0;
    const uint64_t offset = locate(input.stream(), big, pixels, length);
    // GDCM stops elsewhere in a file that is not in the syntax that it states.
    if (offset == 0 && !syntax.IsEncapsulated() && !file.GetDataSet().FindDataElement(pixels))
        return;
    const bool encapsulated = offset > 0 ? length == UINT32_MAX : syntax.IsEncapsulated();
    if (big || syntax == TransferSyntax::ImplicitVRBigEndianPrivateGE)
        add(out, VP_DICOM_BIG_ENDIAN, "1");
    else if (offset > 0 && !encapsulated)
        add(out, VP_DICOM_NATIVE_PIXELS, std::to_string(offset) + "\\" + std::to_string(length));
    uint64_t ratio = syntax == TransferSyntax::RLELossless ? 64 : 1 << 20;
    if (!encapsulated) ratio = 1;
    add(out, VP_DICOM_CODED_PIXELS, std::to_string((input.bytes() - offset) * ratio));
}

static std::string read_up_to(const std::string &path, const Tag &pixels)
{
    const Tag integers(0x7fe0, 0x0010), floats(0x7fe0, 0x0008), doubles(0x7fe0, 0x0009);
    Input input(path);
    gdcm::Reader reader;
    reader.SetStream(input.stream());
    input.check(reader, reader.ReadUpToTag(pixels, {pixels}));
    const gdcm::File &file = reader.GetFile();
    const DataSet &set = file.GetDataSet();
    for (const Tag &other : {floats, doubles})
        if (pixels == integers && set.FindDataElement(other)) return read_up_to(path, other);

    std::string out;
    const TransferSyntax &syntax = file.GetHeader().GetDataSetTransferSyntax();
    const gdcm::MediaStorage storage = file.GetHeader().GetMediaStorage();
    if (storage != gdcm::MediaStorage::MS_END && gdcm::MediaStorage::IsImage(storage))
        add(out, VP_DICOM_IS_IMAGE, "");
    add_pixels(out, input, file, pixels);
    if (pixels != integers) add(out, VP_DICOM_FLOATS, "");
    if (syntax.IsValid()) add(out, "TransferSyntaxUID", syntax.GetString());
    add_items(out, set, Tag(0x0054, 0x0022), false); // the detectors of nuclear medicine
    add_all(out, set, 0);
    add_items(out, set, Tag(0x5200, 0x9229), false); // the shared functional groups
    add_items(out, set, Tag(0x5200, 0x9230), true);
    return out;
}

std::string read_attributes(const std::string &path)
{
    return read_up_to(path, Tag(0x7fe0, 0x0010));
}
