/* The command with the library as a build without OpenCL links it. */
#include "Testing/Command/shell.h"

#define VOXPIPE "LD_LIBRARY_PATH='" LIBRARY_FOLDER "/without_opencl':\"$LD_LIBRARY_PATH\" voxpipe "

static const expectation commands[] = {
    {VOXPIPE "run constant 9,8,7 value=2 ! gaussian 1 ! median ! statistics", 0, "\"count\": 504,"},
    {VOXPIPE "run --devices gpu constant 2 ! statistics", 1, NULL, "built without OpenCL"},
    {"echo 'VP_PIXEL_KERNEL(k, at) { return 1; }' >k.cl && " VOXPIPE
     "run constant 4 ! kernel k.cl ! statistics",
     1, NULL, "built without OpenCL"},
    {VOXPIPE "devices 2>&1", 0, "built without OpenCL"},
    {"cd '" LIBRARY_FOLDER "' && nm -D --defined-only -j libvoxpipe.so >\"$OLDPWD/all\" && "
     "nm -D --defined-only -j without_opencl/libvoxpipe.so | diff - \"$OLDPWD/all\""},
};

START_TEST(command_ends_as_expected)
{
    shell_check(&commands[_i]);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, command_ends_as_expected, 0, ROWS(commands));
}
