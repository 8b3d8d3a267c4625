/* `run --each`: its files, its blanks, its failures, and the outputs that it refuses. */
#include "Testing/Command/shell.h"

#include <stdio.h>

/* Three images of 4x4 pixels, whose values are 1, 2 and 10. */
#define FILES                                                                                      \
    "mkdir in out && voxpipe run constant 4,4 value=1 ! write in/s1.tif ! add 1 ! write "          \
    "in/s2.tif ! add 8 ! write in/s10.tif && "
#define EACH "voxpipe run --threads 3 --each "
/* The file and the sum of each line. */
#define SUMS " ! statistics | cut -d, -f1,7"
#define ALL_SUMS                                                                                   \
    "{\"file\": \"in/s1.tif\", \"sum\": 16\n{\"file\": \"in/s2.tif\", \"sum\": 32\n"               \
    "{\"file\": \"in/s10.tif\", \"sum\": 160\n"

static const expectation runs[] = {
    {FILES EACH "'in/*.tif' read {}" SUMS, 0, ALL_SUMS},
    {FILES "mkdir in/sub; touch in/.hidden; " EACH "in/ read {}" SUMS, 0, ALL_SUMS},
    {FILES "printf 'in/s10.tif\\r\\n\\nin/s1.tif' | " EACH "- read {}" SUMS, 0,
     "s10.tif\", \"sum\": 160\n{\"file\": \"in/s1.tif\", \"sum\": 16\n"},
    {FILES EACH "in --memory 1M read {}" SUMS, 0, ALL_SUMS},
    {FILES EACH "in read {} ! multiply 3 ! write out/{stem}.nii.gz && " EACH
                "out read {} ! write {folder}/{stem}.x.nrrd" SUMS " && ls out",
     0, "{\"file\": \"out/s10.nii.gz\", \"sum\": 480\ns1.nii.gz\ns1.x.nrrd\n"},
    {FILES "cp in/s2.tif out/s1.tif; " EACH
           "in/s1.tif read out/{name} name=a ! read {} ! add with=@a" SUMS,
     0, "\"sum\": 48\n"},
    /* A folder is a series, and the same file may be read for each. */
    {FILES "cp in/s1.tif in/s2.tif out; " EACH "'[io]*/' read {}" SUMS, 0,
     "{\"file\": \"in\", \"sum\": 208\n{\"file\": \"out\", \"sum\": 48\n", ""},
    {FILES EACH "in read in/s2.tif name=k keep=true ! read {} ! multiply with=@k" SUMS, 0,
     "\"sum\": 64\n{\"file\": \"in/s10.tif\", \"sum\": 320\n"},
    /* No name is taken for pipeline text, a glob or a blank. */
    {FILES "cp in/s2.tif 'out/a ! name=[b] {stem}*.tif'; echo 'read {} ! write in/{name}' >t; " EACH
           "out -f t && voxpipe run read 'in/a ! name=[b] {stem}*.tif' ! statistics",
     0, "\"sum\": 32,"},
    {FILES EACH "in read {} ! write out/{stem}_%02d.tif --explain && rmdir out", 0, "read: 4x4"},
    {FILES "for i in $(seq 1100); do echo in/s2.tif; echo in/s1.tif; done | " EACH "- read {}" SUMS
           " | paste - - | uniq -c",
     0, "1100 {\"file\": \"in/s2.tif\", \"sum\": 32\t{\"file\": \"in/s1.tif\", \"sum\": 16\n"},
    {FILES EACH "in read {} ! statistics ! median", 0, "", "voxpipe: in/s10.tif: warning: median"},
    {"mkdir h; voxpipe run constant 2 ! write h/a.mhd ! write h/b.nhdr ! write h/c.hdr; " EACH
     "h read {} ! statistics | cut -d\\\" -f4 | xargs",
     0, "h/a.mhd h/b.nhdr h/c.hdr\n"},
    {FILES "mkdir -p d/a d/b; cp in/s1.tif d/a; cp in/s1.tif d/b; " EACH
           "'d/*/s1.tif' read {} ! write out/{parent}.tif && ls out",
     0, "a.tif\nb.tif\n"},
    {EACH "a --each b read {} ! statistics", 2, NULL, "--each is given twice"},

    /* A bad file stops no other. */
    {FILES "echo bad >in/s0.tif; " EACH "in read {} ! write out/{name}; echo $? $(ls out)", 0,
     "1 s1.tif s10.tif s2.tif\n", "voxpipe: in/s0.tif: "},
    {FILES "printf 'gone\\nin/s2.tif\\n' | " EACH "- --threads 1 read {} ! statistics", 1,
     "\"sum\": 32,", "voxpipe: 1 of 2 files failed\n"},
    {FILES "cp in/s1.tif in/a%03d.tif; " EACH "in read {} ! write out/{name}; echo $? $(ls out)", 0,
     "1 s1.tif s10.tif s2.tif\n", "in/a%03d.tif: the %d in its name"},

    /* What all fail from is told once, but no file goes unnamed if any differs. */
    {FILES EACH "in read {} ! write out/{stem}.png 2>&1 | cut -c-41", 0,
     "voxpipe: in/s1.tif: write: cannot write \"\nvoxpipe: all 3 files failed in this way\n"},
    {FILES "printf 'a\\nb\\nin/s2.tif\\nc\\n' | " EACH "- read {} ! statistics 2>&1 | cut -c-11", 0,
     "voxpipe: a:\nvoxpipe: b:\n{\"file\": \"i\nvoxpipe: c:\nvoxpipe: 3 \n"},
    {"echo bad >c; printf 'a\\nb\\nc\\n' | " EACH "- read {} ! statistics 2>&1 | cut -c-11", 0,
     "voxpipe: a:\nvoxpipe: b:\nvoxpipe: c:\nvoxpipe: 3 \n"},

    {EACH "'*.tif' read {} ! statistics", 1, NULL, "no file matches \"*.tif\""},
    {EACH "- read {} ! statistics </dev/null", 1, NULL, "names no file"},
    {"printf 'a\\0b\\0' | " EACH "- read {} ! statistics", 2, NULL, "zero byte"},
    {FILES EACH "in read {} ! write none/{name}", 1, NULL,
     "cannot write into the folder \"none/\""},
    {FILES EACH "in/*.tif read {} ! statistics", 2, NULL, "put the pattern of --each in quotes"},
    {FILES EACH "in read in/s1.tif ! write out/{name}", 2, NULL, "begin with 'read {}'"},
    {FILES EACH "in read {} ! write out/{base}.tif", 2, NULL, "has {base}, but"},
    {FILES EACH "in read {} ! median", 2, NULL, "nothing to do"},
    {FILES EACH "in --repeat 2 read {} ! statistics", 2, NULL, "--repeat is for a single run"},
    {EACH "- -f -", 2, NULL, "cannot both"},
    {"voxpipe run read {} ! statistics", 2, NULL, "only with --each"},
};

START_TEST(a_batch_does_as_the_manual_says)
{
    shell_check(&runs[_i]);
}
END_TEST

static const struct {
    const char *before, *words, *message;
} clashes[] = {
    {"true", "in read {} ! write out/a.tif", "would both be \"out/a.tif\""},
    {"true", "in read {} ! measure path=out/a.csv", "would both be"},
    {"true", "in read {} ! write out/{name} ! write ./out/{stem}.tif", "two steps write"},
    {"cp in/s1.tif in/s1.ome.tiff", "in read {} ! write out/{stem}.nii", "would both be"},
    {"true", "in read {} ! write {}", "would replace the input \"in/s1.tif\""},
    {"ln -s in link", "in read {} ! write link/{name}", "would replace the input"},
    {"ln -s ../in/s2.tif out/s1.tif", "in read {} ! write out/{name}", "would replace the input"},
    {"true", "in read {} ! write in/{stem}0.tif", "\"in/s1.tif\" would replace the input \"in/s10"},
    {"cp in/s1.tif out", "in read out/s1.tif name=a ! read {} ! add @a ! write out/{name}",
     "would replace the input \"out/s1.tif\""},
    /* Data files and slices, which no step names. */
    {"voxpipe run constant 2 ! write out/a.nhdr", "'out/*.nhdr' read {} ! write out/{stem}.mhd",
     "would replace the input \"out/a.raw\""},
    {"echo other >out/a.raw; voxpipe run constant 2 ! write out/a.mhd",
     "'out/*.mhd' read {} ! write {}.raw", "would replace the input \"out/a.mhd.raw\""},
    {"true", "in read {} ! write out/{stem}%d.tif", "would both be"},
    {"true", "in read {} ! write out/{Stem:3}.tif", "has {Stem:3}, but --each fills in only"},
    {"true", "'i[n]' read {} ! write {}/s%d.tif", "would replace the input \"in/s"},
    {"echo 'read {} ! measure path={stem}.csv' >s2.csv", "in -f s2.csv", "the input \"s2.csv\""},
};

START_TEST(outputs_that_clash_are_refused_before_any_work)
{
    static const char state[] = "find . -type f | sort | xargs cksum";
    shell_output("%s%s", FILES, clashes[_i].before);
    char before[2048];
    snprintf(before, sizeof before, "%s", shell_output("%s", state));
    const ending run = shell_run(EACH "%s", clashes[_i].words);
    assert_contains(run.err, clashes[_i].message);
    ck_assert_int_eq(run.status, 2);
    const char *after = shell_output("%s", state);
    ck_assert_str_eq(after, before);
}
END_TEST

START_TEST(lanes_share_a_device)
{
    shell_check(&(expectation){FILES EACH "in --devices opencl read {} ! copy" SUMS, 0, ALL_SUMS});
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_batch_does_as_the_manual_says, 0, ROWS(runs));
    tcase_add_loop_test(tests, outputs_that_clash_are_refused_before_any_work, 0, ROWS(clashes));
    if (opencl_is_expected()) tcase_add_test(tests, lanes_share_a_device);
}
