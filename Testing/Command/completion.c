/* The man page, and completion as bash performs it. */
#include "Testing/Command/shell.h"

#include <stdio.h>

/* `word` is what bash takes for the last one. */
static const struct {
    const char *line, *word, *offered;
} lines[] = {
    {"r", "r", "run"},
    {"--v", "--v", "--version"},
    {"run --th", "--th", "--threads"},
    {"run --devices g", "g", "gpu"},
    {"run --report ", "", ""},
    {"run re", "re", "read"},
    {"run --threads 2 read ", "", ""},
    {"run read a.tif conf", "conf", "confine="},
    {"run read a.tif confine=t", "t", "true"},
    {"run read a.tif ! gaussian_l", "gaussian_l", "gaussian_laplace"},
    {"run read a.tif ! median border=m", "m", "mirror"},
    {"run read a.tif name=raw ! median ! subtract with=", "", "@raw"},
    {"run read a.tif name=raw ! median ! @", "@", "@raw"},
    {"run read a.tif ! nonsense s", "s", ""},
    {"help waters", "waters", "watershed"},
    {"info ", "", ""},
};

START_TEST(bash_offers_the_next_word)
{
    const char *offered = shell_output(
        "bash -c '. \"%s/Tools/Completion/voxpipe.bash\"; COMP_LINE=\"voxpipe %s\"; "
        "COMP_POINT=${#COMP_LINE}; _voxpipe voxpipe \"%s\"; echo -n \"${COMPREPLY[@]}\"'",
        SOURCE_FOLDER, lines[_i].line, lines[_i].word);
    ck_assert_str_eq(offered, lines[_i].offered);
}

START_TEST(the_man_page_has_every_filter_and_the_options)
{
    const char *page = shell_output("voxpipe help --man");
    assert_contains(page, "\\-\\-device\\-memory\\fR \\fI\\&SIZE");
    const vp_filter_class *filter;
    for (size_t i = 0; (filter = vp_context_filter(NULL, i)); i++) {
        char item[128];
        snprintf(item, sizeof item, ".TP\n\\fB\\&%s", filter->name);
        assert_contains(page, item);
    }
    if (shell_run("command -v groff").status == 0)
        shell_check(&(expectation){"voxpipe help --man | groff -man -ww -z"});
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, bash_offers_the_next_word, 0, ROWS(lines));
    tcase_add_test(tests, the_man_page_has_every_filter_and_the_options);
}
