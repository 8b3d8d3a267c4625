/* The command's exit status and messages, for right and wrong use. */
#include "Testing/Command/shell.h"

#define MEASURE " constant 4 value=2 ! statistics"
#define MEASURED "\"sum\": 128"
#define NO_PLATFORM "mkdir none; OCL_ICD_VENDORS=$PWD/none OCL_ICD_FILENAMES= "
#define TRUNCATED(file)                                                                            \
    "voxpipe run constant 99,99 value=99 ! noise 9 ! write whole" file                             \
    " type=u8; head -c 3000 whole" file " >cut" file "; "

static const expectation commands[] = {
    {"voxpipe --version", 0, "voxpipe " VERSION "\n"},
    {"voxpipe --help", 0, "Usage: voxpipe COMMAND"},
    {"voxpipe -h", 0, "\n  bench "},
    {"voxpipe help", 0, "\n  devices "},
    {"voxpipe", 2, NULL, "Usage: voxpipe COMMAND"},
    {"voxpipe rnu", 2, NULL, "voxpipe: there is no command 'rnu'; did you mean 'run'?\n"},
    {"voxpipe device", 2, NULL, "did you mean 'devices'?"},
    {"voxpipe --verison", 2, NULL, "did you mean '--version'?"},
    {"voxpipe read a.tif", 2, NULL, "'read' is a filter; put 'run' before"},
    {"voxpipe --threads 2 run", 2, NULL, "must come before --threads"},
    {"voxpipe run --help", 0, "\n  --device-memory SIZE "},
    {"voxpipe help bench", 0, "\n  --size X,Y,Z "},
    {"voxpipe help gaussian", 0, "Usage: ... ! gaussian sigma=SIGMA\n"},
    {"voxpipe help gaussian", 0, "(default: 4)\n"},
    {"voxpipe help gaussian", 0, "one of nearest|constant|reflect|mirror|wrap"},
    {"voxpipe help compare", 0, "compare with=@NAME\n"},
    {"voxpipe help cast", 0, "The result is an image of the type that `type` names."},
    {"voxpipe help copy", 0, "The result is an image of the input's type."},
    {"voxpipe help read", 0, "In ITK: ImageFileReader."},
    {"voxpipe help gausian", 2, NULL, "did you mean 'gaussian'?"},
    {"voxpipe help benhc", 2, NULL, "did you mean 'bench'?"},
    {"voxpipe run read a1.tif a2.tif ! statistics", 2, NULL, "or a pattern in quotes"},
    {"voxpipe help mean median", 2, NULL, "'median' is one word too many"},
    {"voxpipe filters", 0, "\ngradient_magnitude "},
    {"voxpipe filters --json=yes", 2, NULL, "--json takes no value"},
    {"voxpipe info", 2, NULL, "info needs a FILE"},
    {"voxpipe info a.tif b.tif", 2, NULL, "put a glob in quotes"},
    {"voxpipe info a.tif sries=2", 2, NULL, "series"},
    {"printf abcdef >a; voxpipe info a size=3,2 raw_type=i8", 0, "3,2,1"},
    {"printf "
     "'NRRD0004\\ntype:char\\ndimension:1\\nsizes:1\\nencoding:raw\\nk:=\\033[1m\\\\n\"\\n\\nx' >a;"
     "voxpipe info a; voxpipe info --json a | grep -o '\"k\": .*'",
     0, "  k: \\x1b[1m\\n\"\n  encoding: raw\n\"k\": \"\\u001b[1m\\n\\\"\", "},
    {"voxpipe info absent.tif", 1, NULL, "\"absent.tif\": No such file"},
    {"voxpipe run constant 5,4,3 spacing=0.5um ! write ./-a.tif; voxpipe info -- -a.tif", 0,
     "size        5,4,3\ncomponents  1\ntype        f32\nspacing     0.5,0.5,0.5\norigin      "
     "0,0,0\n"
     "direction   1,0,0,0,1,0,0,0,1\nunit        um\n"},
    {"voxpipe bench --devices cpu --size 8", 0, "\ngaussian sigma=2px "},
    {"voxpipe bench --size 0", 2, NULL, "--size: "},
    {"voxpipe bench --type u7", 2, NULL, "--type: "},
    {"voxpipe bench gausian", 2, NULL, "did you mean 'gaussian'?"},
    {"voxpipe bench add read", 2, NULL, "bench does not time 'read'"},
    {"voxpipe bench --devices cpu --size 1 register", 0, "\nregister ",
     "not timed on cpu: register"},
    {"voxpipe bench --devices cuda", 2, NULL, "'cuda' is not a device"},

    {"voxpipe help ConstantPad", 2, NULL, "ITK's filter of that name is 'pad'"},
    {"voxpipe run constant 4 ! MedianImageFilter", 2, NULL, "is 'median' here"},

    /* Likely mistakes. */
    {"voxpipe run constant 9 spacing=1,1,4 ! gaussian_laplace 1 ! statistics", 0, "count",
     "0.25 pixel along z"},
    {"voxpipe run constant 9 ! gaussian_laplace 0.8 ! statistics 2>&1 | grep -c warning", 1, "0\n"},
    {"voxpipe run constant 9,9 ! gaussian 1 order=0,0,1 ! statistics", 0, "count",
     "along z, which has one"},
    {"voxpipe run constant 4 ! pad 2 border_value=-9 ! statistics", 0, "count",
     "without border=constant"},
    {"voxpipe run constant 4 ! collapse t ! statistics", 0, "count", "one pixel along t"},
    {"voxpipe run constant 4 spacing=1um ! resample 1mm ! statistics", 0, "count",
     "is the unit right?"},
    {"voxpipe run constant 4 type=u8 ! resample 1 size=6 interpolation=nearest outside=-5 type=f32 "
     "! statistics",
     0, "\"min\": -5"},

    /* Options. */
    {"voxpipe run --threads 1 --memory=1G --device-memory 1G --devices=cpu" MEASURE, 0, MEASURED},
    {"voxpipe run" MEASURE " --threads 1", 0, MEASURED},
    {"voxpipe run constant 2 ! add value=-1 ! threshold -1 ! statistics", 0, "\"sum\": 8"},
    {"voxpipe run --repeat 2" MEASURE, 0, MEASURED, "best of 2: "},
    {"voxpipe run --thread=2" MEASURE, 2, NULL,
     "run has no option --thread; did you mean --threads?"},
    {"voxpipe run -threads 2" MEASURE, 2, NULL, "did you mean --threads?"},
    {"voxpipe run --device cpu" MEASURE, 2, NULL, "did you mean --devices?"},
    {"voxpipe run --colour" MEASURE, 2, NULL, "see 'voxpipe help run'"},
    {"voxpipe run constant 4 ! gaussian --sigma 2", 2, NULL, "of gaussian, write sigma=2\n"},
    {"voxpipe run constant 4 ! bilateral --range-sigma=3", 2, NULL, "write range_sigma=3\n"},
    {"voxpipe run constant --value ! statistics", 2, NULL, "write value=VALUE\n"},
    {"voxpipe info a.raw --size 3,2", 2, NULL, "of read, write size=3,2\n"},
    {"voxpipe run constant 4 ! --sigma 2", 2, NULL, "see 'voxpipe help run'"},
    {"voxpipe run" MEASURE " --device cpu", 2, NULL, "did you mean --devices?"},
    {"voxpipe run" MEASURE " --report", 2, NULL, "--report needs a value"},
    {"voxpipe run --report --repeat 2" MEASURE, 2, NULL, "--report needs a value"},
    {"voxpipe run --report read a.tif ! statistics", 2, NULL,
     "--report needs a value, and took the step 'read' for it"},
    {"voxpipe run --threads" MEASURE, 2, NULL, "took the step 'constant'"},
    {"voxpipe run -f phantom ! statistics", 2, NULL, "took the step 'phantom'"},
    {"voxpipe run constant 4 ! --report statistics", 2, NULL, "took the step 'statistics'"},
    {"voxpipe run --report read" MEASURE " && cat read", 0, "total_ms"},
    {"voxpipe run" MEASURE " --report mean && cat mean", 0, "total_ms"},
    {"echo '" MEASURE "' >phantom; voxpipe run -f phantom", 0, MEASURED},
    {"voxpipe run --threads 0" MEASURE, 2, NULL,
     "--threads: threads must be a whole number from 1"},
    {"voxpipe run --threads 1025" MEASURE, 2, NULL, "from 1 to 1024"},
    {"voxpipe run --memory lots" MEASURE, 2, NULL, "--memory: 'lots' is not a memory size"},
    {"voxpipe run --device-memory -1" MEASURE, 2, NULL, "--device-memory: "},
    {"voxpipe run --devices cuda" MEASURE, 2, NULL, "'cuda' is not a device"},
    {"voxpipe run --repeat -1" MEASURE, 2, NULL, "--repeat must be a whole number"},
    {"voxpipe run --repeat 2x" MEASURE, 2, NULL, "not '2x'"},
    {"voxpipe run --memory 1 constant 64 ! statistics", 1, NULL, "memory"},
    {"VOXPIPE_DEVICES=cuda voxpipe run" MEASURE, 1, NULL, "VOXPIPE_DEVICES"},
    {"VOXPIPE_DEVICES=cuda voxpipe run --devices cpu" MEASURE, 0, MEASURED},

    /* Steps. */
    {"voxpipe run", 2, NULL, "no steps"},
    {"echo voxpipe run phantom 8 | voxpipe run -f -", 2, NULL, "give only the steps"},
    {"voxpipe run phantom 8 ! write a.tif ! read ./a.tif ! statistics", 1, NULL,
     "as it was before the run"},
    {"voxpipe run phantom 32,32 name=f ! register fixed=@f save=t.tfm ! resample transform=t.tfm ! "
     "statistics",
     1, NULL, "resample sees \"t.tfm\" as it was"},
    {"voxpipe run phantom 8 ! median", 2, NULL, "nothing to do"},
    {"voxpipe run phantom 8 ! gausian 2 ! statistics", 2, NULL, "did you mean 'gaussian'?"},
    {"voxpipe run phantom 8 ! gaussian sigam=2 ! statistics", 2, NULL, "did you mean 'sigma'?"},
    {"voxpipe run phantom 8 ! gaussian 2 order=7 ! statistics", 2, NULL, "from 0 to 3"},
    {"voxpipe run phantom 8 ! ! statistics", 2, NULL, "a step is empty"},
    {"voxpipe run phantom 8 name=a ! phantom 9 ! compare with=@a", 1, NULL, "different grids"},
    {"voxpipe run" MEASURE " ! median", 0, MEASURED, "voxpipe: warning: median: "},
    {"voxpipe run" MEASURE " ! median ! median 2>&1 | grep -c 'warning: median'", 0, "1\n"},

    {"voxpipe run constant 4,1 ! expr x ! histogram 2 percentiles=50", 0,
     "\"nan_count\": 0, \"bins\": {\"lower\": [0, 1.5], \"upper\": [1.5, 3], \"count\": [2, 2]}, "
     "\"percentiles\": {\"percent\": [50], \"value\": [1.5]}}\n"},

    /* The plan and the timeline. */
    {"voxpipe run --explain --devices cpu,cpu phantom 64 ! mean ! threshold 1 ! write a.tif && ! "
     "ls a.tif 2>/dev/null",
     0, "threshold: 64x64x64 u8, split among cpu,cpu, fused with mean (line 2 above)\n"},
    {"voxpipe run --explain --memory 1M constant 100 ! write a.tif", 0, "tiles of 100x100x"},
    {"voxpipe run --trace t --devices cpu,cpu phantom 8 ! mean ! write a.tif && grep -o '\"mean\", "
     "\"ph\": \"X\", \"pid\": 1, \"tid\": .' t | sort -u | wc -l",
     0, "2\n"},
    {"voxpipe run --trace a.tif phantom 8 ! write a.tif", 2, NULL, "--trace a.tif would destroy"},
    {"voxpipe run --trace a --report a" MEASURE, 2, NULL, "name one file"},

    /* Pipeline files. */
    {"printf '# A cube.\\nconstant 4 \\\\\\n value=2 # each\\n! statistics\\n' >p; voxpipe run -f "
     "p",
     0, MEASURED},
    {"printf '\\357\\273\\277constant 4 value=2\\r\\n! statistics\\r\\n' >p; voxpipe run -f p", 0,
     MEASURED},
    {"echo 'constant 4 ! write \"a b.tif\"' | voxpipe run -f - && ls", 0, "a b.tif\n"},
    {"echo 'constant 4 ! statistic' >p; voxpipe run -f p", 2, NULL,
     "voxpipe: p: there is no filter"},
    {"printf '\\377\\376c\\000o\\000' >p; voxpipe run -f p", 2, NULL, "UTF-16"},
    {"printf 'constant 4 name=a\\n! clamp 1\\n! @a ! clamp 0\\n! statistics' >p; "
     "voxpipe run -f p",
     0, "count", "voxpipe: warning: line 2: clamp: "},
    {"printf 'constant 4 ! clamp 0\\n\\n! clamp 2 upper=1 name=a\\n! @a ! statistics' >p; "
     "voxpipe run --explain -f p",
     1, NULL, "voxpipe: line 3: clamp @a: "},
    {"yes '#' | voxpipe run -f -", 2, NULL, "4 MiB at most"},
    {"touch a.vp; voxpipe run a.vp", 2, NULL, "give '-f a.vp'"},
    {"touch a.tif; voxpipe run a.tif ! statistics", 2, NULL, "'read a.tif' for an image"},
    {"touch phantom; voxpipe run phantom 8 ! gausian", 2, NULL, "did you mean 'gaussian'?"},
    {"voxpipe run a.vp", 2, NULL, "there is no filter"},
    {"voxpipe run -f absent", 1, NULL, "\"absent\": No such file"},
    {"voxpipe run -f .", 1, NULL, "Is a directory"},
    {"echo '" MEASURE "' >p; voxpipe run -f absent -f p", 2, NULL, "-f is given twice"},
    {"voxpipe run -f p" MEASURE, 2, NULL, "either steps or -f"},

    /* Files that cannot be read or written. */
    {TRUNCATED(".tif") "voxpipe run read cut.tif ! statistics", 1, NULL,
     "\"cut.tif\": the file is truncated"},
    {TRUNCATED(".png") "voxpipe run read cut.png ! statistics", 1, NULL,
     "\"cut.png\": the file is truncated"},
    {"voxpipe run constant 4 ! label ! write o.csv", 1, NULL, "use measure path=\"o.csv\""},
    {"voxpipe run constant 4 ! write o.tfm", 1, NULL, "use register save=\"o.tfm\""},
    {"voxpipe run constant 4 ! write absent/a.tif", 1, NULL, "absent/a.tif"},
    {"echo old >a.tif; (ulimit -f 8; voxpipe run constant 64 ! write a.tif); echo $?; ls -A; cat "
     "a.tif",
     0, "1\na.tif\nold\n", "File too large"},
    {"voxpipe run" MEASURE " >/dev/full", 1, NULL, "cannot write to standard output: No space"},
    {"voxpipe filters --json >/dev/full", 1, NULL, "cannot write to standard output"},
    {"voxpipe run --report /dev/full" MEASURE, 1, MEASURED, "the report \"/dev/full\": No space"},
    {"voxpipe run --report absent/r constant 4 ! write a.tif; echo $? $(ls)", 0, "1\n",
     "the report \"absent/r\""},
    {"voxpipe run --report ." MEASURE, 1, NULL, "Is a directory"},
    {"voxpipe run --report r read absent.tif ! statistics; echo $? $(ls)", 0, "1\n", "absent.tif"},
    {"echo '{\"filters\": []}' >r; voxpipe run --report r read absent.tif ! statistics; cat r", 0,
     "{\"filters\": []}\n", "absent.tif"},

    /* Files that may be named twice, or only seem to be. */
    {"voxpipe run constant 4 ! write a.tif; voxpipe run read a.tif ! add value=2 ! write a.tif; "
     "voxpipe run read a.tif ! read a.tif ! statistics",
     0, MEASURED, ""},
    {"mkdir d e; voxpipe run --report d/a.tif constant 4 ! write a.tif ! write e/a.tif ! write "
     "b.tif",
     0},
    {"echo '" MEASURE "' >p; voxpipe run -f - --report - <p", 0, "total_ms"},

/* A machine without OpenCL. */
#ifndef VP_WITHOUT_OPENCL
    {NO_PLATFORM "voxpipe devices", 0, "No OpenCL platform is installed."},
    {NO_PLATFORM "voxpipe run --devices opencl" MEASURE, 1, NULL, "pocl-opencl-icd"},
#endif
    {NO_PLATFORM "voxpipe run" MEASURE, 0, MEASURED},
    {NO_PLATFORM "voxpipe bench --size 8", 0, "\nmedian "},
    {NO_PLATFORM "voxpipe run" MEASURE " device=gpu", 1, NULL, "'gpu' was asked for"},
    {NO_PLATFORM "voxpipe bench --devices cpu,gpu --size 8", 1, NULL, "there is no device 'gpu'"},
};

START_TEST(command_ends_as_expected)
{
    shell_check(&commands[_i]);
}

static const struct {
    const char *arguments, *message;
} clashes[] = {
    {"--report a.tif read a.tif ! statistics", "destroy the image of 'read a.tif'"},
    {"--report hard read a.tif ! write new.tif", "destroy the image of 'read a.tif'"},
    {"--report soft read d/../a.tif ! statistics", "destroy the image"},
    {"--report - read a.tif ! statistics >>a.tif", "destroy the image"},
    {"--report a.tif constant 4 ! write a.tif", "destroy the image of 'write a.tif'"},
    {"--report new.tif constant 4 ! write new.tif", "destroy the image of 'write new.tif'"},
    {"--report $PWD/d/../new.tif constant 4 ! write new.tif", "destroy the image"},
    {"--report d/ahead.tif constant 4 ! write new.tif", "destroy the image"},
    {"--report a.tif -f p.tif", "destroy the image of 'read a.tif'"},
    {"--report ./p.tif -f p.tif", "--report ./p.tif would destroy the pipeline's text"},
    {"--report p.tif -f - <p.tif", "--report p.tif would destroy the pipeline's text"},
    {"--report m.raw read m.mhd ! statistics", "--report m.raw would destroy a file that is no"},
    {"--report s/1.tif read s ! statistics", "--report s/1.tif would destroy"},
    {"--trace s/1.tif read 's/*.tif' ! statistics", "--trace s/1.tif would destroy"},
    {"-f p.tif", "writing \"p.tif\" would destroy the pipeline's text"},
    {"constant 4 ! write a.tif ! median ! write ./a.tif", "two steps write one file"},
    {"constant 4,4 ! write a.png type=u8 ! preview a.png", "two steps write one file"},
    {"constant 4 ! measure path=t.csv ! measure path=d/../t.csv", "two steps write one file"},
    {"--report t.csv constant 4 ! measure path=t.csv", "destroy the table of 'measure t.csv'"},
    {"phantom 9,9 name=a ! register fixed=@a save=t.tfm ! register fixed=@a save=d/../t.tfm",
     "two steps write one file"},
    {"--report t.tfm phantom 9,9 name=a ! register fixed=@a save=t.tfm",
     "destroy the transform of 'register t.tfm'"},
    {"constant 4 ! write new.tif ! write b.tif ! write d/ahead.tif", "two steps write one file"},
};

START_TEST(clashing_files_are_refused_and_left_alone)
{
    const char *const contents = "{ ls -AR . && cksum a.tif p.tif m.raw s/*; }";
    shell_output("mkdir work; cd work; voxpipe run constant 4 ! write a.tif && mkdir d && "
                 "mkdir s && voxpipe run constant 4,4,2 ! write m.mhd ! write s/%%d.tif && "
                 "ln a.tif hard && ln -s a.tif soft && ln -s ../new.tif d/ahead.tif && "
                 "echo 'read a.tif ! write p.tif' >p.tif && %s >../before",
                 contents);
    ending end = shell_run("cd work; voxpipe run %s", clashes[_i].arguments);
    ck_assert_int_eq(end.status, 2);
    ck_assert_str_eq(end.out, "");
    assert_contains(end.err, clashes[_i].message);
    shell_output("cd work; %s | cmp - ../before", contents);
}

START_TEST(reports_replace_only_their_like)
{
    shell_output(": >r; for i in 1 2; do voxpipe run --report r --trace t constant 4 ! statistics "
                 "|| exit; done");
    ending end = shell_run("voxpipe run --report m.raw constant 4,4 ! write m.mhd type=u8");
    ck_assert_int_eq(end.status, 1);
    shell_output("test $(wc -c <m.raw) = 16");
}

static const struct {
    const char *arguments;
    bool starts;
} starts[] = {
    {"--help", false},
    {"help median", false},
    {"filters --json", false},
    {"info a.tif", false},
    {"run read a.tif ! blur ! write b.tif --report r --repeat 1", false},
    {"bench --devices cpu --size 8", false},
    {"bench --size 8", true},
    {"devices", true},
};

START_TEST(opencl_starts_only_when_needed)
{
    shell_output("voxpipe run phantom 512,512 ! write a.tif; mkdir icd; echo '%s' >icd/probe.icd",
                 PROBE_DRIVER);
    shell_output("OCL_ICD_VENDORS=$PWD/icd/ voxpipe %s", starts[_i].arguments);
    ck_assert_int_eq(shell_run("test -e driver_loaded").status == 0, starts[_i].starts);
}

static const int widths[] = {64, 80, 100};

START_TEST(help_fits_the_width_and_loses_no_word)
{
    const char *const topics =
        "for f in $(COLUMNS=200 voxpipe filters | grep -o '^[a-z_0-9]*'); do voxpipe help $f; done";
    const char *text = shell_output("export COLUMNS=%d; %s | tee narrow", widths[_i], topics);
    int longest = 0;
    while (*text) {
        int length = (int)strcspn(text, "\n");
        if (length > longest) longest = length;
        text += length + (text[length] == '\n');
    }
    ck_assert_int_le(longest, widths[_i]);
    ck_assert_int_gt(longest, widths[_i] - 5);
    shell_output(
        "export COLUMNS=110; %s | tr -s ' \\n' ' ' >wide; tr -s ' \\n' ' ' <narrow | cmp - wide",
        topics);
}

START_TEST(reference_page_is_current)
{
    ending end =
        shell_run("filter_reference | diff '%s/Documentation/filters.md' -", SOURCE_FOLDER);
    ck_assert_msg(end.status == 0,
                  "build the target filters_page to bring Documentation/filters.md up to "
                  "date:\n%.1500s%.500s",
                  end.out, end.err);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, command_ends_as_expected, 0, ROWS(commands));
    tcase_add_loop_test(tests, clashing_files_are_refused_and_left_alone, 0, ROWS(clashes));
    tcase_add_test(tests, reports_replace_only_their_like);
    if (opencl_is_expected())
        tcase_add_loop_test(tests, opencl_starts_only_when_needed, 0, ROWS(starts));
    tcase_add_loop_test(tests, help_fits_the_width_and_loses_no_word, 0, ROWS(widths));
    tcase_add_test(tests, reference_page_is_current);
}
