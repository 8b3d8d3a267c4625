/* No parameter's text reaches the OpenCL compiler: the same values, spelt and named otherwise, give
 * the same programs. */
#include "Testing/IO/files.h"

#include <CL/cl.h>
#include <ctype.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static const char SIZE[] = "20,18,12";

static _Atomic uint64_t digest;
static atomic_bool has_marker;

/* The library finds this before the driver's. */
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret)
{
    uint64_t hash = 1;
    for (cl_uint i = 0; i < count; i++) {
        for (const char *at = strings[i]; *at; at++) hash = (hash ^ (uint8_t)*at) * 0x100000001b3;
        if (strstr(strings[i], "(marker)")) has_marker = true;
    }
    digest += hash;
    cl_program (*real)(cl_context, cl_uint, const char **, const size_t *, cl_int *);
    *(void **)&real = dlsym(RTLD_NEXT, "clCreateProgramWithSource");
    return real(context, count, strings, lengths, errcode_ret);
}

static void respell(vp_filter *filter, const vp_parameter *parameter)
{
    const char *text = vp_get_text(filter, parameter->name);
    if (!text || !vp_has(filter, parameter->name)) return;
    const bool is_word =
        parameter->kind == VP_PARAMETER_CHOICE || parameter->kind == VP_PARAMETER_BOOLEAN;
    char other[256];
    snprintf(other, sizeof other, "%s%s", !is_word && isdigit((uint8_t)*text) ? "000" : "", text);
    for (char *at = other; is_word && *at; at++) *at = (char)toupper((uint8_t)*at);
    /* Setting an equal value would change nothing. */
    assert_ok(vp_set(filter, parameter->name, NULL));
    assert_ok(vp_set(filter, parameter->name, other));
}

/* The digest of all that is compiled for the steps, the last of which may be respelt. */
static uint64_t programs_of(const char *steps, const vp_filter_class *respelt)
{
    setenv("VOXPIPE_CACHE", "off", 1);
    digest = 0;
    vp_context *context = vp_context_new();
    vp_context_set(context, "devices", "cpu");
    vp_pipeline *pipeline = new_pipeline_in(context);
    vp_filter *last = vp_parse(pipeline, steps);
    ck_assert_msg(last, "%s: %s", steps, vp_last_error());
    vp_set_device(last, "opencl");
    if (respelt) vp_set(last, "name", "marker");
    for (const vp_parameter *each = respelt ? respelt->parameters : NULL; each && each->name;
         each++)
        if (each->kind != VP_PARAMETER_INPUT) respell(last, each);
    ck_assert_msg(vp_update(last) == VP_OK, "%s: %s", steps, vp_last_error());
    vp_pipeline_free(pipeline);
    vp_context_free(context);
    return digest;
}

START_TEST(a_spelling_changes_no_program)
{
    const vp_filter_class *filter = vp_context_filter(NULL, (size_t)_i);
    char steps[512];
    example_steps(filter, SIZE, steps, sizeof steps);
    const uint64_t plain = programs_of(steps, NULL);
    ck_assert_msg(programs_of(steps, filter) == plain, "%s", filter->name);
    if (testing_all()) printf("%s: %s\n", filter->name, plain ? "same" : "no program");
}
END_TEST

START_TEST(an_expression_gives_only_its_form)
{
    const uint64_t plain = programs_of("constant 4 ! expr abs(a)*2+pi", NULL);
    ck_assert_uint_ne(plain, 0);
    ck_assert_uint_eq(programs_of("constant 4 ! expr '(fabs ((a)) *\n+31337e-2) + -.5'", NULL),
                      plain);
    static const char *const code[] = {"a);marker(",       "a/**/", "a//", "a\n#error",
                                       "get_global_id(0)", "v0",    "1.0f"};
    for (int i = 0; i < ROWS(code); i++) {
        char steps[128];
        snprintf(steps, sizeof steps, "constant 4 ! expr '%s' device=opencl", code[i]);
        assert_step_fails(steps, VP_ERR_ARGUMENT, "of the expression");
    }
}
END_TEST

/* The compiler is told the file's name, for its messages. */
START_TEST(the_name_of_a_kernel_file_is_not_code)
{
    static const char name[] = "vp_arg(marker),vp_in(at,3) vp_neighbour ?\?=\\\"\n#error.cl";
    save_text(name, "VP_PIXEL_KERNEL(k, at) { return vp_in(at, 0); }");
    char steps[128];
    snprintf(steps, sizeof steps, "constant 4 ! kernel '%s'", name);
    ck_assert_uint_ne(programs_of(steps, NULL), 0);
    ck_assert(!has_marker);
}
END_TEST

void add_tests(TCase *tests)
{
    if (!opencl_is_expected()) skip_suite("there is no OpenCL platform");
    share_process(true);
    const char *only = getenv("VOXPIPE_TEST_FILTER");
    if (!only && !testing_all()) only = "threshold";
    const vp_filter_class *filter;
    for (int i = 0; (filter = vp_context_filter(NULL, (size_t)i)); i++) {
        char steps[512];
        const bool suits = example_steps(filter, SIZE, steps, sizeof steps);
        if (suits && (!only || strcmp(filter->name, only) == 0))
            tcase_add_loop_test(tests, a_spelling_changes_no_program, i, i + 1);
    }
    tcase_add_test(tests, an_expression_gives_only_its_form);
    tcase_add_test(tests, the_name_of_a_kernel_file_is_not_code);
}
