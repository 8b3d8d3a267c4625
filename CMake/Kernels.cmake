# Compiles code for each vector level, and kernel files for both the CPU and OpenCL.

set(VP_GENERATED ${PROJECT_BINARY_DIR}/generated)

# In the order of vp_kernel_code.rows. Core/machine.c tests the processor for these same features.
set(VP_LEVELS baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  list(APPEND VP_LEVELS avx2 avx512)
endif()
set(VP_FLAGS_baseline -O3 -fno-math-errno -fno-trapping-math -ffp-contract=off)
if(CMAKE_C_COMPILER_ID MATCHES "Clang")
  list(APPEND VP_FLAGS_baseline -Wno-pass-failed)
endif()
set(VP_FLAGS_avx2 ${VP_FLAGS_baseline} -mavx2)
set(VP_FLAGS_avx512 ${VP_FLAGS_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl
                    -mprefer-vector-width=512)

# Writes a file only if its text has changed, so that configuring rebuilds nothing needlessly.
function(vp_generate path text)
  file(CONFIGURE OUTPUT ${path} CONTENT "@text@" @ONLY)
endfunction()

# Compiles `text` for one vector level.
function(vp_add_level_source target name level text)
  vp_generate(${VP_GENERATED}/${name}.c "${text}")
  target_sources(${target} PRIVATE ${VP_GENERATED}/${name}.c)
  set_source_files_properties(${VP_GENERATED}/${name}.c PROPERTIES COMPILE_OPTIONS
                              "${VP_FLAGS_${level}}")
endfunction()

# Sets `result` to a C initialiser for the text of the files, with a zero after it. A #line before
# each lets an OpenCL compiler's messages name the file.
function(vp_file_bytes result)
  set(text "")
  foreach(file IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    get_filename_component(name ${file} NAME)
    file(READ ${file} content)
    string(APPEND text "#line 1 \"${name}\"\n${content}\n")
  endforeach()
  string(HEX "${text}" hex)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
  set(${result} "{${bytes}0}" PARENT_SCOPE)
endfunction()

# vp_add_kernels(TARGET FILE.kernel.h [KEYS | TYPES type...])
# Defines `const vp_kernel_code vp_kernel_NAME` for each kernel in the file, and declares them in
# FILE.kernels.h. The work types are f32 and f64 unless TYPES gives others (i64 and u64 may be
# added). With KEYS, kernels that only compare and move samples see them as sort keys.
function(vp_add_kernels target file)
  cmake_parse_arguments(ARG KEYS "" TYPES ${ARGN})
  set(keyed false)
  if(ARG_KEYS)
    set(keyed true)
    set(ARG_TYPES u8 u16 u32 u64)
  elseif(NOT ARG_TYPES)
    set(ARG_TYPES f32 f64)
  endif()
  get_filename_component(stem ${file} NAME_WE)

  foreach(level IN LISTS VP_LEVELS)
    foreach(type IN LISTS ARG_TYPES)
      vp_add_level_source(${target} ${stem}.${level}.${type} ${level}
        "#define VP_WORK ${type}\n#define VP_VARIANT ${level}_${type}\n\
#include <voxpipe/kernel.h>\n\n#include \"${file}\"\n")
    endforeach()
  endforeach()

  vp_file_bytes(bytes ${file})
  set(header "#pragma once\n#include <voxpipe/filter.h>\n")
  set(code "#include <voxpipe/kernel/row.h>\nstatic const char source[] = ${bytes};\n")
  file(READ ${file} text)
  set(placeless true)
  if(text MATCHES "vp_(index|inside|sample_index)[^a-z_]")
    set(placeless false)
  endif()
  string(REGEX MATCHALL "\nVP_[A-Z]+_KERNEL\\([a-z0-9_]+" kernels "${text}")
  foreach(kernel IN LISTS kernels)
    string(REGEX MATCH "VP_([A-Z]+)_KERNEL\\((.+)" kernel "${kernel}")
    set(form ${CMAKE_MATCH_1})
    set(name ${CMAKE_MATCH_2})
    set(rows "")
    foreach(level IN LISTS VP_LEVELS)
      string(APPEND rows "{")
      foreach(type IN LISTS ARG_TYPES)
        string(TOUPPER ${type} upper)
        string(APPEND code "vp_row_function vp_row_${name}_${level}_${type};\n")
        string(APPEND rows "[VP_${upper}] = vp_row_${name}_${level}_${type},")
      endforeach()
      string(APPEND rows "},")
    endforeach()
    string(APPEND header "extern const vp_kernel_code vp_kernel_${name};\n")
    string(APPEND code "const vp_kernel_code vp_kernel_${name} = {sizeof(vp_kernel_code), \"${name}\", \
source, VP_FORM_${form}, ${placeless}, ${keyed}, {${rows}}};\n")
  endforeach()
  vp_generate(${VP_GENERATED}/${stem}.kernels.h "${header}")
  vp_generate(${VP_GENERATED}/${stem}.kernels.c "${code}")
  target_sources(${target} PRIVATE ${VP_GENERATED}/${stem}.kernels.c)
endfunction()
