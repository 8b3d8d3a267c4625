/* The command on an OpenCL device: where steps run, and what is transferred. */
#include "Testing/Command/json_reader.h"
#include "Testing/Command/shell.h"

#define CPU "{'devices': ['cpu']}"
#define DEVICE "{'devices': ['opencl:0']}"
#define STEPS(first, second, third)                                                                \
    " read a.tif ! gaussian sigma=2px " first " ! gradient_magnitude " second                      \
    " ! threshold lower=0.03 " third " ! write b.tif"

/* The image has 6000 pixels, of 4 bytes until the threshold and of 1 after it. */
static const struct {
    const char *variables, *arguments, *report;
} runs[] = {
    {"", "--devices opencl" STEPS("", "", ""),
     "{'filters': [" CPU ", " DEVICE ", " DEVICE ", " DEVICE ", " CPU
     "], 'uploads': 1, 'downloads': 1, 'upload_bytes': 24000, 'download_bytes': 6000}"},
    {"", "--devices opencl:0" STEPS("", "device=cpu", ""),
     "{'filters': [" CPU ", " DEVICE ", " CPU ", " DEVICE ", " CPU
     "], 'uploads': 2, 'downloads': 2, 'upload_bytes': 48000, 'download_bytes': 30000}"},
    {"VOXPIPE_DEVICES=opencl", STEPS("", "", "device=cpu"),
     "{'filters': [" CPU ", " DEVICE ", " DEVICE ", " CPU ", " CPU
     "], 'uploads': 1, 'downloads': 1, 'download_bytes': 24000}"},
    {"VOXPIPE_DEVICES=opencl", "--devices cpu" STEPS("device=opencl", "", ""),
     "{'filters': [" CPU ", " DEVICE ", " CPU ", " CPU ", " CPU "], 'uploads': 1, 'downloads': 1}"},
    {"", "--devices opencl --repeat 2" STEPS("", "", ""),
     "{'uploads': 3, 'downloads': 3, 'host_to_host_ms': [?, ?], 'compute_ms': [?, ?]}"},
};

START_TEST(report_counts_the_transfers)
{
    shell_output("voxpipe run phantom 30,20,10 ! write a.tif");
    shell_output("voxpipe run --devices cpu" STEPS("", "", "") " && mv b.tif cpu.tif");
    const char *report =
        shell_output("%s voxpipe run --report - %s", runs[_i].variables, runs[_i].arguments);
    assert_json(report, runs[_i].report);
    ck_assert_double_ge(json_number_at(report, "0.launches"), 1);
    ck_assert_double_ge(json_number_at(report, "0.peak_device_bytes"), 48000);
    shell_output("cmp b.tif cpu.tif");
}

static const expectation commands[] = {
    {"voxpipe devices", 0, "\nopencl:0 "},
    {"voxpipe devices --json", 0, "}, {\"id\": \"opencl:0\""},
    {"voxpipe run --devices opencl:999 constant 2 ! statistics", 1, NULL, "no device opencl:999"},
    {"voxpipe bench --devices opencl:999", 1, NULL, "no device 'opencl:999'"},
    {"voxpipe run --devices opencl --device-memory 1 constant 64 ! write a.tif", 1, NULL, "memory"},
    {"echo 'VP_PIXEL_KERNEL(k, at) { return vp_near(at, 1, 0, 0); }' >k.cl && "
     "voxpipe run constant 4 ! kernel k.cl radius=1 ! statistics",
     1, NULL, "'vp_near'"},
    {"head -c 1048577 /dev/zero >k.cl && voxpipe run constant 4 ! kernel k.cl ! statistics", 1,
     NULL, "up to 1 MiB"},
    {"voxpipe bench --devices cpu,opencl --size 8 add gaussian", 0,
     "cpu ms  of copy   opencl:0 ms  of copy", ""},
};

START_TEST(command_ends_as_expected)
{
    shell_check(&commands[_i]);
}

START_TEST(bench_leaves_out_opencl_on_the_cpu)
{
    const char *text = shell_output("voxpipe bench --size 8 --json add");
    const vp_device_info *device;
    for (size_t i = 0; (device = vp_context_device(NULL, i)); i++)
        ck_assert_int_eq(strstr(text, device->id) != NULL,
                         i == 0 || strcmp(device->kind, "cpu") != 0);
}

void add_tests(TCase *tests)
{
    if (!opencl_is_expected()) skip_suite("there is no OpenCL device for the command's tests");
    tcase_add_loop_test(tests, report_counts_the_transfers, 0, ROWS(runs));
    tcase_add_loop_test(tests, command_ends_as_expected, 0, ROWS(commands));
    tcase_add_test(tests, bench_leaves_out_opencl_on_the_cpu);
}
