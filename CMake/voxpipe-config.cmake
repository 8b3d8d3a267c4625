# find_package(voxpipe) gives the target voxpipe::voxpipe and the function voxpipe_add_kernels().
include(${CMAKE_CURRENT_LIST_DIR}/voxpipe-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Kernels.cmake)
