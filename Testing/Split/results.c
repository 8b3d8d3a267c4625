/* Comparisons of the fixture's results with those of a plain run. */
#include "Testing/Split/results.h"

#include "Testing/Harness/picture.h"

static vp_filter *last_step(vp_pipeline *plain)
{
    size_t count = 0;
    while (vp_pipeline_filter(plain, count)) count++;
    return vp_pipeline_filter(plain, count - 1);
}

vp_pipeline *run_plainly(const char *text)
{
    vp_context *own = vp_context_new();
    assert_ok(vp_context_set(own, "threads", "1"));
    vp_pipeline *plain = vp_pipeline_new(own);
    vp_context_free(own);
    assert_ok(vp_set(vp_input(plain, ramp), "name", "in"));
    ck_assert_msg(vp_parse(plain, text), "%s", vp_pipeline_error(plain));
    vp_filter *filter;
    for (size_t i = 0; (filter = vp_pipeline_filter(plain, i)); i++) {
        assert_ok(vp_keep(filter));
        assert_ok(vp_set_device(filter, "cpu"));
        assert_ok(vp_update(filter));
    }
    return plain;
}

void assert_plain_result(vp_image *image, const char *text)
{
    ck_assert_ptr_nonnull(image);
    vp_pipeline *plain = run_plainly(text);
    picture got = picture_of(image), wanted = picture_of(vp_output(last_step(plain)));
    ck_assert(got.info.type == wanted.info.type && got.count == wanted.count);
    for (size_t i = 0; i < got.count; i++)
        if (!same_value(picture_at(&got, i), picture_at(&wanted, i)))
            ck_abort_msg("%s: sample %zu is %.20Lg, not %.20Lg", text, i, picture_at(&got, i),
                         picture_at(&wanted, i));
    picture_free(&got);
    picture_free(&wanted);
    vp_pipeline_free(plain);
}
