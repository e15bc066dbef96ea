# A toolchain that cross-compiles with Zig's Clang. ZIG is the program, and ZIG_TARGET a target such as
# aarch64-linux-gnu.2.17.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG ZIG_TARGET)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${ZIG_TARGET})
if(ZIG_TARGET MATCHES windows)
  set(CMAKE_SYSTEM_NAME Windows)
elseif(ZIG_TARGET MATCHES macos)
  set(CMAKE_SYSTEM_NAME Darwin)
else()
  set(CMAKE_SYSTEM_NAME Linux)
endif()

# CMake wants each tool as a program of its own.
function(shell_tool variable name command)
  set(path ${CMAKE_BINARY_DIR}/toolchain/${name})
  file(CONFIGURE OUTPUT ${path} CONTENT "#!/bin/sh\nexec ${command} \"$@\"\n")
  file(CHMOD ${path} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  set(${variable} ${path} CACHE FILEPATH "")
endfunction()
shell_tool(CMAKE_C_COMPILER cc "'${ZIG}' cc -target ${ZIG_TARGET} -g0")
shell_tool(CMAKE_CXX_COMPILER c++ "'${ZIG}' c++ -target ${ZIG_TARGET} -g0")
shell_tool(CMAKE_AR ar "'${ZIG}' ar")
shell_tool(CMAKE_RANLIB ranlib "'${ZIG}' ranlib")
shell_tool(CMAKE_RC_COMPILER rc "'${ZIG}' rc")
# The linker strips, and there is no shared library to rename.
set(CMAKE_EXE_LINKER_FLAGS_INIT -s)
shell_tool(CMAKE_STRIP nothing true)
shell_tool(CMAKE_INSTALL_NAME_TOOL nothing true)
