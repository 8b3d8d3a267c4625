/* The programs that a GPU has only for large images give the CPU's bits. The device poses as a GPU
 * with so little memory that 8192 samples are many. VOXPIPE_TEST_ALL=1 takes every row. */
#include "Testing/Core/fixture.h"
#include "Testing/GPU/driver.h"

#include <stdio.h>

#define RGB "copy name=r device=cpu ! compose with=@a,@r device=cpu ! noise 1 device=cpu"
#define COPY "copy device=cpu"
#define BYTES "multiply 60 type=u8 device=cpu"

enum { QUICK_ROWS = 5 };

/* A row's sizes and borders share their programs. The count of launches shows which those were. */
static const struct {
    const char *before, *step, *sizes[4];
    int launches;
    bool has_border;
} rows[] = {
    {COPY, "mean 1", {"133,9,23", "5,41,70"}, 1, true},
    {RGB, "mean 2,1,0", {"47,35,3", "9,330,1"}, 1},
    {COPY, "statistics", {"1333,19,2", "511,17,1", "3,70,41"}, 1},
    {BYTES, "sharpen", {"132,9,23", "4,41,70"}, 1, true},
    {BYTES, "laplacian", {"132,9,23", "4,41,70"}, 1},

    {RGB, "gaussian 1,0.5,1.5px", {"47,35,7", "9,75,13"}, 2, true},
    {COPY, "statistics", {"1280,19,2", "24,70,7"}, 1},
    {COPY, "mean 1,1,0", {"132,9,5", "8,111,1"}, 1, true},
    {COPY, "blur", {"12,9,23,2"}, 1},
    {BYTES, "convolve @k", {"67,9,37", "3,130,22"}, 1},
    {COPY, "gaussian 0.5px order=1", {"40,21,11"}, 1, true},
    {COPY, "mean 1,2,3", {"133,9,23"}, 1},
    {COPY, "gaussian 4,2px", {"301,150,1", "17,700,1"}, 1, true},
    {COPY, "gaussian 1,1,0px", {"140,3,40"}, 1, true},
    {COPY, "gaussian 0,1,5px", {"30,19,41", "200,2,41"}, 2, true},
    {COPY, "gaussian 5,1,0px", {"41,19,21"}, 2, true},
    {COPY, "gaussian 1,0,0px", {"9001,1,1"}, 1, true},
    {"cast f64 device=cpu", "gaussian 0.5px", {"67,33,9"}, 2, true},
    {BYTES, "sharpen type=u8", {"70,13,11"}, 1, true},
    {RGB, "mask with=@a", {"67,13,5"}, 1},
    {RGB, "sobel", {"67,13,5", "129,67,1"}, 1},
    {COPY, "convolve @zeros", {"67,9,37"}, 1},
};

/* Gives the count of launches. `also` is for the device's step, and `after` follows both. */
static int64_t check(int row, const char *size, const char *border, const char *also,
                     const char *after)
{
    char text[1024];
    snprintf(text, sizeof text,
             "constant 3,3,3 device=cpu ! noise 1 name=k device=cpu ! maximum value=0 name=zeros "
             "device=cpu ! constant %s value=1 device=cpu ! noise 1 name=a device=cpu ! %s name=b "
             "! %s %s device=cpu %s name=native ! @b ! %s %s %s %s name=found ! compare "
             "with=@native device=cpu",
             size, rows[row].before, rows[row].step, border, after, rows[row].step, border, also,
             after);
    vp_pipeline *own = vp_pipeline_new(context);
    const int64_t before = counter("launches");
    vp_filter *last = vp_parse(own, text), *native = vp_find(own, "native");
    ck_assert_msg(vp_pipeline_run(own) == VP_OK, "%s: %s", text, vp_last_error());
    ck_assert_msg(vp_result_number(last, "differing") == 0, "%s", text);
    const char *name;
    for (size_t i = 0; (name = vp_result_name(native, i)); i++)
        ck_assert_double_eq(vp_result_number(vp_find(own, "found"), name),
                            vp_result_number(native, name));
    vp_pipeline_free(own);
    return counter("launches") - before;
}

START_TEST(a_large_image_gives_the_same_bits)
{
    static const char *const borders[] = {"border=constant border_value=0.3", "border=mirror",
                                          "border=wrap"};
    for (const char *const *size = rows[_i].sizes; *size; size++) {
        for (int i = 0; i < (rows[_i].has_border ? ROWS(borders) : 1); i++)
            ck_assert_int_eq(check(_i, *size, rows[_i].has_border ? borders[i] : "", "", ""),
                             rows[_i].launches);
        /* Regions that start within the image. */
        const char *border = rows[_i].has_border ? borders[1] : "";
        check(_i, *size, border, "", "! crop index=1 device=cpu");
        if (testing_all()) check(_i, *size, border, "device=opencl:0,opencl:0", "");
    }
}
END_TEST

/* Each has over a thousand cells, of 48 bytes. The values are too uneven for exact sums. */
START_TEST(a_device_adds_up_its_cells_in_the_same_order)
{
    static const char *const sizes[] = {"3,40,401", "3,70,41,6", "40,3,1030"};
    char text[256];
    snprintf(text, sizeof text,
             "constant %s device=cpu ! noise 9 device=cpu ! expr 'a*exp(a)' device=cpu ! "
             "statistics name=native device=cpu ! statistics",
             sizes[_i]);
    vp_filter *last = vp_parse(pipeline, text), *native = named("native");
    assert_ok(vp_pipeline_run(pipeline));
    const char *name;
    for (size_t i = 0; (name = vp_result_name(native, i)); i++)
        ck_assert_double_eq(vp_result_number(last, name), vp_result_number(native, name));
    ck_assert_int_lt(counter("reduction_bytes"), 4800);
}
END_TEST

void add_tests(TCase *tests)
{
    driver = (struct driver){.kind = AS_GPU, .units = 1, .memory_bytes = 64 << 20};
    use_fixture(tests, "opencl:0");
    tcase_add_loop_test(tests, a_large_image_gives_the_same_bits, 0,
                        testing_all() ? ROWS(rows) : QUICK_ROWS);
    tcase_add_loop_test(tests, a_device_adds_up_its_cells_in_the_same_order, 0, 3);
}
