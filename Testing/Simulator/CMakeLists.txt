if(NOT VOXPIPE_OPENCL)
  vp_skip_test(simulator "this build has no OpenCL")
  return()
endif()

# Lists every kernel of the library as {file, name}, so that the suite can tell if it has missed one.
file(GLOB_RECURSE files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/Filters/*.cl
     ${PROJECT_SOURCE_DIR}/Filters/*.kernel.h ${PROJECT_SOURCE_DIR}/GPU/Skeletons/*.cl)
set(rows "")
foreach(file IN LISTS files)
  file(READ ${file} text)
  get_filename_component(name ${file} NAME)
  string(REGEX MATCHALL "\n(__kernel[^;{]*void[ \n]|VP_[A-Z]+_KERNEL\\()[a-z0-9_]+" kernels "${text}")
  foreach(kernel IN LISTS kernels)
    string(REGEX MATCH "[a-z0-9_]+$" kernel "${kernel}")
    if(NOT kernel STREQUAL "expr") # only the CPU runs it
      string(APPEND rows "{\"${name}\", \"${kernel}\"},\n")
    endif()
  endforeach()
endforeach()
vp_generate(${CMAKE_CURRENT_BINARY_DIR}/all_kernels.h "${rows}")

add_executable(test_simulator simulator.c pipelines.c skeletons.c raw.c complaints.c simplify.c
               adapter.c)
target_include_directories(test_simulator PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(test_simulator PRIVATE test_support voxpipe_objects ${CMAKE_DL_LIBS})
target_link_options(test_simulator PRIVATE LINKER:--wrap=pthread_create)

find_program(VOXPIPE_OCLGRIND oclgrind)
foreach(device checked small plain)
  if(VOXPIPE_OCLGRIND AND NOT CMAKE_C_FLAGS MATCHES "sanitize")
    add_test(NAME simulator_${device} COMMAND ${VOXPIPE_OCLGRIND} $<TARGET_FILE:test_simulator>)
    set_tests_properties(simulator_${device} PROPERTIES ENVIRONMENT VOXPIPE_TEST_DEVICE=${device})
  else()
    vp_skip_test(simulator_${device} "it needs Oclgrind, and a build without sanitizers")
  endif()
endforeach()
