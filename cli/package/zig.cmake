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
# Zig compiles the C and C++ libraries anew for each set of these flags, so CMake's own probes get them too.
set(zig_flags "-target ${ZIG_TARGET} -O2 -s")
shell_tool(CMAKE_C_COMPILER cc "'${ZIG}' cc ${zig_flags}")
shell_tool(CMAKE_CXX_COMPILER c++ "'${ZIG}' c++ ${zig_flags}")
shell_tool(CMAKE_AR ar "'${ZIG}' ar")
shell_tool(CMAKE_RANLIB ranlib "'${ZIG}' ranlib")
shell_tool(CMAKE_RC_COMPILER rc "'${ZIG}' rc")
# Zig has stripped the program, and there is no shared library to rename.
shell_tool(CMAKE_STRIP nothing true)
shell_tool(CMAKE_INSTALL_NAME_TOOL nothing true)
