add_library(test_fixture STATIC fixture.c)
target_link_libraries(test_fixture PUBLIC test_support)

foreach(suite image update errors parse authoring transforms)
  vp_add_suite(${suite} SOURCES ${suite}.c LIBRARIES test_fixture Threads::Threads)
endforeach()
vp_add_suite(machine SOURCES machine.c INTERNAL)
vp_add_suite(maths SOURCES maths.c LIBRARIES test_fixture)
voxpipe_add_kernels(test_maths functions.kernel.h)
