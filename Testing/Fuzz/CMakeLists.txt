# The fuzzers are built by Clang, whichever compiler the project has, from their own copy of the
# parsers with AddressSanitizer and UndefinedBehaviorSanitizer.

# The project's compiler and the lint see them too.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(fuzz_sources OBJECT ${sources})
target_include_directories(fuzz_sources PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(fuzz_sources PRIVATE FORMAT=vp_format_tiff)

find_package(TIFF REQUIRED)
find_package(PNG REQUIRED)
set(sanitizers -fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize-recover=all)
find_program(VOXPIPE_FUZZ_COMPILER clang)
if(VOXPIPE_FUZZ_COMPILER AND NOT fuzzers_link)
  set(probe ${CMAKE_CURRENT_BINARY_DIR}/probe)
  file(WRITE ${probe}.c "int LLVMFuzzerTestOneInput(void) { return 0; }\n")
  execute_process(COMMAND ${VOXPIPE_FUZZ_COMPILER} ${sanitizers} ${probe}.c -o ${probe}
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(NOT failed)
    set(fuzzers_link ON CACHE INTERNAL "")
  endif()
endif()
# They link the library, and two sets of sanitizers do not go into one program.
if(NOT VOXPIPE_FUZZ_COMPILER OR NOT fuzzers_link OR CMAKE_C_FLAGS MATCHES "sanitize"
   OR CMAKE_CROSSCOMPILING)
  add_test(NAME fuzz COMMAND sh -c "echo 'SKIPPED: the fuzzers need Clang with libFuzzer, and a build without sanitizers'; exit 77")
  set_tests_properties(fuzz PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

set(options -std=c11 -D_GNU_SOURCE -O1 -gline-tables-only -fno-omit-frame-pointer ${sanitizers}
            -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include -I${VP_GENERATED})
foreach(folder ${TIFF_INCLUDE_DIRS} ${PNG_INCLUDE_DIRS})
  list(APPEND options -idirafter ${folder})
endforeach()
set(libraries ${TIFF_LIBRARIES} ${PNG_LIBRARIES} -lm)
if(ISAL_INCLUDE_DIR AND ISAL_LIBRARY)
  list(APPEND options -DVP_HAVE_ISAL -idirafter ${ISAL_INCLUDE_DIR})
  list(APPEND libraries ${ISAL_LIBRARY})
endif()

# Appends the object to `objects`. Further arguments are options.
function(vp_fuzz_object name source)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d VERBATIM
                     COMMAND ${VOXPIPE_FUZZ_COMPILER} ${options} ${ARGN} -MMD -MF ${object}.d
                             -c ${source} -o ${object}
                     COMMENT "Building fuzzer object ${name}")
  set(objects ${objects} ${object} PARENT_SCOPE)
endfunction()

# Links `objects` with the library `rest` and the further arguments, and adds a test of so many runs.
function(vp_fuzzer target runs rest)
  set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fuzz_${target})
  add_custom_command(OUTPUT ${program} DEPENDS ${objects} ${rest} VERBATIM
                     COMMAND ${VOXPIPE_FUZZ_COMPILER} ${sanitizers} ${objects} $<TARGET_FILE:${rest}>
                             ${ARGN} ${libraries} -o ${program}
                     COMMENT "Linking fuzz_${target}")
  set(programs ${programs} ${program} PARENT_SCOPE)
  # Comparisons see addresses, which would make each run try other inputs.
  add_test(NAME fuzz_${target}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${program} -seed=1 -runs=${runs}
                   -use_cmp=0 -reload=0)
endfunction()

# ---- Images ----

# What these call beyond one another is public, and comes from the library.
file(GLOB_RECURSE sources RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/IO/*.c
     ${PROJECT_SOURCE_DIR}/Core/Files/*.c ${PROJECT_SOURCE_DIR}/Core/Output/*.c)
list(REMOVE_ITEM sources IO/read.c IO/write.c Core/Output/shared.c)
foreach(source ${sources} Core/error.c Core/geometry.c Core/region.c Core/samples.c Core/text.c
               Core/unnamed.c Testing/Fuzz/fuzz.c Testing/Fuzz/support.c)
  string(MAKE_C_IDENTIFIER ${source} name)
  vp_fuzz_object(${name} ${PROJECT_SOURCE_DIR}/${source})
endforeach()
vp_fuzz_object(rows ${PROJECT_SOURCE_DIR}/Core/Cpu/rows.c -DVP_LEVEL=baseline -fno-sanitize=fuzzer,undefined,float-cast-overflow)
set(shared_objects ${objects})

set(programs)
foreach(target nifti nrrd meta png tiff description dicom names)
  set(objects ${shared_objects})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${target}.c)
    vp_fuzz_object(${target} ${CMAKE_CURRENT_SOURCE_DIR}/${target}.c)
  else()
    vp_fuzz_object(${target} ${CMAKE_CURRENT_SOURCE_DIR}/format.c -DFORMAT=vp_format_${target})
  endif()
  vp_fuzzer(${target} 10000 voxpipe -Wl,--wrap=vp_path_beside -Wl,-rpath,$<TARGET_FILE_DIR:voxpipe>)
endforeach()

# ---- Texts, and the filters' own files ----

# The linker takes from the static library only the files of which a fuzzer has no copy.
list(FILTER shared_objects INCLUDE REGEX "/(Core_[a-z]+|Core_Files_file|Core_Files_header|Testing_Fuzz_support)_c.o$")
set(objects ${shared_objects})
foreach(source Core/parameter.c Core/parse.c Core/settings.c Core/getters.c Core/inform.c
               Filters/Expression/parse.c Filters/Expression/translate.c Filters/Geometry/affine.c
               Filters/Geometry/transform_file.c Filters/Geometry/resample.c Filters/Geometry/warp.c
               Filters/Tomography/scan.c Filters/Tomography/scan_file.c Filters/Emission/list_mode.c
               Filters/Emission/native.c Filters/Emission/volume.c Testing/Fuzz/steps.c)
  string(MAKE_C_IDENTIFIER ${source} name)
  vp_fuzz_object(${name} ${PROJECT_SOURCE_DIR}/${source})
endforeach()
set(shared_objects ${objects})

foreach(target pipeline expression transform angles events)
  set(objects ${shared_objects})
  vp_fuzz_object(${target} ${CMAKE_CURRENT_SOURCE_DIR}/${target}.c)
  vp_fuzzer(${target} 3000 voxpipe_static ${VP_DEPENDENCIES})
endforeach()
add_custom_target(fuzzers ALL DEPENDS ${programs})
