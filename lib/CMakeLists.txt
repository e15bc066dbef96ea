find_package(Threads REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/generated)
file(GLOB schemas CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schemas/*.fbs)
foreach(schema IN LISTS schemas)
  get_filename_component(name ${schema} NAME_WE)
  list(APPEND schema_headers ${generated}/${name}_generated.h)
  add_custom_command(
    OUTPUT ${generated}/${name}_generated.h
    COMMAND ${FLATC} --cpp --scoped-enums -o ${generated} ${schema}
    DEPENDS ${schema} ${FLATC_TARGET})
endforeach()
add_custom_target(generated_headers DEPENDS ${schema_headers})

# The HTML report's files become one string. The scripts are joined in this order.
function(read_page_files variable)
  set(text "")
  foreach(name IN LISTS ARGN)
    file(READ format/page/${name} content)
    string(APPEND text "${content}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS format/page/${name})
  endforeach()
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()
read_page_files(PAGE page.html)
read_page_files(style page.css)
read_page_files(script elements.js charts.js scatter.js flame.js table.js profile.js diff.js size.js memory.js main.js)
string(REPLACE "{{style}}" "${style}" PAGE "${PAGE}")
string(REPLACE "{{script}}" "${script}" PAGE "${PAGE}")
configure_file(format/page_template.h.in ${generated}/page_template.h @ONLY)

add_library(etinspect_lib STATIC)
add_dependencies(etinspect_lib generated_headers)
foreach(stage IN LISTS ETINSPECT_STAGES)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${stage}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "(_test|/os_posix|/os_windows)\\.cpp$")
  add_unity_sources(etinspect_lib ${stage} ${sources})
endforeach()
# Reports are much code that takes little time, and each page of code that is touched slows the start.
set_source_files_properties( ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/etinspect_lib.dir/Unity/unity_report_cxx.cxx
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
# Compiled apart, which keeps the system's macros out of the other files.
if(WIN32)
  target_sources(etinspect_lib PRIVATE base/os_windows.cpp)
else()
  target_sources(etinspect_lib PRIVATE base/os_posix.cpp)
endif()
target_include_directories(etinspect_lib PUBLIC .)
target_include_directories(etinspect_lib SYSTEM PUBLIC ${generated})
target_link_libraries(etinspect_lib PUBLIC deps::fast_float deps::flatbuffers deps::fmt deps::nlohmann_json deps::pcre2
                      deps::protozero deps::utf8proc deps::utfcpp deps::zlib Threads::Threads)
if(ETINSPECT_STATIC)
  target_link_options(etinspect_lib PUBLIC -static LINKER:--gc-sections)
endif()
