cmake_minimum_required(VERSION 3.20)

file(STRINGS include/voxpipe/voxpipe.h version REGEX "^#define VP_VERSION_")
list(TRANSFORM version REPLACE "[^0-9]" "")
list(JOIN version "." version)
project(voxpipe VERSION ${version} LANGUAGES C)

option(VOXPIPE_TESTS "Build the tests and examples, if Check is installed" ON)
option(VOXPIPE_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -Wvla -Wformat=2 -Wno-missing-field-initializers -ffp-contract=off)
if(VOXPIPE_WERROR)
  add_compile_options(-Werror)
endif()
add_compile_definitions(_GNU_SOURCE)

find_package(Threads REQUIRED)
include(GNUInstallDirs)
include(CMake/Kernels.cmake)
set(VP_GENERATED ${PROJECT_BINARY_DIR}/generated)

# Each folder adds its sources to this. Tests of private parts link it directly.
add_library(voxpipe_objects OBJECT registry.c)
set_target_properties(voxpipe_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                 C_VISIBILITY_PRESET hidden)
target_include_directories(voxpipe_objects PUBLIC include . ${VP_GENERATED})
target_link_libraries(voxpipe_objects PUBLIC Threads::Threads m)
include(Core/Sources.cmake)
include(GPU/Sources.cmake)
include(Filters/Sources.cmake)
include(IO/Sources.cmake)

add_library(voxpipe SHARED)
add_library(voxpipe::voxpipe ALIAS voxpipe)
target_link_libraries(voxpipe PRIVATE voxpipe_objects)
target_link_libraries(voxpipe INTERFACE m)
target_compile_features(voxpipe INTERFACE c_std_11)
target_include_directories(voxpipe PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(voxpipe PROPERTIES VERSION ${PROJECT_VERSION}
                                         SOVERSION ${PROJECT_VERSION_MAJOR})

add_subdirectory(Tools)
include(CMake/Install.cmake)
if(VOXPIPE_TESTS)
  enable_testing()
  add_subdirectory(Examples)
  add_subdirectory(Testing)
endif()
