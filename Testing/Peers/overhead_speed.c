/* What an update costs beside its pixels: overhead_speed [DEVICE ...]. The exit status is 1 if a
 * median is over its target. */
#include <voxpipe/voxpipe.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MOST_RUNS = 1001, MOST_US = 40000, PAUSE_US = 1000 };
/* What comes before each update. After the last two, the result is also brought to the host. */
typedef enum change { NOTHING, SETTING, PIXELS, PIXELS_AND_PAUSE } change;

#define EDGES "gaussian 1px ! gradient_magnitude ! threshold lower=5"

static const struct row {
    const char *what, *steps;
    int side;
    change change;
    int target_us; /* 0 for none */
} rows[] = {
    {"Nothing to do, three filters", "@in ! " EDGES, 8, NOTHING, 10},
    {"Nothing to do, file to file", "read in.nrrd ! " EDGES " ! write out.nrrd", 8, NOTHING, 10},
    {"`threshold`, after a setting", "@in ! threshold lower=5", 8, SETTING, 50},
    {"`threshold`, host to host", "@in ! threshold lower=5", 8, PIXELS, 50},
    {"`gaussian`, host to host", "@in ! gaussian 1px", 8, PIXELS, 50},
    {"Three filters, host to host", "@in ! " EDGES, 8, PIXELS, 150},
    {"`gaussian`, host to host", "@in ! gaussian 1px", 256, PIXELS},
    {"The same after a pause", "@in ! gaussian 1px", 256, PIXELS_AND_PAUSE},
    {"`threshold`, host to host", "@in ! threshold lower=5", 1024, PIXELS},
    {"Three filters, host to host", "@in ! " EDGES, 1024, PIXELS},
    {"The same after a pause", "@in ! " EDGES, 1024, PIXELS_AND_PAUSE},
};

static double now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int by_value(const void *a, const void *b)
{
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static vp_image *make_image(int side)
{
    const vp_info info = vp_info_make(VP_F32, side, side, 1);
    vp_image *image = vp_image_new(&info);
    float *pixels = vp_image_map(image, NULL, VP_OVERWRITE, NULL);
    for (int i = 0; pixels && i < side * side; i++) pixels[i] = (float)(i % 251);
    if (pixels) vp_image_unmap(image);
    return image;
}

/* NaN after a failure. */
static double median_us(const struct row *row)
{
    vp_image *image = make_image(row->side);
    vp_pipeline *pipeline = vp_pipeline_new(NULL);
    vp_set(vp_input(pipeline, image), "name", "in");
    vp_filter *last = vp_parse(pipeline, row->steps);
    vp_status status = vp_update(last);
    double times[MOST_RUNS];
    size_t runs = 0;
    const double end = now_us() + MOST_US;
    while (status == VP_OK && runs < MOST_RUNS && (runs == 0 || now_us() < end)) {
        if (row->change == SETTING) vp_set_number(last, "lower", (double)runs);
        if (row->change >= PIXELS) vp_image_modified(image);
        if (row->change == PIXELS_AND_PAUSE) usleep(PAUSE_US);
        const double start = now_us();
        status = vp_update(last);
        if (status == VP_OK && row->change >= PIXELS)
            status = vp_image_map(vp_output(last), NULL, VP_READ, NULL)
                         ? vp_image_unmap(vp_output(last))
                         : VP_ERR_DEVICE;
        times[runs++] = now_us() - start;
    }
    if (status != VP_OK) fprintf(stderr, "%s\n", vp_last_error());
    vp_pipeline_free(pipeline);
    vp_image_release(image);
    if (status != VP_OK) return NAN;
    qsort(times, runs, sizeof *times, by_value);
    return times[runs / 2];
}

static bool time_device(const char *device)
{
    if (vp_context_set(NULL, "devices", device) != VP_OK) {
        fprintf(stderr, "%s\n", vp_last_error());
        return false;
    }
    bool holds = true;
    for (const struct row *row = rows; row < rows + sizeof rows / sizeof *rows; row++) {
        const double us = median_us(row);
        printf("| %s | %s | %d | %.2f |\n", device, row->what, row->side, us);
        holds &= us <= (row->target_us ? (double)row->target_us : INFINITY);
    }
    return holds;
}

int main(int argc, char **argv)
{
    char folder[] = "/tmp/overhead_XXXXXX";
    if (!mkdtemp(folder) || chdir(folder) != 0) {
        perror(folder);
        return 1;
    }
    vp_pipeline *maker = vp_pipeline_new(NULL);
    bool holds = vp_update(vp_parse(maker, "constant 8,8 ! write in.nrrd")) == VP_OK;
    vp_pipeline_free(maker);
    printf("| Device | Update | Side | Median, microseconds |\n|---|---|---|---|\n");
    if (argc == 1) holds &= time_device("auto");
    for (int i = 1; i < argc; i++) holds &= time_device(argv[i]);
    unlink("in.nrrd");
    unlink("out.nrrd");
    rmdir(folder);
    return !holds;
}
