# A family's Sources.cmake calls these, with paths from its own folder.

# Compiles STEM.kernel.h; further arguments are those of voxpipe_add_kernels().
macro(filter_kernels stem)
  voxpipe_add_kernels(voxpipe_objects ${CMAKE_CURRENT_LIST_DIR}/${stem}.kernel.h ${ARGN})
endmacro()

# Embeds the files, one after another, as the OpenCL text vp_NAME_text, in NAME_text.h.
function(filter_text name)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
  vp_file_bytes(bytes ${ARGN})
  vp_generate(${VP_GENERATED}/${name}_text.h "static const char vp_${name}_text[] = ${bytes};\n")
endfunction()

# Compiles STEM.level.h for each vector level; see Filters/level.h.
function(filter_levels stem)
  # One family's generated sources would silently replace another's.
  get_property(stems GLOBAL PROPERTY VP_LEVEL_STEMS)
  if(stem IN_LIST stems)
    message(FATAL_ERROR "two families have a ${stem}.level.h; rename one")
  endif()
  set_property(GLOBAL APPEND PROPERTY VP_LEVEL_STEMS ${stem})
  vp_vector_levels(levels)
  foreach(level IN LISTS levels)
    vp_add_level_source(voxpipe_objects ${stem}.${level}.level ${level}
      "#define VP_LEVEL ${level}\n#include \"${CMAKE_CURRENT_LIST_DIR}/${stem}.level.h\"\n")
  endforeach()
endfunction()

file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*/*.c)
target_sources(voxpipe_objects PRIVATE ${sources})
file(GLOB families CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*/Sources.cmake)
foreach(family IN LISTS families)
  include(${family})
endforeach()
