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
read_page_files(script elements.js colors.js charts.js scatter.js flame.js table.js story.js graph_tree.js
                graph_layout.js graph_details.js graph.js profile.js diff.js trend.js size.js memory.js main.js)
read_page_files(LAYOUT_LIBRARY dagre/dagre.min.js)
file(READ ${PROJECT_SOURCE_DIR}/docs/licenses/dagre.txt LAYOUT_LICENCE)
string(REPLACE "{{style}}" "${style}" PAGE "${PAGE}")
string(REPLACE "{{script}}" "${script}" PAGE "${PAGE}")
configure_file(format/page_template.h.in ${generated}/page_template.h @ONLY)

add_library(etinspect_headers INTERFACE)
target_include_directories(etinspect_headers INTERFACE .)
target_include_directories(etinspect_headers SYSTEM INTERFACE ${generated})
target_link_libraries(etinspect_headers INTERFACE deps::fast_float deps::flatbuffers deps::fmt deps::nlohmann_json
                      deps::pcre2 deps::protozero deps::utf8proc deps::utfcpp deps::zlib Threads::Threads)

# Compiled apart, which keeps the system's macros out of the other files.
set(system $<IF:$<BOOL:${WIN32}>,windows,posix>)
add_library(etinspect_lib STATIC base/os/system_${system}.cpp base/os/launch_${system}.cpp)
target_link_libraries(etinspect_lib PUBLIC etinspect_headers)
foreach(stage IN LISTS ETINSPECT_STAGES)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${stage}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "(_test|_posix|_windows)\\.cpp$")
  add_library(etinspect_${stage} OBJECT)
  add_dependencies(etinspect_${stage} generated_headers)
  add_unity_sources(etinspect_${stage} ${stage} ${sources})
  target_link_libraries(etinspect_${stage} PRIVATE etinspect_headers)
  target_link_libraries(etinspect_lib PRIVATE etinspect_${stage})
endforeach()

if(ETINSPECT_QUICK)
  target_precompile_headers(etinspect_base PRIVATE testing/precompiled.h)
endif()

# Each page of code that is touched slows the start. Reports are much code that takes little time.
target_compile_options(etinspect_report PRIVATE $<$<CONFIG:Release>:-Os>)
if(ETINSPECT_STATIC)
  target_compile_options(etinspect_headers INTERFACE -ffunction-sections -fdata-sections)
  target_link_options(etinspect_lib PUBLIC -static LINKER:--gc-sections)
endif()
