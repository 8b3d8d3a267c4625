/* The warnings for mistakes that would otherwise give a plausible but wrong volume. */
#include "Testing/Command/shell.h"

#define RUN "voxpipe run --devices cpu "
#define SCAN RUN "phantom_projections 24 size=16,16,8 ! "
#define COUNTS                                                                                     \
    RUN "constant 16,8,2 value=9 name=d ! constant 16,8,2 value=99 name=f ! constant 16,8,24 "     \
        "value=50 ! "
#define SINOGRAM RUN "phantom_projections 40 size=32,32 center=16.25 ! permute x,z,y ! "
#define END " ! statistics"
#define EVENTS                                                                                     \
    RUN "constant 4 value=1 spacing=9mm ! simulate_events a.ev decays=3000 radius=64 length=128; "
/* Doubles or halves a number of the header, by the byte that ends its exponent. */
#define PATCH(offset, byte)                                                                        \
    "printf '" byte "' | dd of=a.ev bs=1 seek=" offset " conv=notrunc 2>/dev/null; "
#define OSEM RUN "osem a.ev size=4 subsets=1 iterations=1" END

static const expectation commands[] = {
    {COUNTS "flat_field @f dark=@d ! minus_log ! fbp pixel=0.1" END, 0, "count"},
    {COUNTS "flat_field @d dark=@f ! minus_log ! fbp pixel=0.1" END, 0, "count", "swapped"},
    {COUNTS "flat_field @f dark=@d ! minus_log ! fbp" END, 0, "count", "taken as 1 mm"},
    {COUNTS "flat_field @f dark=@d ! remove_stripes ! fbp pixel=0.1" END, 0, "count",
     "put minus_log first"},
    {SCAN "add 9 type=u16 ! minus_log ! fbp" END, 0, "count", "put flat_field before it"},
    {SCAN "cast u16 ! sirt 1" END, 0, "count", "if it holds counts"},
    {SCAN "cgls 1" END, 0, "count"},
    {SCAN "cgls 1 size=16,16" END, 0, "count", "crop the projections"},
    {RUN "phantom_projections 90 arc=360 size=48,48 detector=40 center=12 ! cgls 1 arc=360 "
         "center=auto" END,
     0, "count", "the detector is offset"},
    {SINOGRAM "cgls 2 center=16.25" END, 0, "\"count\": 1024"},
    {SINOGRAM "ramp_filter" END, 0, "count", "put permute x,z,y"},
    {SINOGRAM "backproject" END, 0, "count", "put permute x,z,y"},
    {SINOGRAM "find_center", 0, "\"center\": 16.", ""},
    {EVENTS OSEM " 2>&1 | grep -c cylinder", 1, "0\n", ""},
    {EVENTS PATCH("30", "\\140") OSEM, 0, "count", "not on the header's cylinder"},
    {EVENTS PATCH("38", "\\120") OSEM, 0, "count", "not on the header's cylinder"},
};

START_TEST(command)
{
    shell_check(&commands[_i]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, command, 0, sizeof commands / sizeof *commands);
}
