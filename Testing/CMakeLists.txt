find_package(PkgConfig)
if(PkgConfig_FOUND)
  pkg_check_modules(CHECK IMPORTED_TARGET check)
endif()
if(NOT CHECK_FOUND)
  message(STATUS "Check is not installed, so the test suites are left out")
  return()
endif()

# Suites spend their time in the library. The harness, whose references do not, asks for more.
add_compile_options($<$<CONFIG:Release>:-O1>)

if(CMAKE_C_FLAGS MATCHES sanitize)
  set(VP_SANITIZED ON)
  add_compile_definitions(VP_SANITIZED)
endif()
if(NOT VOXPIPE_OPENCL)
  add_library(OpenCL::OpenCL INTERFACE IMPORTED)
  add_compile_definitions(VP_WITHOUT_OPENCL)
endif()

add_library(test_support STATIC support.c)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_support PUBLIC PkgConfig::CHECK m PRIVATE OpenCL::OpenCL)

set(VOXPIPE_IMAGES ${PROJECT_SOURCE_DIR}/../shared/images
    CACHE PATH "Real images with known answers; the tests that need them skip without it")
# Compiled programs are shared by all suites, and stay out of the user's own cache.
set(test_environment VOXPIPE_IMAGES=${VOXPIPE_IMAGES} VOXPIPE_CACHE=${PROJECT_BINARY_DIR}/cache
                     POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/cache/pocl)
# PoCL then generates each kernel's code once, not again for every shape of work-group, and does not
# try to vectorise across work-items.
list(APPEND test_environment POCL_WORK_GROUP_SPECIALIZATION=0 POCL_WORK_GROUP_METHOD=loops)

# PoCL's LLVM replaces a thread's signal stack, which AddressSanitizer would then fail to unmap.
list(APPEND test_environment
     LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.txt:print_suppressions=0
     ASAN_OPTIONS=allocator_may_return_null=1:use_sigaltstack=0 UBSAN_OPTIONS=print_stacktrace=1
     TSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/races.txt:allocator_may_return_null=1:atexit_sleep_ms=0)

# vp_add_suite(NAME SOURCES file... [INTERNAL] [OPENCL] [NATIVE reason] [LIBRARIES library...])
# A Check suite. It sees the shared library as a user does, unless it is INTERNAL. OPENCL says
# that it cannot be compiled without that, and NATIVE why it cannot run in a cross build.
function(vp_add_suite name)
  cmake_parse_arguments(ARG "INTERNAL;OPENCL" NATIVE "SOURCES;LIBRARIES" ${ARGN})
  add_executable(test_${name} ${ARG_SOURCES})
  target_link_libraries(test_${name} PRIVATE test_support ${ARG_LIBRARIES}
                        $<IF:$<BOOL:${ARG_INTERNAL}>,voxpipe_objects,voxpipe>)
  if(ARG_OPENCL AND NOT VOXPIPE_OPENCL)
    set_target_properties(test_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
    vp_skip_test(${name} "this build has no OpenCL")
    return()
  elseif(ARG_NATIVE AND CMAKE_CROSSCOMPILING)
    vp_skip_test(${name} "${ARG_NATIVE}")
    return()
  endif()
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${test_environment}" SKIP_RETURN_CODE 77)
endfunction()

# A test that only says why it cannot run.
function(vp_skip_test name reason)
  add_test(NAME ${name} COMMAND sh -c "echo 'SKIPPED: ${reason}'; exit 77")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

option(VOXPIPE_SANITIZED_SHARE "Run a share of the suites under the sanitizers too" OFF)
if(VOXPIPE_SANITIZED_SHARE)
  include(Sanitized.cmake)
endif()
