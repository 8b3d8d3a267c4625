"""What the blocks of each page need in order to run, or why they are not run here."""

from reader import Note


def phantoms(*names: str) -> str:
    writers = "".join(f" ! write '{name}'" for name in names)
    return f"voxpipe run phantom 24 spacing=1.5mm ! multiply 200 ! noise 5 {writers}"


def scanner(geometry: str = "") -> str:
    """The three folders of a scan, in counts."""
    return f"""mkdir darks flats projections
        voxpipe run phantom_projections 120 detector=96,24 {geometry} \\
          ! expr '100 + 1000 * exp(-a / 20)' ! write projections/%04d.tif \\
          ! crop size=96,24,2 ! expr 100 ! write darks/%04d.tif \\
          ! expr 1100 ! write flats/%04d.tif"""


def same_picture(made: str, shown: str) -> str:
    """A PNG's bytes depend on the compressor, so this compares the pixels."""
    return f"""voxpipe run read {made} name=made ! read "$MANUAL/{shown}" ! compare with=@made |
        grep '"differing": 0,'"""


BUILDS = "a whole build"
RAMP = 'vp_parse(p, "constant 8,4 device=cpu ! expr x device=cpu")'  # 0 to 7, in each of four rows

NOTES: dict[str, list[Note]] = {
    "README.md": [
        Note("Tools/demo", excuse=f"{BUILDS}, and this very test"),
        Note("voxpipe run", test="the_readmes_program_builds_in_each_way"),
        Note("cc edges.c", inputs=phantoms("head.tif"), frame="BLOCK test -s edges.tif"),
    ],
    "api.md": [Note("", excuse="declarations, which are the headers' own")],
    "authoring.md": [
        *(
            Note(mark, test="the_manuals_first_filter_works_as_printed")
            for mark in ("/* squash.kernel.h */", "/* squash.c */", "project(squash", "libsquash")
        ),
        Note("(TARGET FILE...", excuse="a synopsis"),
        Note(
            "VP_LAUNCH_SOURCE",
            opencl=True,
            outside="""static vp_status generate(vp_job *job, const vp_filter *filter,
                    const vp_region *region) { BLOCK }
                static const vp_parameter rows[] = {{"with", VP_PARAMETER_INPUT, NULL, "b"}, {0}};
                static const vp_filter_class sum = {VP_FILTER_CLASS, "sum", "Adds",
                    .parameters = rows, .flags = VP_FILTER_OPENCL, .generate = generate};""",
            frame=f"""vp_context_add_filter(NULL, &sum);
                vp_filter *ramp = {RAMP}, *both = vp_filter_after(ramp, "sum");
                vp_set_input(both, "with", ramp);
                CHECK(measure(both, "max") == 14);""",
        ),
        Note(
            "vp_part_inherit",
            outside="""BLOCK
                static const vp_parameter rows[] = {
                    {"radius", VP_PARAMETER_RADIUS, "1", "r", 0, 0, 9}, VP_BORDER_PARAMETERS, {0}};
                static const vp_filter_class detail = {VP_FILTER_CLASS, "detail", "Less the mean",
                    .parameters = rows, .expand = expand};""",
            frame=f"""vp_context_add_filter(NULL, &detail);
                CHECK(fabs(measure(vp_filter_after({RAMP}, "detail"), "max") - 1 / 3.) < 1e-5);""",
        ),
        Note(
            "vp_test_baseline",
            inputs="voxpipe run phantom 40,36,9 ! noise 0.1 ! expr 'a / (1 + abs(a))' "
            "! write expected.tif",
            # The plugin is another test's, so its formula stands in for it.
            edits=(("! squash", "! expr 'a / (1 + abs(a))' device=cpu"),),
            outside="#define ck_assert_msg(what, ...) CHECK(what)",
        ),
    ],
    "cluster.md": [
        Note("mpirun -n 8", test="the_ranks_do_what_one_process_does"),
        Note("#SBATCH", excuse="it needs Slurm"),
    ],
    "command.md": [
        Note("write mask.tif", inputs=phantoms("head.tif", "a.tif", "my head.tif")),
        Note(
            "--each",
            inputs=f"""mkdir scans masks; {phantoms("a.nii.gz", "mask.nii")}
                voxpipe run phantom 24,24 ! write scans/a.tif""",
        ),
        Note("voxpipe bench", edits=(("2048,2048", "64,64"),)),
    ],
    "devices.md": [
        Note("opencl:0,opencl:1", excuse="two OpenCL devices"),
        Note("huge.tif", inputs=phantoms("huge.tif")),
    ],
    "expressions.md": [
        Note("read a.tif", inputs=phantoms("a.tif")),
        Note(
            "vp_expr",
            frame=f"""vp_filter *first = {RAMP}, *second = vp_add_value(first, 2);
                BLOCK CHECK(measure(ratio, "max") == -0.125);""",
        ),
    ],
    "first_pipeline.md": [
        Note(name, frame="BLOCK" + same_picture(name, f"first_pipeline/{name}"))
        for name in ("noisy.png", "edges.png")
    ],
    "formats.md": [
        Note(
            "read dicom/",
            inputs=f"""mkdir scan clean; {phantoms("head.tif", "scan/%02d.tif")}
                voxpipe run phantom 24,24 ! multiply 255 ! write photo.png type=u8""",
            # voxpipe cannot write DICOM. The test `formats` chooses among pydicom's series.
            edits=(("dicom/ series=3", "scan/"),),
        ),
        Note(
            "vp_read_metadata",
            frame='vp_filter *read = vp_read(p, "head.nii.gz"); BLOCK'
            'CHECK(!strcmp(vp_read_metadata(read, 0, NULL), "format"));',
        ),
        Note(
            "scan.vol",
            inputs="truncate -s $((1024 + 2 * 512 * 512 * 3)) scan.vol",
            edits=(("512,512,300", "512,512,3"),),
        ),
    ],
    "images.md": [
        Note(
            "VP_OVERWRITE",
            opencl=True,
            frame="""BLOCK CHECK(result[5] == 42);
                CHECK(vp_context_counter(NULL, "upload_bytes") == 400004);
                CHECK(vp_context_counter(NULL, "download_bytes") == 400);""",
        ),
        Note(
            "next_frame",
            outside="""enum { width = 9, height = 8, depth = 7, COUNT = width * height * depth };
                static uint16_t pixels[COUNT], frames;
                static float smoothed[COUNT];
                static bool next_frame(uint16_t *to)
                {
                    for (int i = 0; i < COUNT; i++) to[i] = frames;
                    return frames++ <= 3;
                }""",
            frame="BLOCK CHECK(fabs(smoothed[100] - 3) < 1e-5);",
        ),
    ],
    "install.md": [
        Note("cmake --install", excuse=BUILDS),
        Note("--toolchain", excuse=BUILDS),
        Note("find_package", test="the_readmes_program_builds_in_each_way"),
        Note("pkg-config", test="the_readmes_program_builds_in_each_way"),
        Note("FetchContent", test="the_readmes_program_builds_with_fetch_content"),
    ],
    "iterative.md": [Note("cgls", edits=(("phantom 128", "phantom 24"),))],
    "itk.md": [Note("import SimpleITK", inputs=phantoms("head.nii"))],
    "level_sets.md": [Note("", test="the_page_works_as_printed")],
    "library.md": [
        Note(
            "cells.tif",
            inputs=phantoms("cells.tif"),
            frame="""BLOCK CHECK(vp_pipeline_run(p) == VP_OK && !remove("clean.tif"));
                CHECK(vp_result_number(stats, "count") == 24 * 24 * 24);
                vp_pipeline_free(p);""",
        ),
        Note("vp_histogram", frame=f"vp_filter *raw = {RAMP}; BLOCK CHECK(counts[255] == 4);"),
        Note(
            "vp_register",
            frame="""vp_filter *fixed = vp_parse(p, "phantom 64,64 ! gaussian 1px name=f");
                vp_filter *moving = vp_resample(fixed), *labels = vp_threshold(moving, 0.5, 9);
                vp_set_input(moving, "field", vp_parse(p, "@f ! expr 2 name=d ! compose with=@d"));
                BLOCK CHECK(fabs(matrix[3] + 2) < 0.2 && fabs(matrix[7] + 2) < 0.2);""",
        ),
        Note(
            "vp_solve",
            frame=f"""vp_filter *right = {RAMP}, *weights = vp_add_value(right, 1);
                CHECK(vp_update(right) == VP_OK);
                vp_image *b = vp_image_retain(vp_output(right));
                BLOCK CHECK(solver.converged);
                vp_image_release(b);""",
        ),
    ],
    "nuclei.md": [
        Note("example_nuclei_stack", quotes="Examples/nuclei.pipeline"),
        Note("safe_border", quotes="Examples/nuclei_pictures.pipeline"),
    ],
    "opencl.md": [
        Note(
            "SHIFT",
            opencl=True,
            outside="""BLOCK
                static const vp_parameter rows[] = {{"by", VP_PARAMETER_NUMBER, "0.5", "b"}, {0}};
                static const vp_filter_class shift = {VP_FILTER_CLASS, "shift", "Shifts",
                    .parameters = rows, .flags = VP_FILTER_OPENCL, .generate = generate};""",
            frame=f"""vp_context_add_filter(NULL, &shift);
                CHECK(fabs(measure(vp_filter_after({RAMP}, "shift"), "min") - 0.5) < 0.01);""",
        )
    ],
    "performance.md": [Note("benchmark.py", excuse="a benchmark")],
    "pet.md": [
        Note("simulate_events", edits=(("4e6", "1e5"), ("96 spacing=2", "32 spacing=6"))),
        Note(
            "sensitivity=@s",
            inputs="voxpipe run read activity.nii ! expr 1 ! write sensitivity.nii",
        ),
        Note(
            "write_events",
            frame="BLOCK\nwrite_events('copy', read_events('scan.events'), 200, 250)\n"
            "assert open('copy', 'rb').read() == open('scan.events', 'rb').read()",
        ),
    ],
    "projections.md": [Note("paganin", inputs=scanner())],
    "promises.md": [Note("test_huge", excuse="a GPU, and many GiB")],
    "registration.md": [
        Note("$EXAMPLE", test="each_stage_brings_the_labels_nearer"),
        Note("model=rigid", quotes="Examples/Alignment/align.pipeline"),
        Note("aligned.nii", quotes="Examples/Alignment/align.pipeline"),
        Note("level_set", quotes="Examples/Alignment/segment.pipeline"),
        Note(
            "sitk.",
            inputs="""voxpipe run phantom 48,48,32 ! gaussian 1px name=f ! write fixed.nii \\
                ! register fixed=@f model=affine save=affine.tfm \\
                ! demons fixed=@f ! write field.nii""",
            frame="import SimpleITK as sitk\n"
            "fixed = moving = labels = sitk.ReadImage('fixed.nii')\n"
            "BLOCK\n"
            "assert abs(sitk.GetArrayFromImage(carried - fixed)).mean() < 0.01\n"
            "assert abs(sitk.GetArrayFromImage(aligned - fixed)).mean() < 0.01",
        ),
    ],
    "resampling.md": [
        Note(
            "rigid.tfm",
            inputs=f"""{phantoms("ct.nii", "fixed.nii", "labels.nii")}
                sed -n '/^#Insight/,/^Fixed/p' "$MANUAL/resampling.md" >rigid.tfm""",
        )
    ],
    "skeletons.md": [
        Note(
            "vp_zip",
            opencl=True,
            frame=f"""vp_filter *a = {RAMP}, *b = a;
                BLOCK CHECK(vp_result_number(sum, "value") == 560);""",
        ),
        Note(
            "gain",
            opencl=True,
            frame=f'vp_filter *in = {RAMP}, *table = in; BLOCK CHECK(measure(f, "max") == 10.5);',
        ),
    ],
    "testing.md": [Note("Tools/test", excuse=f"{BUILDS}, and this very test")],
    "tomography.md": [Note("fbp", inputs=scanner("geometry=cone sod=120 sdd=480 pixel=0.1"))],
}
