find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "(_test|/main|/parser)\\.cpp$")
add_library(etinspect_cli STATIC parser.cpp)
add_unity_sources(etinspect_cli commands ${sources})
target_include_directories(etinspect_cli PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(etinspect_cli PUBLIC ETINSPECT_VERSION="${PROJECT_VERSION}")
target_link_libraries(etinspect_cli PUBLIC etinspect_lib PRIVATE CLI11::CLI11)

add_executable(inspect main.cpp)
target_link_libraries(inspect PRIVATE etinspect_cli)
