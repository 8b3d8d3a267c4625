# A quick share of the suites under the sanitizers. Each gets a copy of the library, which the usual
# test programs load in its place. Compiling everything again would take too long, so the copies
# borrow the generated vector code; `Tools/test --sanitize` takes all C code.

# Sets `failure` if the sanitizer's programs cannot be built or started here.
function(vp_probe_sanitizer kind runtime)
  set(failure "" PARENT_SCOPE)
  if(NOT CMAKE_C_COMPILER_ID STREQUAL GNU OR CMAKE_C_FLAGS MATCHES sanitize OR CMAKE_CROSSCOMPILING
     OR NOT EXISTS ${runtime})
    set(failure "the share under the ${kind} sanitizer needs a plain build by gcc" PARENT_SCOPE)
    return()
  endif()
  execute_process(COMMAND setarch -R env LD_PRELOAD=${runtime} ${CMAKE_COMMAND} -E true
                  RESULT_VARIABLE result OUTPUT_QUIET ERROR_QUIET)
  if(result)
    set(failure "the ${kind} sanitizer does not start on this system" PARENT_SCOPE)
  endif()
endfunction()

# vp_sanitize(KIND RUNTIME name CHECKS list FOLDERS regex SUITES name...)
function(vp_sanitize kind)
  cmake_parse_arguments(ARG "" "RUNTIME;CHECKS;FOLDERS" SUITES ${ARGN})
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=${ARG_RUNTIME}
                  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  vp_probe_sanitizer(${kind} ${runtime})
  if(failure)
    vp_skip_test(${kind} "${failure}")
    return()
  endif()
  get_target_property(sources voxpipe_objects SOURCES)
  list(FILTER sources INCLUDE REGEX "^${PROJECT_SOURCE_DIR}/(${ARG_FOLDERS})/")
  list(FILTER sources EXCLUDE REGEX "/GPU/fft[.]c$")
  set(replaced "voxpipe_objects[.]dir/[./]*(${ARG_FOLDERS})/")
  set(library voxpipe_${kind})
  add_library(${library} SHARED ${sources}
              "$<FILTER:$<TARGET_OBJECTS:voxpipe_objects>,EXCLUDE,${replaced}>"
              "$<FILTER:$<TARGET_OBJECTS:voxpipe_objects>,INCLUDE,/GPU/fft[.]c[.]o$>")
  foreach(property INCLUDE_DIRECTORIES LINK_LIBRARIES)
    get_target_property(value voxpipe_objects ${property})
    set_target_properties(${library} PROPERTIES ${property} "${value}")
  endforeach()
  set_target_properties(${library} PROPERTIES C_VISIBILITY_PRESET hidden OUTPUT_NAME voxpipe
                        SOVERSION ${PROJECT_VERSION_MAJOR} EXPORT_COMPILE_COMMANDS OFF
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/${kind})
  target_compile_options(${library} PRIVATE -O0 -g1 -w -fsanitize=${ARG_CHECKS}
                         -fno-sanitize-recover=all)
  target_link_options(${library} PRIVATE -fsanitize=${ARG_CHECKS})
  foreach(suite IN LISTS ARG_SUITES)
    # ThreadSanitizer does not start where addresses are as random as recent kernels make them.
    add_test(NAME ${kind}_${suite}
             COMMAND setarch -R env LD_PRELOAD=${runtime}:$<TARGET_FILE:${library}>
                     $<TARGET_FILE:test_${suite}>)
    # PoCL compiles slowly under a sanitizer, so the plain run fills the caches first.
    string(REGEX REPLACE "^filters$" filters_1 plain ${suite})
    set_tests_properties(${kind}_${suite} PROPERTIES SKIP_RETURN_CODE 77 DEPENDS ${plain}
                         ENVIRONMENT "${test_environment};VOXPIPE_TEST_SHARD=1/32")
  endforeach()
endfunction()

vp_sanitize(address RUNTIME libasan.so CHECKS address,undefined FOLDERS "Core|GPU|Filters|IO"
            SUITES filters parse errors image transfers halos io_series)
vp_sanitize(thread RUNTIME libtsan.so CHECKS thread FOLDERS "Core|GPU"
            SUITES threads transfers halos)
