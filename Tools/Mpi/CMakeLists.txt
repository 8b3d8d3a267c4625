# The module that lets `voxpipe run` be divided among ranks. Nothing else links MPI.
option(VOXPIPE_MPI "Build the command's module for mpirun, if MPI is installed" ON)
if(VOXPIPE_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(NOT VOXPIPE_MPI OR NOT MPI_C_FOUND)
  message(STATUS "MPI is not installed or not wanted, so runs under mpirun will be refused")
  return()
endif()

add_library(voxpipe_mpi MODULE module.c)
set_target_properties(voxpipe_mpi PROPERTIES OUTPUT_NAME voxpipe-mpi PREFIX ""
                                             INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(voxpipe_mpi PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(voxpipe_mpi PRIVATE MPI::MPI_C Threads::Threads)
add_dependencies(voxpipe_command voxpipe_mpi)
