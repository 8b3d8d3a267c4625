add_test(NAME folders COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/folders.sh $<TARGET_OBJECTS:voxpipe_objects>
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_EXPAND_LISTS)

# A program's kernels are linked under these names, and would replace the static library's.
add_test(NAME kernel_names COMMAND sh -c "${CMAKE_NM} -g $<TARGET_FILE:voxpipe_static> >symbols && \
         grep -q vp_gaussian symbols && ! grep -E ' vp_(kernel_.*|row_.*_(f32|f64|i64|u[0-9]+))$' symbols")
