/* Blurs or sharpens a picture on the CPU and on a GPU, and compares their times and results.
 * The margin, where the kernel would overhang the picture, is zero. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <voxpipe/filter.h>

static const char usage[] = "usage: convolution [--operation=blur|sharpen] [--kernel_size=5] "
                            "[--repetitions=11] [--output=FILE] FILE.png\n";

typedef struct settings {
    const char *operation, *kernel_size, *input, *output;
    long repetitions;
} settings;

static bool parse(int argc, char **argv, settings *chosen)
{
    static const struct option options[] = {{"operation", required_argument, NULL, 'p'},
                                            {"kernel_size", required_argument, NULL, 'k'},
                                            {"repetitions", required_argument, NULL, 'r'},
                                            {"output", required_argument, NULL, 'o'},
                                            {0}};
    char *rest = "";
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == '?') return false;
        if (option == 'p') chosen->operation = optarg;
        if (option == 'k') chosen->kernel_size = optarg;
        if (option == 'r') chosen->repetitions = strtol(optarg, &rest, 10);
        if (option == 'o') chosen->output = optarg;
    }
    chosen->input = argv[optind];
    if (strcmp(chosen->operation, "blur") != 0 && strcmp(chosen->operation, "sharpen") != 0)
        fprintf(stderr, "there is no operation '%s'\n", chosen->operation);
    else if (*rest || chosen->repetitions < 1)
        fputs("--repetitions must be a whole number from 1\n", stderr);
    else
        return optind == argc - 1;
    return false;
}

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* From host memory to host memory. The first run compiles, and is not counted. */
static vp_status time_runs(vp_filter *filter, vp_image *picture, const char *label, long count)
{
    double least = INFINITY, most = 0, sum = 0;
    for (long run = 0; run <= count; run++) {
        vp_image_modified(picture); /* or there would be nothing to do */
        double start = now_ms();
        vp_status status = vp_update(filter);
        if (status != VP_OK) return status;
        if (!vp_image_map(vp_output(filter), NULL, VP_READ, NULL)) return VP_ERR_DEVICE;
        vp_image_unmap(vp_output(filter));
        double ms = now_ms() - start;
        if (run > 0) least = fmin(least, ms), most = fmax(most, ms), sum += ms;
    }
    printf("%s (%s): min %.3f ms, max %.3f ms, mean %.3f ms\n", label, vp_filter_devices(filter),
           least, most, sum / (double)count);
    return VP_OK;
}

static vp_filter *convolve(vp_filter *input, const settings *chosen, const char *device)
{
    vp_filter *filter = vp_filter_after(input, chosen->operation);
    vp_set(filter, "width", chosen->kernel_size);
    vp_set(filter, "margin", "zero");
    vp_set_device(filter, device);
    vp_keep(filter);
    return filter;
}

static vp_status run(vp_pipeline *p, const settings *chosen)
{
    vp_filter *read = vp_read(p, chosen->input);
    vp_status status = vp_update(read);
    if (status != VP_OK) return status;
    vp_image *picture = vp_output(read);
    vp_filter *input = vp_input(p, picture);
    vp_filter *cpu = convolve(input, chosen, "cpu"), *gpu = convolve(input, chosen, "opencl");
    vp_filter *difference = vp_compare(gpu, cpu);

    status = time_runs(cpu, picture, "CPU", chosen->repetitions);
    if (status == VP_OK) status = time_runs(gpu, picture, "GPU", chosen->repetitions);
    if (status == VP_OK) status = vp_update(difference);
    if (status != VP_OK) return status;
    printf("largest difference: %g\n", vp_result_number(difference, "max_abs"));
    if (!chosen->output) return VP_OK;
    return vp_update(vp_write(vp_cast(gpu, vp_image_info(picture)->type), chosen->output));
}

int main(int argc, char **argv)
{
    settings chosen = {.operation = "blur", .kernel_size = "5", .repetitions = 11};
    if (!parse(argc, argv, &chosen)) {
        fputs(usage, stderr);
        return 2;
    }
    vp_pipeline *p = vp_pipeline_new(NULL);
    vp_status status = run(p, &chosen);
    if (status != VP_OK) fprintf(stderr, "%s\n", vp_last_error());
    vp_pipeline_free(p);
    return status == VP_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
