// A file for GDCM to read that notices being cut short, where GDCM would fill in zeros.
#ifndef VP_IO_DICOM_HELPER_INPUT_HPP
#define VP_IO_DICOM_HELPER_INPUT_HPP

#include "IO/DICOM/Helper/helper.hpp"

#include <gdcmReader.h>

#include <fstream>
#include <stdexcept>

class Input : private std::filebuf
{
  public:
    explicit Input(const std::string &path) : stream_(this)
    {
        if (open(path, std::ios::in | std::ios::binary) == nullptr)
            throw std::runtime_error("the DICOM helper cannot open it");
        bytes_ = static_cast<uint64_t>(pubseekoff(0, std::ios::end));
        pubseekoff(0, std::ios::beg);
        limit_work(static_cast<double>(bytes_));
    }

    std::istream &stream()
    {
        return stream_;
    }

    uint64_t bytes() const
    {
        return bytes_;
    }

    // `succeeded` is what the reader returned. Deflated data is read in blocks, up to the end.
    void check(const gdcm::Reader &reader, bool succeeded) const
    {
        const bool deflated = reader.GetFile().GetHeader().GetDataSetTransferSyntax().IsEncoded();
        if (cut_ && !deflated) throw std::runtime_error("the file is truncated or damaged");
        if (!succeeded) throw std::runtime_error("the file is damaged: GDCM cannot read it");
    }

  private:
    // A sound file ends with an attempt to read a tag, of which nothing is there.
    std::streamsize xsgetn(char *data, std::streamsize wanted) override
    {
        const std::streamsize got = std::filebuf::xsgetn(data, wanted);
        if (got < wanted) cut_ = cut_ || got > 0 || wanted > 4;
        return got;
    }

    std::istream stream_;
    uint64_t bytes_ = 0;
    bool cut_ = false;
};

#endif
