/* Installs into a temporary prefix, and builds against that from outside the source tree. */
#include "Testing/Command/shell.h"

#include <stdio.h>
#include <unistd.h>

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

/* The README's program as project/edges.c, and the input and result of its shell pipeline. */
static void take_the_readme(void)
{
    shell_output(
        "mkdir project && sed -n '/^```c$/,/^```$/{/^```/!p}' '%s/README.md' >project/edges.c && "
        "grep '^voxpipe run' '%s/README.md' >steps && sh -e steps && mv edges.tif right.tif",
        SOURCE_FOLDER, SOURCE_FOLDER);
}

static void write_project(const char *finding, const char *target)
{
    shell_output(
        "printf '%%s\\n' 'cmake_minimum_required(VERSION 3.20)' 'project(edges C)' %s "
        "'add_executable(edges edges.c)' 'target_link_libraries(edges PRIVATE voxpipe::%s)' "
        ">project/CMakeLists.txt",
        finding, target);
}

#define IS_RIGHT " && cmp edges.tif right.tif && rm edges.tif"
#define WITH_PKG_CONFIG                                                                            \
    "export PKG_CONFIG_PATH=\"$(dirname \"$(find \"$PWD/prefix\" -name voxpipe.pc)\")\"; "

START_TEST(the_readmes_program_builds_in_each_way)
{
    install();
    take_the_readme();
    for (int is_static = 0; is_static < 2; is_static++) {
        write_project("'find_package(voxpipe 1.0 REQUIRED)'", is_static ? "static" : "voxpipe");
        shell_output(CONFIGURE " && '%s' --build build && build/edges" IS_RIGHT, CMAKE);
        ck_assert_int_eq(shell_run("ldd build/edges | grep libvoxpipe").status, is_static);
    }
    shell_output("mv 'my prefix' prefix && " WITH_PKG_CONFIG
                 "cc project/edges.c $(pkg-config --cflags --libs voxpipe) && "
                 "LD_LIBRARY_PATH=\"$(pkg-config --variable=libdir voxpipe):$LD_LIBRARY_PATH\" "
                 "./a.out" IS_RIGHT);
    shell_output(
        "find prefix -name 'libvoxpipe.so*' -delete && " WITH_PKG_CONFIG
        "cc project/edges.c $(pkg-config --static --cflags --libs voxpipe) && ./a.out" IS_RIGHT);
    ck_assert_str_eq(shell_output(WITH_PKG_CONFIG "pkg-config --modversion voxpipe"), VERSION "\n");
}

/* This compiles the whole library again, and so serves for the least that a build can have. */
START_TEST(the_readmes_program_builds_with_fetch_content)
{
    take_the_readme();
    write_project("'include(FetchContent)' 'FetchContent_Declare(voxpipe GIT_REPOSITORY "
                  "\"file://" SOURCE_FOLDER
                  "\" GIT_TAG HEAD)' 'FetchContent_MakeAvailable(voxpipe)'",
                  "voxpipe");
    shell_output(CONFIGURE " -DVOXPIPE_OPENCL=OFF -DVOXPIPE_DICOM=OFF -DVOXPIPE_WERROR=ON && "
                           "'%s' --build build -j$(nproc) --target edges && build/edges" IS_RIGHT,
                 CMAKE);
    shell_check(&(expectation){"ldd build/edges | grep OpenCL", 1});
    shell_output("'%s' --install build --prefix \"$PWD/theirs\" && test ! -e theirs", CMAKE);
}

/* Linking shows that the functions have their C names. */
START_TEST(the_headers_serve_cpp)
{
    install();
    shell_output(
        "mv 'my prefix' prefix && " WITH_PKG_CONFIG
        "for name in voxpipe filter opencl ranks skeleton solve table test; do "
        "echo \"#include <voxpipe/$name.h>\"; done >a.cpp && "
        "{ echo 'using any = void (*)(); any all[] = {'; nm -D --defined-only '%s/libvoxpipe.so' | "
        "sed -n 's/.* T \\(vp_.*\\)/reinterpret_cast<any>(\\1),/p'; echo '}; int main() {}'; } "
        ">>a.cpp && "
        "c++ -std=c++11 -Wall -Wextra -pedantic -Werror a.cpp $(pkg-config --cflags --libs "
        "voxpipe)",
        LIBRARY_FOLDER);
}

START_TEST(the_packages_hold_everything_and_run_the_readmes_pipeline)
{
    take_the_readme();
    shell_output("'%s' --config '%s/CPackConfig.cmake' -B . && tar xf voxpipe-*.tar.gz", CPACK,
                 BUILD_FOLDER);
    shell_output("PATH=\"$(echo \"$PWD\"/voxpipe-*/bin)\" /bin/sh -e steps" IS_RIGHT);
    shell_output(
        "cd voxpipe-*/ && ls share/man/man1/voxpipe.1 share/bash-completion/completions/voxpipe "
        "share/zsh/site-functions/_voxpipe share/doc/voxpipe/Documentation/filters.md");
    if (shell_run("command -v dpkg-shlibdeps").status != 0) {
        puts("SKIPPED: the .deb, as dpkg-dev is not installed");
        return;
    }
    const char *needs = shell_output("dpkg-deb -f voxpipe_*.deb Depends");
    assert_contains(needs, "libtiff");
    assert_contains(needs, "libpng");
    ck_assert_msg(!strstr(needs, "mpi") && !strstr(needs, "gdcm"), "it depends on %s", needs);
    if (access(LIBRARY_FOLDER "/voxpipe-dicom", F_OK) == 0)
        assert_contains(shell_output("dpkg-deb -f voxpipe_*.deb Recommends"), "libgdcm");
    if (access(LIBRARY_FOLDER "/voxpipe-mpi.so", F_OK) == 0)
        assert_contains(shell_output("dpkg-deb -f voxpipe_*.deb Suggests"), "mpi");
    shell_output(
        "dpkg-deb -x voxpipe_*.deb root && PATH=\"$PWD/root/usr/bin\" /bin/sh -e steps" IS_RIGHT);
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
#ifdef VP_SANITIZED
    skip_suite("other projects cannot load a library that has a sanitizer");
#endif
    tcase_add_test(tests, the_examples_build_with_the_cmake_package);
    tcase_add_test(tests, the_manuals_first_filter_works_as_printed);
    tcase_add_test(tests, the_readmes_program_builds_in_each_way);
    if (testing_all()) tcase_add_test(tests, the_readmes_program_builds_with_fetch_content);
    tcase_add_test(tests, the_headers_serve_cpp);
    tcase_add_test(tests, the_packages_hold_everything_and_run_the_readmes_pipeline);
    tcase_add_test(tests, the_kernel_function_names_a_mistake);
}
