// The helper's loop of requests, and the limits on its work.
#include "IO/DICOM/Helper/helper.hpp"
#include "IO/DICOM/protocol.h"

#include <gdcmTrace.h>

#include <algorithm>
#include <climits>
#include <stdexcept>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

void limit_work(double bytes)
{
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    // A codec may start a thread, with its stack, for each processor.
    const double base = 512e6 + 16e6 * static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN));
    rlimit memory{};
    if (getrlimit(RLIMIT_DATA, &memory) == 0) {
        memory.rlim_cur = std::min(memory.rlim_max, static_cast<rlim_t>(base + 16 * bytes));
        setrlimit(RLIMIT_DATA, &memory);
    }
#endif
    itimerval timer{};
    timer.it_value.tv_sec = static_cast<time_t>(10 + bytes / 5e5);
    setitimer(ITIMER_PROF, &timer, nullptr);
}

static bool receive(void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t got = read(STDIN_FILENO, static_cast<char *>(data) + done, bytes - done);
        if (got <= 0) return false;
        done += static_cast<size_t>(got);
    }
    return true;
}

static bool send(const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        const ssize_t put =
            write(STDIN_FILENO, static_cast<const char *>(data) + done, bytes - done);
        if (put <= 0) return false;
        done += static_cast<size_t>(put);
    }
    return true;
}

template <typename Bytes> static bool reply(bool failed, const Bytes &bytes)
{
    const vp_dicom_reply head = {failed ? 1U : 0U, bytes.size()};
    return send(&head, sizeof head) && send(bytes.data(), bytes.size());
}

static bool serve(const std::string &path, int64_t frame)
{
    try {
        if (frame == VP_DICOM_ATTRIBUTES) return reply(false, read_attributes(path));
        return reply(false, read_frame(path, frame));
    } catch (const std::runtime_error &error) {
        return reply(true, std::string(error.what()));
    } catch (...) {
        return reply(true, std::string("the file is damaged: GDCM cannot read it"));
    }
}

int main()
{
    // What the library's program left open without close-on-exec is not ours to hold.
    for (int descriptor = STDERR_FILENO + 1; descriptor < 1024; descriptor++) close(descriptor);
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();

    vp_dicom_request request{};
    while (receive(&request, sizeof request) && request.path_bytes < PATH_MAX) {
        std::string path(request.path_bytes, '\0');
        if (!receive(path.data(), path.size()) || !serve(path, request.frame)) return 1;
    }
    return 0;
}
