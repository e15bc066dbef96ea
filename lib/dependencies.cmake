# Every library is found one way: the system's if it is there, else the sources of a pinned version.
# Each has a target, `deps::NAME`, and its licence in docs/licenses.
include(ExternalProject)
include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

option(ETINSPECT_FETCH "Use the pinned version of every library, and none of the system's" ${CMAKE_CROSSCOMPILING})
set(ETINSPECT_SOURCES "$ENV{ETINSPECT_SOURCES}" CACHE PATH "Unpacked sources to use in place of downloads, a folder for each library")

# The system has a library if it has one of HEADERS, perhaps in SUFFIX, and all of LIBRARIES and PROGRAM.
# If not, NAME_SOURCE_DIR is set to the pinned sources, and their folders INCLUDE are searched for headers.
function(dependency name)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "SUFFIX;PROGRAM;URL;SHA256" "HEADERS;LIBRARIES;INCLUDE")
  add_library(deps::${name} INTERFACE IMPORTED GLOBAL)

  if(NOT ETINSPECT_FETCH)
    find_path(${name}_INCLUDE_DIR NAMES ${_HEADERS} PATH_SUFFIXES ${_SUFFIX})
    set(libraries "")
    foreach(library IN LISTS _LIBRARIES)
      if(ETINSPECT_STATIC)
        set(library lib${library}.a)
      endif()
      find_library(${library}_LIBRARY ${library})
      list(APPEND libraries ${${library}_LIBRARY})
    endforeach()
    if(_PROGRAM)
      find_program(${name}_PROGRAM ${_PROGRAM})
    endif()
    if(NOT "${${name}_INCLUDE_DIR};${libraries};${${name}_PROGRAM}" MATCHES "-NOTFOUND")
      target_include_directories(deps::${name} INTERFACE ${${name}_INCLUDE_DIR})
      target_link_libraries(deps::${name} INTERFACE ${libraries})
      return()
    endif()
  endif()

  if(ETINSPECT_SOURCES)
    string(TOUPPER ${name} upper)
    set(FETCHCONTENT_SOURCE_DIR_${upper} ${ETINSPECT_SOURCES}/${name})
  else()
    message(STATUS "Fetching ${name} from ${_URL}")
  endif()
  # Its own CMake project is left out, with its options, warnings and install rules.
  FetchContent_Declare(${name} URL ${_URL} URL_HASH SHA256=${_SHA256} SOURCE_SUBDIR no-project)
  FetchContent_MakeAvailable(${name})
  list(TRANSFORM _INCLUDE PREPEND ${${name}_SOURCE_DIR}/)
  target_include_directories(deps::${name} INTERFACE ${_INCLUDE})
  set(${name}_SOURCE_DIR ${${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

# Builds a fetched C library from its files, as the target `fetched_NAME`.
function(compile_fetched name)
  add_library(fetched_${name} STATIC ${ARGN})
  target_include_directories(fetched_${name} PRIVATE $<TARGET_PROPERTY:deps::${name},INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(fetched_${name} PRIVATE $<TARGET_PROPERTY:deps::${name},INTERFACE_COMPILE_DEFINITIONS>)
  target_compile_options(fetched_${name} PRIVATE -w)
  target_link_libraries(deps::${name} INTERFACE fetched_${name})
endfunction()

dependency(cli11 HEADERS CLI/CLI.hpp INCLUDE include
  URL https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.4.1.tar.gz
  SHA256 73b7ec52261ce8fe980a29df6b4ceb66243bb0b779451dbd3d014cfec9fdbb58)

dependency(fast_float HEADERS fast_float/fast_float.h INCLUDE include
  URL https://github.com/fastfloat/fast_float/archive/refs/tags/v8.0.0.tar.gz
  SHA256 f312f2dc34c61e665f4b132c0307d6f70ad9420185fa831911bc24408acf625d)

dependency(flatbuffers HEADERS flatbuffers/flatbuffers.h PROGRAM flatc INCLUDE include
  URL https://github.com/google/flatbuffers/archive/refs/tags/v23.5.26.tar.gz
  SHA256 1cce06b17cddd896b6d73cc047e36a254fb8df4d7ea18a46acf16c4c0cd3f3f3)
if(flatbuffers_SOURCE_DIR)
  # A project apart, so that it is built for this machine even in a cross build.
  set(FLATC ${FETCHCONTENT_BASE_DIR}/flatc/flatc)
  if(CMAKE_HOST_WIN32)
    string(APPEND FLATC .exe)
  endif()
  ExternalProject_Add(fetched_flatc
    SOURCE_DIR ${flatbuffers_SOURCE_DIR}
    BINARY_DIR ${FETCHCONTENT_BASE_DIR}/flatc
    CMAKE_ARGS -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM} -DFLATBUFFERS_BUILD_TESTS=OFF -DFLATBUFFERS_BUILD_FLATLIB=OFF
    BUILD_BYPRODUCTS ${FLATC}
    INSTALL_COMMAND "")
  set(FLATC_TARGET fetched_flatc)
else()
  set(FLATC ${flatbuffers_PROGRAM})
endif()

dependency(fmt HEADERS fmt/format.h INCLUDE include
  URL https://github.com/fmtlib/fmt/archive/refs/tags/10.1.1.tar.gz
  SHA256 78b8c0a72b1c35e4443a7e308df52498252d1cefc2b08c9a97bc9ee6cfe61f8b)
# Distributions ship no static fmt.
target_compile_definitions(deps::fmt INTERFACE FMT_HEADER_ONLY)
if(fmt_SOURCE_DIR)
  # Clang 20 rejects the way that this version checks format strings while compiling.
  target_compile_definitions(deps::fmt INTERFACE FMT_CONSTEVAL=)
endif()

dependency(nlohmann_json HEADERS nlohmann/json.hpp INCLUDE include
  URL https://github.com/nlohmann/json/archive/refs/tags/v3.11.3.tar.gz
  SHA256 0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406)

dependency(pcre2 HEADERS pcre2.h LIBRARIES pcre2-8
  URL https://github.com/PCRE2Project/pcre2/releases/download/pcre2-10.46/pcre2-10.46.tar.gz
  SHA256 8d28d7f2c3b970c3a4bf3776bcbb5adfc923183ce74bc8df1ebaad8c1985bd07)
target_compile_definitions(deps::pcre2 INTERFACE PCRE2_CODE_UNIT_WIDTH=8)
if(pcre2_SOURCE_DIR)
  set(configured ${PROJECT_BINARY_DIR}/pcre2)
  configure_file(${pcre2_SOURCE_DIR}/src/config.h.generic ${configured}/config.h COPYONLY)
  configure_file(${pcre2_SOURCE_DIR}/src/pcre2.h.generic ${configured}/pcre2.h COPYONLY)
  configure_file(${pcre2_SOURCE_DIR}/src/pcre2_chartables.c.dist ${configured}/chartables.c COPYONLY)
  file(GLOB files ${pcre2_SOURCE_DIR}/src/pcre2_*.c)
  # Programs, and files that the others include.
  list(FILTER files EXCLUDE REGEX "_(dftables|fuzzsupport|jit_test|jit_match|jit_misc|printint|ucptables)\\.c$")
  compile_fetched(pcre2 ${files} ${configured}/chartables.c)
  target_include_directories(deps::pcre2 INTERFACE ${configured})
  target_compile_definitions(deps::pcre2 INTERFACE PCRE2_STATIC)
  target_include_directories(fetched_pcre2 PRIVATE ${pcre2_SOURCE_DIR}/src)
  target_compile_definitions(fetched_pcre2 PRIVATE HAVE_CONFIG_H HAVE_MEMMOVE SUPPORT_PCRE2_8 SUPPORT_UNICODE)
endif()

dependency(protozero HEADERS protozero/pbf_writer.hpp INCLUDE include
  URL https://github.com/mapbox/protozero/archive/refs/tags/v1.7.1.tar.gz
  SHA256 27e0017d5b3ba06d646a3ec6391d5ccc8500db821be480aefd2e4ddc3de5ff99)

dependency(utf8proc HEADERS utf8proc.h LIBRARIES utf8proc INCLUDE .
  URL https://github.com/JuliaStrings/utf8proc/archive/refs/tags/v2.9.0.tar.gz
  SHA256 18c1626e9fc5a2e192311e36b3010bfc698078f692888940f1fa150547abb0c1)
if(utf8proc_SOURCE_DIR)
  compile_fetched(utf8proc ${utf8proc_SOURCE_DIR}/utf8proc.c)
  target_compile_definitions(deps::utf8proc INTERFACE UTF8PROC_STATIC)
endif()

dependency(utfcpp HEADERS utf8/unchecked.h SUFFIX utf8cpp INCLUDE source
  URL https://github.com/nemtrif/utfcpp/archive/refs/tags/v3.2.3.tar.gz
  SHA256 3ba9b0dbbff08767bdffe8f03b10e596ca351228862722e4c9d4d126d2865250)

# With minizip, which is among zlib's sources.
dependency(zlib HEADERS unzip.h SUFFIX minizip LIBRARIES minizip z INCLUDE . contrib/minizip
  URL https://github.com/madler/zlib/releases/download/v1.3.1/zlib-1.3.1.tar.gz
  SHA256 9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23)
if(zlib_SOURCE_DIR)
  set(files adler32 crc32 deflate inffast inflate inftrees trees zutil
            contrib/minizip/ioapi contrib/minizip/unzip contrib/minizip/zip)
  list(TRANSFORM files REPLACE ".+" "${zlib_SOURCE_DIR}/\\0.c")
  compile_fetched(zlib ${files})
endif()

if(ETINSPECT_TESTS)
  # Version 3 is a library, and version 2 one header.
  if(NOT ETINSPECT_FETCH)
    find_package(Catch2 3 QUIET)
  endif()
  if(NOT Catch2_FOUND)
    dependency(catch2 HEADERS catch2/catch.hpp INCLUDE single_include
      URL https://github.com/catchorg/Catch2/archive/refs/tags/v2.13.10.tar.gz
      SHA256 d54a712b7b1d7708bc7a819a8e6e47b2fde9536f487b89ccbca295072a7d9943)
  endif()
endif()
