cmake_minimum_required(VERSION 3.20)

file(STRINGS include/voxpipe/voxpipe.h version REGEX "^#define VP_VERSION_")
list(TRANSFORM version REPLACE "[^0-9]" "")
list(JOIN version "." version)
project(voxpipe VERSION ${version} LANGUAGES C CXX)
string(COMPARE EQUAL ${CMAKE_SOURCE_DIR} ${PROJECT_SOURCE_DIR} is_top)

option(VOXPIPE_OPENCL "Run on GPUs and other OpenCL devices" ON)
option(VOXPIPE_DICOM "Read DICOM, if GDCM is installed" ON)
option(VOXPIPE_TESTS "Build the tests and examples, if Check is installed" ${is_top})
option(VOXPIPE_INSTALL "Add voxpipe to what `cmake --install` gives" ${is_top})
option(VOXPIPE_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  if(is_top)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  else()
    add_compile_options(-O2) # the type is the other project's to choose
  endif()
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

# Links a library, and notes the name by which users of the static one must link it too.
macro(vp_link_dependency library name)
  target_link_libraries(voxpipe_objects PUBLIC ${library})
  list(APPEND VP_DEPENDENCIES ${name})
endmacro()

vp_link_dependency(Threads::Threads pthread)
vp_link_dependency(dl dl)
vp_link_dependency(m m)
include(Core/Sources.cmake)
include(GPU/Sources.cmake)
include(Filters/Sources.cmake)
include(IO/Sources.cmake)

add_library(voxpipe SHARED)
add_library(voxpipe::voxpipe ALIAS voxpipe)
target_link_libraries(voxpipe PRIVATE voxpipe_objects)
target_link_libraries(voxpipe INTERFACE m)
set_target_properties(voxpipe PROPERTIES VERSION ${PROJECT_VERSION}
                                         SOVERSION ${PROJECT_VERSION_MAJOR})

add_library(voxpipe_static STATIC $<TARGET_OBJECTS:voxpipe_objects> $<TARGET_OBJECTS:voxpipe_lines>)
add_library(voxpipe::static ALIAS voxpipe_static)
string(REGEX MATCH "[a-z]*c[+][+]" runtime "${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES}")
list(APPEND VP_DEPENDENCIES ${runtime})
list(TRANSFORM VP_DEPENDENCIES PREPEND -l)
target_link_libraries(voxpipe_static INTERFACE ${VP_DEPENDENCIES})
set_target_properties(voxpipe_static PROPERTIES OUTPUT_NAME voxpipe EXPORT_NAME static
                      ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

foreach(library voxpipe voxpipe_static)
  target_compile_features(${library} INTERFACE c_std_11)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

add_subdirectory(Tools)
if(VOXPIPE_INSTALL)
  include(CMake/Install.cmake)
endif()
if(VOXPIPE_INSTALL AND is_top)
  include(CMake/Package.cmake)
endif()
if(VOXPIPE_TESTS)
  enable_testing()
  add_subdirectory(Examples)
  add_subdirectory(Testing)
endif()
