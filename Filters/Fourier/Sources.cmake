filter_levels(convolution)
filter_text(convolution convolution_frame.h views.cl convolution.cl)
filter_text(sheets convolution_frame.h views.cl sheets.cl)
filter_text(nearby nearby.cl)
filter_text(fft fft.cl)

# pocketfft is one C++ header. Debian 12 has it only among gemmi's.
find_path(POCKETFFT_INCLUDE_DIR pocketfft_hdronly.h PATH_SUFFIXES pocketfft gemmi/third_party)
if(NOT POCKETFFT_INCLUDE_DIR)
  message(FATAL_ERROR "pocketfft_hdronly.h is missing: install gemmi-dev or pocketfft, or set "
                      "POCKETFFT_INCLUDE_DIR")
endif()
set(CMAKE_CXX_LINKER_PREFERENCE_PROPAGATES OFF) # programs are still linked as C, with its flags
add_library(voxpipe_lines STATIC ${CMAKE_CURRENT_LIST_DIR}/lines.cpp)
get_target_property(options voxpipe_lines COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX prototypes)
set_target_properties(voxpipe_lines PROPERTIES CXX_STANDARD 17 POSITION_INDEPENDENT_CODE ON
                      CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                      COMPILE_OPTIONS "${options};-O2;-fno-fast-math;-fno-tree-vectorize")
# For aarch64, gcc warns of pocketfft's code once that is inlined.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64")
  target_compile_options(voxpipe_lines PRIVATE -Wno-maybe-uninitialized)
endif()
target_include_directories(voxpipe_lines SYSTEM PRIVATE ${POCKETFFT_INCLUDE_DIR})
target_link_libraries(voxpipe_objects PUBLIC voxpipe_lines)

function(add_line_loops level bytes)
  set(file ${VP_GENERATED}/lines.${level}.cpp)
  vp_generate(${file} "#define VP_LINE_BYTES ${bytes}\n#define VP_LINE_LOOPS vp_line_loops_${level}
#include \"${CMAKE_CURRENT_LIST_DIR}/lines.hpp\"\n")
  target_sources(voxpipe_lines PRIVATE ${file})
  set_source_files_properties(${file} PROPERTIES COMPILE_OPTIONS "${ARGN}")
endfunction()

add_line_loops(baseline 16)
vp_vector_levels(levels)
if(avx2 IN_LIST levels)
  add_line_loops(avx2 32 -mavx2)
  add_line_loops(avx512 64 -mavx512f)
endif()
