# A toolchain file for Debian's cross compiler. CMAKE_SYSROOT names the folder with the arm64 libraries.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${CMAKE_SYSROOT}/usr/lib/aarch64-linux-gnu/pkgconfig)

find_program(VOXPIPE_QEMU NAMES qemu-aarch64 qemu-aarch64-static)
if(VOXPIPE_QEMU)
  set(CMAKE_CROSSCOMPILING_EMULATOR ${VOXPIPE_QEMU} -L ${CMAKE_SYSROOT}/)
endif()
