cmake_minimum_required(VERSION 3.19)
project(etinspect VERSION 0.1.0 DESCRIPTION "Profile inspector for ExecuTorch" LANGUAGES C CXX)
if(MSVC)
  message(FATAL_ERROR "etinspect builds with GCC and Clang, not with MSVC. docs/install.md says how to make the Windows wheel.")
endif()

option(ETINSPECT_STATIC "Link statically where the system allows it: a faster start, and no dependencies" ON)
option(ETINSPECT_UNITY "Compile each stage as one unit" ON)
option(ETINSPECT_QUICK "Rebuild fast after a small change: a unit for each folder, and precompiled headers" OFF)
option(ETINSPECT_TESTS "Add the tests" OFF)
option(ETINSPECT_ALL_TESTS "Fail a test whose tool is missing, instead of skipping it" OFF)
option(ETINSPECT_WERROR "Treat warnings as errors" OFF)
option(ETINSPECT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(ETINSPECT_FUZZ "Add the libFuzzer target; needs clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
include(CheckLinkerFlag)
check_linker_flag(CXX -static LINKS_STATICALLY)
if(ETINSPECT_SANITIZE OR NOT LINKS_STATICALLY)
  set(ETINSPECT_STATIC OFF)
endif()

# The same answers on every processor: on Arm, `char` is unsigned and a fused multiply-add moves last digits.
add_compile_options(-fsigned-char -ffp-contract=off)

# Aggregates here are often initialized in part, on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
if(ETINSPECT_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC reports the first four falsely inside std::string, std::optional and fmt, and the last in unity builds.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized -Wno-stringop-overflow -Wno-array-bounds
                      -Wno-subobject-linkage)
endif()
if(ETINSPECT_SANITIZE)
  # A dump without its size prefix is read in place, unaligned.
  add_compile_options(-fsanitize=address,undefined -fno-sanitize=alignment -fno-sanitize-recover=all
                      -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
if(ETINSPECT_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

# Each stage compiles as one unit, which is several times faster than file by file: most of a file's time goes to
# the headers of the JSON and formatting libraries. So names that are private to a file must differ within a stage.
function(add_unity_sources target group)
  target_sources(${target} PRIVATE ${ARGN})
  foreach(source IN LISTS ARGN)
    if(ETINSPECT_QUICK)
      get_filename_component(folder ${source} ABSOLUTE)
      get_filename_component(folder ${folder} DIRECTORY)
      file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
      string(REPLACE / _ group ${folder})
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${ETINSPECT_UNITY} UNITY_BUILD_MODE GROUP)
  # The tests have precompiled headers of their own, with Catch2's.
  if(ETINSPECT_QUICK AND NOT target MATCHES "_(base|tests)$")
    target_precompile_headers(${target} REUSE_FROM etinspect_base)
  endif()
endfunction()

set(ETINSPECT_STAGES base model ops load backends link program time gate numerics compile advice table report format)

include(lib/dependencies.cmake)
add_subdirectory(lib)
add_subdirectory(cli)
enable_testing()
add_subdirectory(lib/testing)
add_subdirectory(lib/bench)
add_subdirectory(cli/manual)
add_subdirectory(cli/package)
if(ETINSPECT_FUZZ)
  add_subdirectory(lib/fuzz)
endif()
