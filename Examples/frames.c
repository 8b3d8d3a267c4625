/* Feeds a program's own frames through a pipeline and into its own memory, as a camera loop would.
 * It follows a bright square across a sensor that has hot pixels. */
#include <stdio.h>
#include <stdlib.h>
#include <voxpipe/voxpipe.h>

enum { WIDTH = 300, PITCH = 320, HEIGHT = 200, FRAMES = 5, SIDE = 21 };

/* The camera pads its rows, as many do. */
static uint16_t frame[HEIGHT][PITCH];
static uint8_t mask[HEIGHT][WIDTH];

static void capture(int number)
{
    int left = 30 + 50 * number, top = 20 + 30 * number;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            bool in_square = x >= left && x < left + SIDE && y >= top && y < top + SIDE;
            frame[y][x] = in_square ? 3000 : 100;
        }
    }
    for (int x = 5; x < WIDTH; x += 10) frame[5 + number][x] = UINT16_MAX;
}

static void print_centre(int number)
{
    double count = 0, sum_x = 0, sum_y = 0;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            count += mask[y][x];
            sum_x += mask[y][x] * x;
            sum_y += mask[y][x] * y;
        }
    }
    printf("frame %d: %g pixels around %g, %g\n", number, count, sum_x / count, sum_y / count);
}

int main(void)
{
    /* Wrapping copies nothing. The memory must outlive the images. */
    vp_info frame_info = vp_info_make(VP_U16, WIDTH, HEIGHT, 1);
    const ptrdiff_t stride_bytes[4] = {sizeof frame[0][0], sizeof frame[0], sizeof frame,
                                       sizeof frame};
    vp_image *source = vp_image_wrap(&frame_info, frame, stride_bytes, NULL, NULL);
    vp_info mask_info = vp_info_make(VP_U8, WIDTH, HEIGHT, 1);
    vp_image *target = vp_image_wrap(&mask_info, mask, NULL, NULL, NULL);

    vp_pipeline *p = vp_pipeline_new(NULL);
    vp_filter *bright = vp_threshold(vp_median(vp_input(p, source), 1), 1000, INFINITY);

    vp_status status = VP_OK;
    int64_t after_first = 0;
    for (int number = 0; number < FRAMES && status == VP_OK; number++) {
        capture(number);
        /* With a ring of buffers, wrap each one once and pass it to vp_set_image() as well. */
        vp_image_modified(source);
        status = vp_output_into(bright, target);
        if (status == VP_OK) print_centre(number);
        if (number == 0) after_first = vp_context_counter(NULL, "allocations");
    }
    if (status == VP_OK)
        printf("pixel buffers allocated after the first frame: %d\n",
               (int)(vp_context_counter(NULL, "allocations") - after_first));
    else
        fprintf(stderr, "%s\n", vp_pipeline_error(p));

    vp_pipeline_free(p);
    vp_image_release(source);
    vp_image_release(target);
    return status == VP_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
