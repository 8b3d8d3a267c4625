# Compiles code for each vector level, and kernel files for both the CPU and OpenCL.
# This file is installed with the package. Only voxpipe_add_kernels() is public.

cmake_policy(VERSION 3.20)

# In the order of vp_engine_kernel.rows. Core/machine.c tests the processor for these same features.
function(vp_vector_levels result)
  set(${result} baseline PARENT_SCOPE)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
    set(${result} baseline avx2 avx512 PARENT_SCOPE)
  endif()
endfunction()

# Writes a file only if its text has changed, so that configuring rebuilds nothing needlessly.
function(vp_generate path text)
  file(CONFIGURE OUTPUT ${path} CONTENT "@text@" @ONLY)
endfunction()

# Sets `result` to the folder of the target's generated sources.
function(vp_kernel_folder result target)
  get_target_property(folder ${target} BINARY_DIR)
  set(${result} ${folder}/generated/${target} PARENT_SCOPE)
endfunction()

# Compiles `text` for one vector level. These options follow the project's own, and so beat them.
function(vp_add_level_source target name level text)
  set(baseline -O3 -fno-fast-math -fno-math-errno -fno-trapping-math -ffp-contract=off
               -fvisibility=hidden $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
  set(avx2 ${baseline} -mavx2)
  set(avx512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512)
  set(checked ${baseline} -O1 -DVP_CHECKED) # only vp_test_filter() runs it
  vp_kernel_folder(folder ${target})
  vp_generate(${folder}/${name}.c "${text}")
  target_sources(${target} PRIVATE ${folder}/${name}.c)
  set_source_files_properties(${folder}/${name}.c TARGET_DIRECTORY ${target}
                              PROPERTIES COMPILE_OPTIONS "${${level}}")
endfunction()

# Sets `result` to a C initialiser for the text of the files, with a zero after it. A #line before
# each lets an OpenCL compiler's messages name the file.
function(vp_file_bytes result)
  set(text "")
  foreach(file IN LISTS ARGN)
    get_filename_component(file ${file} ABSOLUTE) # Ninja refuses two spellings of one file
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    get_filename_component(name ${file} NAME)
    file(READ ${file} content)
    string(APPEND text "#line 1 \"${name}\"\n${content}\n")
  endforeach()
  string(HEX "${text}" hex)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
  set(${result} "{${bytes}0}" PARENT_SCOPE)
endfunction()

# The library's own kernels have other symbols than a program's can have, which would otherwise
# take their places when it is linked with the static library.
function(vp_kernel_suffix result target)
  set(${result} "" PARENT_SCOPE)
  if(target STREQUAL "voxpipe_objects")
    set(${result} _builtin PARENT_SCOPE)
  endif()
endfunction()

# Writes STEM.kernels.h, and STEM.kernels.c with the vp_engine_kernel of each kernel in the file.
function(vp_describe_kernels target file stem types keyed)
  file(READ ${file} text)
  string(REGEX MATCHALL "\nVP_[A-Z]+_KERNEL\\( *[A-Za-z0-9_]+" kernels "\n${text}")
  if(NOT kernels)
    message(FATAL_ERROR "voxpipe_add_kernels: no line of ${file} starts with VP_PIXEL_KERNEL(, "
                        "VP_BLOCK_KERNEL( or VP_REDUCE_KERNEL(")
  endif()
  set(placeless true)
  if(text MATCHES "vp_(index|inside|sample_index|neighbour_index|position)[^a-z_]")
    set(placeless false)
  endif()

  vp_vector_levels(levels)
  vp_kernel_suffix(suffix ${target})
  vp_file_bytes(bytes ${file})
  set(header "#pragma once\n#include <voxpipe/filter.h>\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n")
  set(code "#include \"${stem}.kernels.h\"\n#include <voxpipe/kernel/row.h>\n\
static const char source[] = ${bytes};\n")
  foreach(kernel IN LISTS kernels)
    string(REGEX MATCH "VP_([A-Z]+)_KERNEL\\( *(.+)" kernel "${kernel}")
    set(form ${CMAKE_MATCH_1})
    set(name ${CMAKE_MATCH_2})
    set(rows ".rows = {")
    foreach(level IN LISTS levels ITEMS checked)
      if(level STREQUAL "checked")
        string(APPEND rows "}, .checked = ")
      endif()
      string(APPEND rows "{")
      foreach(type IN LISTS types)
        string(TOUPPER ${type} upper)
        string(APPEND code "vp_row_function vp_row_${name}_${level}_${type}${suffix};\n")
        string(APPEND rows "[VP_${upper}] = vp_row_${name}_${level}_${type}${suffix},")
      endforeach()
      string(APPEND rows "},")
    endforeach()
    if(suffix)
      string(APPEND header "#define vp_kernel_${name} vp${suffix}_kernel_${name}\n")
    endif()
    string(APPEND header
      "extern __attribute__((visibility(\"hidden\"))) const vp_engine_kernel vp_kernel_${name};\n")
    string(APPEND code "const vp_engine_kernel vp_kernel_${name} = {VP_KERNEL_VERSION, \"${name}\", \
source, VP_FORM_${form}, ${placeless}, ${keyed}, ${rows}};\n")
  endforeach()
  vp_kernel_folder(folder ${target})
  vp_generate(${folder}/${stem}.kernels.h "${header}#ifdef __cplusplus\n}\n#endif\n")
  vp_generate(${folder}/${stem}.kernels.c "${code}")
  target_sources(${target} PRIVATE ${folder}/${stem}.kernels.c)
endfunction()

function(vp_add_kernel_file target file types keyed)
  get_filename_component(file ${file} ABSOLUTE)
  get_filename_component(stem ${file} NAME_WE)
  get_property(stems TARGET ${target} PROPERTY VP_KERNEL_STEMS)
  if(NOT EXISTS ${file})
    message(FATAL_ERROR "voxpipe_add_kernels: there is no file ${file}")
  elseif(stem IN_LIST stems)
    message(FATAL_ERROR "voxpipe_add_kernels: ${target} has a kernel file named ${stem} already")
  endif()
  set_property(TARGET ${target} APPEND PROPERTY VP_KERNEL_STEMS ${stem})

  vp_describe_kernels(${target} ${file} ${stem} "${types}" ${keyed})
  vp_vector_levels(levels)
  vp_kernel_suffix(suffix ${target})
  foreach(level IN LISTS levels ITEMS checked)
    foreach(type IN LISTS types)
      vp_add_level_source(${target} ${stem}.${level}.${type} ${level}
        "#define VP_WORK ${type}\n#define VP_VARIANT ${level}_${type}${suffix}\n\
#include <voxpipe/kernel.h>\n\n#include \"${file}\"\n")
    endforeach()
  endforeach()
endfunction()

# voxpipe_add_kernels(TARGET FILE... [TYPES type... | KEYS])
# For each kernel NAME in a file STEM.kernel.h, defines `const vp_engine_kernel vp_kernel_NAME` in the
# target, whose sources find it declared in "STEM.kernels.h". The work types are f32 and f64 unless
# TYPES lists others, from f32, f64, i64 and u64. With KEYS, kernels that only compare and move
# samples see them as sort keys.
function(voxpipe_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG KEYS "" TYPES)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(NOT TARGET ${target} OR NOT ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "voxpipe_add_kernels: give a target, and then its kernel files")
  elseif(NOT "C" IN_LIST languages)
    message(FATAL_ERROR "voxpipe_add_kernels: kernels are C, so add C to the project's languages")
  elseif(ARG_KEYS AND ARG_TYPES)
    message(FATAL_ERROR "voxpipe_add_kernels: give either TYPES or KEYS")
  endif()
  foreach(type IN LISTS ARG_TYPES)
    if(NOT type MATCHES "^(f32|f64|i64|u64)$")
      message(FATAL_ERROR "voxpipe_add_kernels: TYPES takes f32, f64, i64 and u64, not ${type}")
    endif()
  endforeach()

  set(keyed false)
  if(ARG_KEYS)
    set(keyed true)
    set(ARG_TYPES u8 u16 u32 u64)
  elseif(NOT ARG_TYPES)
    set(ARG_TYPES f32 f64)
  endif()
  foreach(file IN LISTS ARG_UNPARSED_ARGUMENTS)
    vp_add_kernel_file(${target} ${file} "${ARG_TYPES}" ${keyed})
  endforeach()
  vp_kernel_folder(folder ${target})
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
