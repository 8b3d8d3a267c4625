set(wrappers wrap_files.c wrap_memory.c wrap_opencl.c)
vp_add_suite(faults SOURCES faults.c inject.c library_memory.c sweep.c ${wrappers} INTERNAL OPENCL)

# Each wrapper begins a line, with the call's name as its macro's first or second argument.
set(pattern "^((WRAP|CREATES)\\([^,]*, |(ASKS|RETAINS|RELEASES|ENQUEUES)\\()([A-Za-z_]+)")
foreach(file IN LISTS wrappers)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(STRINGS ${file} lines REGEX "${pattern}")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "${pattern}" name "${line}")
    target_link_options(test_faults PRIVATE LINKER:--wrap=${CMAKE_MATCH_4})
  endforeach()
endforeach()
