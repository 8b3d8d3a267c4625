// Decoding frames. The latest file stays loaded, since its other frames are usually wanted next.
#include "IO/DICOM/Helper/input.hpp"

#include <gdcmAttribute.h>
#include <gdcmImageChangePhotometricInterpretation.h>
#include <gdcmPixmapReader.h>
#include <gdcmSequenceOfFragments.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <sstream>
#include <sys/mman.h>
#include <unistd.h>

using Photometric = gdcm::PhotometricInterpretation;

namespace
{

struct Loaded {
    std::string path;
    gdcm::PixmapReader reader;
    std::vector<char> frames; // all of them, if they cannot be decoded one by one
};

} // namespace

// GDCM 3.0 scrambles the first of these. Writers of the second disagree on the order of the bytes.
static void refuse_unreliable(const gdcm::Pixmap &image)
{
    const gdcm::PixelFormat &format = image.GetPixelFormat();
    const gdcm::TransferSyntax &syntax = image.GetTransferSyntax();
    if (syntax == gdcm::TransferSyntax::RLELossless && format.GetSamplesPerPixel() > 1 &&
        format.GetBitsAllocated() > 8)
        throw std::runtime_error("run-length colour of more than 8 bits is not supported");
    if (syntax == gdcm::TransferSyntax::ExplicitVRBigEndian && format.GetBitsAllocated() > 16)
        throw std::runtime_error("big-endian samples of more than 16 bits are not supported");
}

static std::unique_ptr<Loaded> load(const std::string &path)
{
    std::unique_ptr<Loaded> loaded(new Loaded{path, {}, {}});
    Input input(path);
    loaded->reader.SetStream(input.stream());
    input.check(loaded->reader, loaded->reader.Read());

    // GDCM corrects the size from the compressed data, but the library has gone by the attributes.
    gdcm::Attribute<0x0028, 0x0011> columns{};
    columns.SetFromDataSet(loaded->reader.GetFile().GetDataSet());
    if (loaded->reader.GetPixmap().GetColumns() != columns.GetValue())
        throw std::runtime_error("the file is damaged: its pixel data is of another width");
    refuse_unreliable(loaded->reader.GetPixmap());
    return loaded;
}

// libjpeg tells of damage only on stderr, and goes on with invented pixels.
static std::vector<char> decode(const gdcm::Pixmap &image)
{
    static const bool listening = dup2(memfd_create("stderr", 0), STDERR_FILENO) >= 0;
    const off_t before = lseek(STDERR_FILENO, 0, SEEK_CUR);
    limit_work(static_cast<double>(image.GetBufferLength()));
    std::vector<char> pixels(image.GetBufferLength());
    const bool decoded = image.GetBuffer(pixels.data());
    char said[512] = "";
    if (listening && pread(STDERR_FILENO, said, sizeof said - 1, before) < 0) said[0] = '\0';
    if (!decoded || std::strstr(said, "remature") != nullptr ||
        std::strstr(said, "data: bad") != nullptr || std::strstr(said, "instead of RST") != nullptr)
        throw std::runtime_error("its pixel data is damaged, or in a form that GDCM cannot decode");
    return pixels;
}

static std::vector<char> stored_frame(Loaded &loaded, size_t frame)
{
    const gdcm::Pixmap &image = loaded.reader.GetPixmap();
    const size_t count = image.GetNumberOfDimensions() > 2 ? image.GetDimension(2) : 1;
    if (frame >= count) throw std::runtime_error("the file is damaged: a frame is missing");
    if (count == 1) return decode(image);

    const gdcm::SequenceOfFragments *all = image.GetDataElement().GetSequenceOfFragments();
    if (all != nullptr && all->GetNumberOfFragments() == count) {
        const gdcm::SmartPointer<gdcm::SequenceOfFragments> one = new gdcm::SequenceOfFragments;
        one->AddFragment(all->GetFragment(frame));
        gdcm::DataElement data(image.GetDataElement().GetTag());
        data.SetValue(*one);
        data.SetVLToUndefined();
        gdcm::Pixmap single(image);
        single.SetDimension(2, 1);
        single.SetNumberOfDimensions(2);
        single.SetDataElement(data);
        return decode(single);
    }
    if (loaded.frames.empty()) loaded.frames = decode(image);
    const size_t bytes = loaded.frames.size() / count;
    return {loaded.frames.data() + frame * bytes, loaded.frames.data() + (frame + 1) * bytes};
}

static std::vector<char> interleave(const std::vector<char> &planes, size_t sample_bytes)
{
    std::vector<char> pixels(planes.size());
    const size_t count = planes.size() / sample_bytes / 3;
    for (size_t i = 0; i < 3 * count; i++)
        std::memcpy(&pixels[i * sample_bytes], &planes[(i % 3 * count + i / 3) * sample_bytes],
                    sample_bytes);
    return pixels;
}

static void ybr_to_rgb(std::vector<char> &pixels)
{
    auto *at = reinterpret_cast<unsigned char *>(pixels.data());
    for (size_t i = 0; i + 3 <= pixels.size(); i += 3) {
        const unsigned char ybr[3] = {at[i], at[i + 1], at[i + 2]};
        gdcm::ImageChangePhotometricInterpretation::YBR2RGB(at + i, ybr);
    }
}

static std::vector<char> to_grey_or_rgb(const gdcm::Pixmap &image, std::vector<char> pixels)
{
    const Photometric::PIType colours = image.GetPhotometricInterpretation();
    const size_t sample_bytes = image.GetPixelFormat().GetBitsAllocated() / 8;
    if (colours == Photometric::PALETTE_COLOR) {
        std::vector<char> rgb(3 * pixels.size());
        if (!image.GetLUT().Decode(rgb.data(), rgb.size(), pixels.data(), pixels.size()))
            throw std::runtime_error("its palette is damaged");
        return rgb;
    }
    if (image.GetPixelFormat().GetSamplesPerPixel() == 1) return pixels;
    if (image.GetPlanarConfiguration() == 1) pixels = interleave(pixels, sample_bytes);
    if (colours == Photometric::RGB || colours == Photometric::YBR_RCT ||
        colours == Photometric::YBR_ICT)
        return pixels;
    if (sample_bytes != 1 ||
        (colours != Photometric::YBR_FULL && colours != Photometric::YBR_FULL_422))
        throw std::runtime_error("its photometric interpretation is not supported");
    ybr_to_rgb(pixels);
    return pixels;
}

const std::vector<char> &read_frame(const std::string &path, int64_t frame)
{
    static std::unique_ptr<Loaded> loaded;
    static std::vector<char> result;
    if (!loaded || loaded->path != path) {
        loaded.reset();
        loaded = load(path);
    }
    result = to_grey_or_rgb(loaded->reader.GetPixmap(),
                            stored_frame(*loaded, static_cast<size_t>(frame)));
    return result;
}
