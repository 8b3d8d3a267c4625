/* The gate, with a transfer held up so that a second thread meets it. */
#include "Core/image.h"
#include "Testing/Core/fixture.h"

#include <time.h>

static const vp_device_ops *real_ops;
static vp_image *image;
static pthread_t second;
static atomic_int downloads;

static void *fetch(void *unused)
{
    assert_ok(vp_image_fetch(image, &image->host.view.region));
    return unused;
}

/* During the first download, the device gets a second snapshot, and a second thread wants the
 * same pixels. */
static vp_status move(vp_device *device, vp_way way, const vp_view *to, const vp_view *from,
                      const vp_region *region)
{
    if (way == VP_DOWNLOAD && downloads++ == 0) {
        assert_ok(vp_image_send_ahead(image, device, region));
        ck_assert_int_eq(pthread_create(&second, NULL, fetch, NULL), 0);
        nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    }
    return real_ops->move(device, way, to, from, region);
}

START_TEST(two_threads_do_not_both_download_the_same_pixels)
{
    vp_filter *last = steps("multiply 2");
    assert_ok(vp_update(last));
    image = vp_output(last);
    vp_device *device = image->devices->device;
    vp_device_ops held = *(real_ops = device->ops);
    held.move = move;
    device->ops = &held;
    fetch(NULL);
    ck_assert_int_gt(downloads, 0);
    pthread_join(second, NULL);
    device->ops = real_ops;
    ck_assert_int_eq(downloads, 1);
    assert_ramp(image, 2, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    use_fixture(tests, "opencl");
    tcase_add_test(tests, two_threads_do_not_both_download_the_same_pixels);
}
