/* An OpenCL driver with no platform, which leaves a file to show that it has been loaded. */
#include <fcntl.h>
#include <unistd.h>

__attribute__((constructor)) static void leave_file(void)
{
    close(creat("driver_loaded", 0600));
}
