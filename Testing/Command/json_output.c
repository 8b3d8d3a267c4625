/* The JSON that the command prints: measurements, reports, descriptions and timings. */
#include "Testing/Command/json_reader.h"
#include "Testing/Command/shell.h"
#include "Tools/Command/json.h"

#include <stdlib.h>

#define REPORTED(options, steps) "voxpipe run --report r " options " " steps " >/dev/null && cat r"

static const struct {
    const char *line, *expected;
} documents[] = {
    {"voxpipe run constant 5,4,3 value=2 ! statistics name=s",
     "{'filter': 'statistics', 'name': 's', 'count': 60, 'min': 2, 'max': 2, 'sum': 120, 'mean': "
     "2, 'std': 0, 'nan_count': 0}"},
    {"voxpipe run constant 2 value=1 name=a ! add value=3 ! compare with=@a ! write a.tif ! @a ! "
     "statistics",
     "{'filter': 'compare', 'name': '', 'max_abs': 3, 'rmse': 3, 'differing': 8}\n{'filter': "
     "'statistics', 'sum': 8}"},
    {"voxpipe run constant 1 value=0.1 type=f64 ! add value=0.2 ! statistics",
     "{'max': 0.30000000000000004, 'std': null}"},
    {"voxpipe run constant 2 value=inf ! statistics", "{'count': 8, 'max': null, 'sum': null}"},
    {"voxpipe run constant 2 ! divide value=0 ! statistics",
     "{'count': 0, 'mean': null, 'nan_count': 8}"},
    {"voxpipe run constant 2 ! write a.tif", ""},
    {"voxpipe run --repeat 3 constant 2 ! statistics", "{'count': 8}"},

    {"voxpipe run phantom 5,4,3 spacing=0.5,0.25,2mm ! write a.tif type=i16; voxpipe info --json "
     "a.tif",
     "{'size': [5, 4, 3], 'components': 1, 'type': 'i16', 'spacing': [0.5, 0.25, 2], 'origin': "
     "[-1, -0.375, -2], 'direction': [1, 0, 0, 0, 1, 0, 0, 0, 1], 'unit': 'mm'}"},
    {"voxpipe run constant 5,4 type=u8 ! write a.png; voxpipe info a.png --json",
     "{'size': [5, 4, 1], 'type': 'u8', 'unit': ''}"},
    {"voxpipe run constant 5,4,3,2 ! write a.tif; voxpipe info --json a.tif",
     "{'size': [5, 4, 3, 2], 'spacing': [1, 1, 1], 'origin': [0, 0, 0], 'time_step': 1}"},
    {"mkdir none; OCL_ICD_VENDORS=$PWD/none OCL_ICD_FILENAMES= VOXPIPE_SIMD=baseline voxpipe "
     "devices --json",
     "{'devices': [{'id': 'cpu', 'kind': 'cpu', 'driver': 'baseline', 'compute_units': ?, "
     "'has_f64': true, 'memory_bytes': ?, 'max_buffer_bytes': ?}]}"},

    {REPORTED("--devices cpu", "phantom 16 ! median name=m ! write a.tif ! mean"),
     "{'filters': [{'filter': 'phantom', 'name': '', 'devices': ['cpu'], 'executions': 1, 'tiles': "
     "?, 'ms': ?}, "
     "{'filter': 'median', 'name': 'm', 'devices': ['cpu'], 'executions': 1, 'tiles': ?, 'ms': ?}, "
     "{'filter': 'write', 'executions': 1}, {'filter': 'mean', 'devices': [], 'executions': 0, "
     "'tiles': 0, 'ms': 0}], "
     "'uploads': 0, 'downloads': 0, 'upload_bytes': 0, 'download_bytes': 0, 'launches': 0, "
     "'peak_host_bytes': ?, 'peak_device_bytes': 0, 'total_ms': ?}"},
    {REPORTED("--repeat=3", "phantom 16 ! median ! write a.tif"),
     "{'filters': [{}, {'executions': 4}, {'executions': 1}], 'host_to_host_ms': [?, ?, ?], "
     "'compute_ms': [?, ?, ?]}"},
    {REPORTED("--repeat 0", "phantom 16 ! statistics"),
     "{'host_to_host_ms': [], 'compute_ms': []}"},
    {"seq -f '{\"filters\": %g' 1000 >r; " REPORTED("", "constant 2 ! statistics"),
     "{'uploads': 0}"},
    {"voxpipe run --report - constant 2 ! statistics", "{'count': 8}\n{'uploads': 0}"},
    {"voxpipe run --report both constant 2 ! statistics >both; cat both",
     "{'count': 8}\n{'uploads': 0}"},
};

START_TEST(document_has_the_values)
{
    assert_json(shell_output("%s", documents[_i].line), documents[_i].expected);
}

START_TEST(report_has_times_of_repeats_only_if_asked)
{
    const char *report = shell_output(REPORTED("", "constant 64 ! statistics"));
    ck_assert(!json_has(report, "0.host_to_host_ms.#") && !json_has(report, "0.compute_ms.#"));
    ck_assert_double_ge(json_number_at(report, "0.peak_host_bytes"), 64 * 64 * 64 * 4);
}

START_TEST(filters_lists_the_whole_catalogue)
{
    const char *text = shell_output("voxpipe filters --json");
    size_t count = 0;
    while (vp_context_filter(NULL, count)) count++;
    ck_assert_double_eq(json_number_at(text, "0.#"), (double)count);
    assert_contains(
        text,
        "{\"name\": \"truncate\", \"kind\": \"number\", \"required\": false, \"default\": \"4\"");
    assert_contains(text,
                    "\"choices\": [\"nearest\", \"constant\", \"reflect\", \"mirror\", \"wrap\"]");
}

/* The bytes for each pixel that a filter reads and writes. */
static const struct {
    const char *filter;
    int bytes;
} traffic[] = {{"copy", 8}, {"add", 12}, {"threshold", 5}, {"cast", 6}, {"statistics", 4}};

static double bench_number(const char *text, int row, const char *key)
{
    char path[64];
    snprintf(path, sizeof path, "0.results.%d.%s", row, key);
    return json_number_at(text, path);
}

START_TEST(a_table_that_has_a_file_or_is_huge_is_not_printed)
{
    const char *text =
        shell_output("voxpipe run constant 4 value=7 ! measure ! measure path=t.csv");
    assert_json(text, "{'count': 1, 'objects': {'label': [7], 'count': [64]}}\n{'count': 1}");
    ck_assert(!json_has(text, "1.objects"));
    shell_check(&(expectation){"voxpipe run constant 100001,1 ! expr x+1 ! measure", 0,
                               "\"count\": 100001}", "give the step a path"});
}

/* Where the filter is among the results. */
static int bench_row(const char *text, const char *filter)
{
    char part[128];
    snprintf(part, sizeof part, "\"filter\": \"%s\"", filter);
    const char *found = strstr(text, part);
    ck_assert_msg(found, "%s is not timed", filter);
    int row = 0;
    for (const char *at = text; (at = strstr(at, "\"filter\"")) && at < found; at++) row++;
    return row;
}

START_TEST(bench_times_every_filter_beside_copy)
{
    const char *text = shell_output("voxpipe bench --json --devices cpu,cpu --size 20,10,5");
    assert_json(text, "{'size': [20, 10, 5], 'type': 'f32'}");
    ck_assert_int_eq(bench_row(text, "copy"), 0);
    int timed = 0;
    const vp_filter_class *filter;
    for (size_t i = 0; (filter = vp_context_filter(NULL, i)); i++) {
        if (filter->flags & (VP_FILTER_SOURCE | VP_FILTER_WRITER | VP_FILTER_OPENCL)) continue;
        int row = bench_row(text, filter->name);
        ck_assert_double_gt(bench_number(text, row, "ms"), 0);
        double rate = bench_number(text, row, "bytes") / bench_number(text, row, "ms") / 1e6;
        ck_assert_double_eq_tol(bench_number(text, row, "gb_per_second") / rate, 1, 1e-12);
        ck_assert_double_eq_tol(bench_number(text, row, "copy_share") *
                                    bench_number(text, 0, "gb_per_second") / rate,
                                1, 1e-12);
        timed++;
    }
    ck_assert_double_eq(json_number_at(text, "0.results.#"), timed);
    for (int i = 0; i < ROWS(traffic); i++)
        ck_assert_double_eq(bench_number(text, bench_row(text, traffic[i].filter), "bytes"),
                            1000.0 * traffic[i].bytes);
}

START_TEST(bench_times_the_named_filters_in_the_given_type)
{
    const char *text =
        shell_output("voxpipe bench --json --devices cpu --size 40,25 --type u16 median add");
    assert_json(text, "{'type': 'u16', 'results': [{'filter': 'copy', 'bytes': 4000}, "
                      "{'filter': 'add', 'bytes': 8000}, {'filter': 'median', 'bytes': 4000}]}");
    ck_assert_double_eq(json_number_at(text, "0.results.#"), 3);
}

/* Only a driver can put such text into the command's JSON, so the writer is called directly. */
static const struct {
    const char *text, *written;
} texts[] = {
    {"a\"b\\c", "a\\\"b\\\\c"},
    {"\n\t\x01", "\\n\\u0009\\u0001"},
    {"\xc2\xb5 \xe2\x82\xac \xf0\x9f\x94\xac", "\xc2\xb5 \xe2\x82\xac \xf0\x9f\x94\xac"},
    {"\xb5m", "\\ufffdm"},                                /* Latin-1 */
    {"\xe2\x82", "\\ufffd\\ufffd"},                       /* cut short */
    {"\xc3\"", "\\ufffd\\\""},                            /* must not swallow the quote */
    {"\xc0\x80", "\\ufffd\\ufffd"},                       /* overlong */
    {"\xed\xa0\x80", "\\ufffd\\ufffd\\ufffd"},            /* a surrogate */
    {"\xf4\x90\x80\x80", "\\ufffd\\ufffd\\ufffd\\ufffd"}, /* past U+10FFFF */
    {"\xff", "\\ufffd"},
};

START_TEST(text_is_escaped)
{
    char written[128] = "", expected[128];
    json out = {fmemopen(written, sizeof written, "w")};
    json_text(&out, NULL, texts[_i].text);
    fclose(out.stream);
    snprintf(expected, sizeof expected, "\"%s\"", texts[_i].written);
    ck_assert_str_eq(written, expected);
}

static const struct {
    double number;
    const char *written;
} numbers[] = {
    {0.1, "0.1"},
    {0.1F, "0.10000000149011612"},
    {-0.0, "-0.0"},
    {0x1p53, "9007199254740992"},
    {0x1.fffffffffffffp1023, "1.7976931348623157e+308"},
    {-INFINITY, "null"},
    {NAN, "null"},
};

START_TEST(number_reads_back_exactly)
{
    char written[64] = "";
    json out = {fmemopen(written, sizeof written, "w")};
    json_number(&out, NULL, numbers[_i].number);
    fclose(out.stream);
    ck_assert_str_eq(written, numbers[_i].written);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, document_has_the_values, 0, ROWS(documents));
    tcase_add_test(tests, report_has_times_of_repeats_only_if_asked);
    tcase_add_test(tests, filters_lists_the_whole_catalogue);
    tcase_add_test(tests, a_table_that_has_a_file_or_is_huge_is_not_printed);
    tcase_add_test(tests, bench_times_every_filter_beside_copy);
    tcase_add_test(tests, bench_times_the_named_filters_in_the_given_type);
    tcase_add_loop_test(tests, text_is_escaped, 0, ROWS(texts));
    tcase_add_loop_test(tests, number_reads_back_exactly, 0, ROWS(numbers));
}
