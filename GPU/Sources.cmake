file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c ${CMAKE_CURRENT_LIST_DIR}/*/*.c)
set(VP_WITHOUT_OPENCL_TOO "/GPU/(Raw/place[.]c|Skeletons/)")
if(VOXPIPE_OPENCL)
  find_package(OpenCL 1.2)
  find_path(VKFFT_INCLUDE_DIR vkFFT.h PATH_SUFFIXES vkFFT)
  if(NOT OpenCL_FOUND OR NOT VKFFT_INCLUDE_DIR)
    message(FATAL_ERROR "GPUs need the OpenCL loader and headers (ocl-icd-opencl-dev) and vkFFT.h "
                        "(libvkfft-dev). Install those, or configure with -DVOXPIPE_OPENCL=OFF")
  endif()
  vp_link_dependency(OpenCL::OpenCL OpenCL)
  target_include_directories(voxpipe_objects SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR})
  # VkFFT is one header. It only writes programs, and optimising that would take minutes.
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/fft.c PROPERTIES COMPILE_OPTIONS -O0)
  list(FILTER sources EXCLUDE REGEX "/absent[.]c$")
else()
  target_compile_definitions(voxpipe_objects PUBLIC VP_WITHOUT_OPENCL)
  list(FILTER sources INCLUDE REGEX "/GPU/absent[.]c$|${VP_WITHOUT_OPENCL_TOO}")
endif()
target_sources(voxpipe_objects PRIVATE ${sources})

# The text that goes before and after a kernel file in every program.
set(public ${PROJECT_SOURCE_DIR}/include/voxpipe/kernel)
set(own ${CMAKE_CURRENT_LIST_DIR}/Engines)
vp_file_bytes(prelude ${public}/types.h ${public}/maths.h ${public}/random.h ${public}/neighbours.h
              ${own}/frame.h ${own}/site.cl
              ${own}/check.cl ${own}/keys_begin.cl)
vp_file_bytes(after_first ${own}/keys_end.cl)
vp_file_bytes(engines ${own}/fused.cl ${own}/flat.cl ${own}/grid.cl ${own}/window.cl
              ${own}/reduce.cl ${own}/separable.cl ${own}/march.cl ${own}/brick.cl)
vp_generate(${VP_GENERATED}/opencl_text.h "static const char vp_opencl_prelude[] = ${prelude};
static const char vp_opencl_after_first[] = ${after_first};
static const char vp_opencl_engines[] = ${engines};\n")

set(own ${CMAKE_CURRENT_LIST_DIR}/Raw)
vp_file_bytes(prelude ${public}/types.h ${public}/maths.h ${public}/random.h ${public}/border.h
              ${own}/box.h ${own}/prelude.cl)
vp_generate(${VP_GENERATED}/opencl_raw_text.h "static const char vp_opencl_raw_prelude[] = ${prelude};\n")

set(text "")
foreach(template map fold site stencil line allpairs)
  set(files ${CMAKE_CURRENT_LIST_DIR}/Skeletons/${template}.cl)
  if(template STREQUAL site)
    list(APPEND files ${public}/neighbours.h ${CMAKE_CURRENT_LIST_DIR}/Skeletons/window.cl)
  endif()
  vp_file_bytes(bytes ${files})
  string(APPEND text "__attribute__((unused)) static const char vp_${template}_text[] = ${bytes};\n")
endforeach()
vp_generate(${VP_GENERATED}/skeleton_text.h "${text}")
