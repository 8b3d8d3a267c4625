set(sources bench.c clashes.c cluster.c command.c complete.c manual.c devices.c filters.c help.c info.c json.c main.c progress.c
            report.c run.c signals.c spelling.c terminal.c trace.c trial.c warnings.c wording.c)
list(APPEND sources batch.c batch_clashes.c blanks.c file_list.c paths.c steps.c)
list(TRANSFORM sources PREPEND Command/)
add_executable(voxpipe_command ${sources})
set_target_properties(voxpipe_command PROPERTIES OUTPUT_NAME voxpipe)
target_link_libraries(voxpipe_command PRIVATE voxpipe m Threads::Threads ${CMAKE_DL_LIBS})
add_subdirectory(Mpi)

add_executable(filter_reference filter_reference.c Command/wording.c)
target_link_libraries(filter_reference PRIVATE voxpipe)
add_custom_target(filters_page VERBATIM COMMENT "Writing Documentation/filters.md"
                  COMMAND filter_reference > ${PROJECT_SOURCE_DIR}/Documentation/filters.md)
