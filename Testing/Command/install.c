/* Installs into a temporary prefix, and builds against that from outside the source tree. */
#include "Testing/Command/shell.h"

/* Moving it shows that nothing in it depends on where it was installed. */
static void install(void)
{
    shell_output("'%s' --install '%s' --prefix \"$PWD/first\" && mv first 'my prefix'", CMAKE,
                 BUILD_FOLDER);
}

#define CONFIGURE "'" CMAKE "' -S project -B build -DCMAKE_PREFIX_PATH=\"$PWD/my prefix\""
#define COMMAND "'my prefix/bin/voxpipe'"

START_TEST(the_examples_build_with_the_cmake_package)
{
    install();
    shell_output("cp -r '%s/Examples' project && " CONFIGURE
                 " && '%s' --build build --target example_laplacian example_plugin",
                 SOURCE_FOLDER, CMAKE);
    shell_check(&(expectation){"ldd " COMMAND " build/example_laplacian | grep -c '=>.*my prefix/'",
                               0, "2\n"});
    /* The pixels are 10 and 40, so their second differences are 30 and -30. */
    shell_output("printf 'NRRD0004\\ntype: float\\ndimension: 2\\nsizes: 2 1\\nencoding: "
                 "ascii\\n\\n10 40\\n' > in.nrrd && build/example_laplacian in.nrrd out.nrrd");
    const char *text = shell_output(COMMAND " run --plugin build/libexample_plugin.so read out.nrrd"
                                            " ! solarise 20 ! statistics");
    assert_contains(text, "\"min\": -30, \"max\": 10,");
}

/* A block of the page whose first line is a comment with a file's name is that file. */
START_TEST(the_manuals_first_filter_works_as_printed)
{
    install();
    const char *text =
        shell_output("awk '/^```/ { file = /^```sh/ ? \"steps\" : \"\"; first = /^```c/; next } "
                     "first && /^(\\/\\*|#) / { file = $2 } { first = 0 } file { print > file }' "
                     "'%s/Documentation/authoring.md' && export PATH=\"$PWD/my "
                     "prefix/bin:$(dirname '%s'):$PATH\" "
                     "CMAKE_PREFIX_PATH=\"$PWD/my prefix\" && sh -e steps",
                     SOURCE_FOLDER, CMAKE);
    assert_contains(text, "\"min\": 0.75, \"max\": 0.75,");
}

START_TEST(a_program_builds_with_pkg_config)
{
    install();
    shell_output("mv 'my prefix' prefix && cp '%s/Examples/frames.c' .", SOURCE_FOLDER);
    const char *text = shell_output(
        "export PKG_CONFIG_PATH=\"$(dirname \"$(find \"$PWD/prefix\" -name voxpipe.pc)\")\"; "
        "pkg-config --modversion voxpipe && cc frames.c $(pkg-config --cflags --libs voxpipe) && "
        "LD_LIBRARY_PATH=\"$(pkg-config --variable=libdir voxpipe)\" ./a.out");
    assert_contains(text, VERSION "\nframe 0: 437 pixels around 40, 30\n");
}

static const struct {
    const char *arguments, *message;
} mistakes[] = {
    {"p", "give a target, and then its kernel files"},
    {"p absent.kernel.h", "there is no file"},
    {"p p.c", "starts with VP_PIXEL_KERNEL("},
    {"p a.kernel.h a.kernel.h", "has a kernel file named a already"},
    {"p a.kernel.h TYPES u8", "TYPES takes f32, f64, i64 and u64, not u8"},
    {"p a.kernel.h KEYS TYPES f32", "give either TYPES or KEYS"},
};

START_TEST(the_kernel_function_names_a_mistake)
{
    install();
    shell_output("mkdir project && cd project && touch p.c && "
                 "echo 'VP_PIXEL_KERNEL(a, at) { return 1; }' > a.kernel.h");
    for (int i = 0; i < ROWS(mistakes); i++) {
        const char *text =
            shell_output("printf '%%s\\n' 'cmake_minimum_required(VERSION 3.20)' 'project(p C)' "
                         "'find_package(voxpipe REQUIRED)' 'add_library(p p.c)' "
                         "'voxpipe_add_kernels(%s)' > project/CMakeLists.txt && ! " CONFIGURE
                         " 2> log && tr -s '\\n ' ' ' < log",
                         mistakes[i].arguments);
        assert_contains(text, mistakes[i].message);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_examples_build_with_the_cmake_package);
    tcase_add_test(tests, the_manuals_first_filter_works_as_printed);
    tcase_add_test(tests, a_program_builds_with_pkg_config);
    tcase_add_test(tests, the_kernel_function_names_a_mistake);
}
