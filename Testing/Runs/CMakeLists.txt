add_library(test_outcome STATIC outcome.c)
target_link_libraries(test_outcome PUBLIC test_fixture Threads::Threads)

vp_add_suite(threads SOURCES threads.c LIBRARIES test_outcome)
vp_add_suite(limits SOURCES limits.c LIBRARIES test_outcome
             NATIVE "an emulator ignores a cap on memory, and overruns one on time")
vp_add_suite(fork SOURCES fork.c LIBRARIES test_outcome test_io_support
             NATIVE "qemu aborts when the child of a process with threads starts one")
vp_add_suite(locale SOURCES locale.c LIBRARIES test_outcome)
target_compile_definitions(test_locale PRIVATE COMMAND="$<TARGET_FILE:voxpipe_command>")
add_dependencies(test_locale voxpipe_command)
vp_add_suite(cancel SOURCES cancel.c OPENCL LIBRARIES test_outcome OpenCL::OpenCL ${CMAKE_DL_LIBS})
vp_add_suite(long_run SOURCES long_run.c INTERNAL LIBRARIES test_outcome)
