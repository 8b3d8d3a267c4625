# This folder also builds by itself, against an installed voxpipe. The suites in Testing/Command/
# run these programs and check their results.
if(NOT TARGET voxpipe::voxpipe)
  cmake_minimum_required(VERSION 3.20)
  project(voxpipe_examples LANGUAGES C)
  find_package(voxpipe 1.0 REQUIRED)
endif()

foreach(example edges frames laplacian gpu_add iterator mixed convolution parts nuclei_stack)
  add_executable(example_${example} ${example}.c)
  target_link_libraries(example_${example} PRIVATE voxpipe::voxpipe)
endforeach()
voxpipe_add_kernels(example_laplacian laplacian.kernel.h)
voxpipe_add_kernels(example_iterator iterator.kernel.h)

add_library(example_plugin MODULE plugin.c)
target_link_libraries(example_plugin PRIVATE voxpipe::voxpipe)
voxpipe_add_kernels(example_plugin plugin.kernel.h)

find_package(PkgConfig)
if(PkgConfig_FOUND)
  pkg_check_modules(CHECK IMPORTED_TARGET check)
endif()
if(CHECK_FOUND)
  add_executable(example_pipeline_test pipeline_test.c)
  target_link_libraries(example_pipeline_test PRIVATE voxpipe::voxpipe PkgConfig::CHECK)
  target_compile_definitions(example_pipeline_test PRIVATE
                             BASELINE="${CMAKE_CURRENT_SOURCE_DIR}/pipeline_test.nrrd")
endif()
add_subdirectory(Skeletons)
