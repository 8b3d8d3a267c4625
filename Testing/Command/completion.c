/* The man page, and completion as bash and zsh perform it. */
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
    {"run --devices=c", "c", "cpu"},
    {"run --report ", "", ""},
    {"run read my\\ c", "my\\ c", ""},
    {"run read 'my c", "my c", ""},
    {"run read \"a ! b.tif\" conf", "conf", "confine="},
    {"run \\\n  read a.tif \\\n  \\! gaussian_l", "gaussian_l", "gaussian_laplace"},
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
    save_text("line", lines[_i].line);
    save_text("word", lines[_i].word);
    const char *offered = shell_output(
        "bash -c '. \"%s/Tools/Completion/voxpipe.bash\"; COMP_LINE=\"voxpipe $(<line)\"; "
        "COMP_POINT=${#COMP_LINE}; _voxpipe voxpipe \"$(<word)\"; echo -n \"${COMPREPLY[@]}\"'",
        SOURCE_FOLDER);
    ck_assert_str_eq(offered, lines[_i].offered);
}

/* What the line holds after a tab. */
static const struct {
    const char *typed, *completed;
} zsh_lines[] = {
    {"r", "run "},
    {"run --th", "run --threads "},
    {"run read a.tif conf", "run read a.tif confine="},
    {"run read a.tif ! median border=m", "run read a.tif ! median border=mirror "},
    {"run read a.tif \\! gaussian_l", "run read a.tif \\! gaussian_laplace "},
    {"run read a.tif name=raw ! subtract with=", "run read a.tif name=raw ! subtract with=@raw "},
    {"run read sc", "run read scan.tif "},
    {"run read path=sc", "run read path=scan.tif "},
    {"help nonsense", "help nonsense"},
};

/* Zsh completes only on a terminal, so one zsh types into another. Ctrl-T saves the line. */
START_TEST(zsh_completes_the_line)
{
    if (shell_run("command -v zsh").status != 0) {
        puts("SKIPPED: completion in zsh, which is not installed");
        return;
    }
    save_text("scan.tif", "");
    save_text(".zshrc", "fpath=($PWD $fpath); autoload compinit; compinit -u -D\n"
                        "save() { print -r -- $BUFFER >>lines; BUFFER= }; zle -N save\n"
                        "bindkey -e; bindkey '^T' save; PS1=ready\n");
    save_text("type", "zmodload zsh/zpty; export ZDOTDIR=$PWD TERM=vt100; zpty user zsh -d -i\n"
                      "zpty -r user shown '*ready*'\n"
                      "while read -r line; do zpty -wn user \"voxpipe $line\"$'\\t\\C-T'; done\n"
                      "zpty -w user exit; zpty -r user\n");
    for (int i = 0; i < ROWS(zsh_lines); i++)
        shell_output("printf '%%s\\n' '%s' >>typed && printf '%%s\\n' 'voxpipe %s' >>expected",
                     zsh_lines[i].typed, zsh_lines[i].completed);
    shell_output(
        "cp '%s/Tools/Completion/voxpipe.zsh' _voxpipe && timeout 600 zsh -f type <typed && "
        "diff expected lines >&2",
        SOURCE_FOLDER);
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
    tcase_add_test(tests, zsh_completes_the_line);
    tcase_add_test(tests, the_man_page_has_every_filter_and_the_options);
}
