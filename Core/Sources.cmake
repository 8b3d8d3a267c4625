file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c ${CMAKE_CURRENT_LIST_DIR}/*/*.c)
list(FILTER sources EXCLUDE REGEX "/Cpu/rows\\.c$")
target_sources(voxpipe_objects PRIVATE ${sources})

vp_vector_levels(levels)
foreach(level IN LISTS levels)
  vp_add_level_source(voxpipe_objects rows.${level} ${level}
    "#define VP_LEVEL ${level}\n#include \"Core/Cpu/rows.c\" /* NOLINT */\n")
endforeach()
voxpipe_add_kernels(voxpipe_objects ${CMAKE_CURRENT_LIST_DIR}/identity.kernel.h
                    TYPES f32 f64 i64 u64)
