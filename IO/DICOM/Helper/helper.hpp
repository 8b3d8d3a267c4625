// The program that reads DICOM files with GDCM for the library; see protocol.h.
#ifndef VP_IO_DICOM_HELPER_HELPER_HPP
#define VP_IO_DICOM_HELPER_HELPER_HPP

#include <cstdint>
#include <string>
#include <vector>

// Both throw std::runtime_error with a reason for users.
std::string read_attributes(const std::string &path);
// The result lasts until the next call.
const std::vector<char> &read_frame(const std::string &path, int64_t frame);

// Bounds the memory and the processor time for work on so many bytes. A damaged length then fails
// quickly, and an endless loop ends the process.
void limit_work(double bytes);

#endif
