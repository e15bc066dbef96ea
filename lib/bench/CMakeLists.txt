add_executable(etinspect_bench EXCLUDE_FROM_ALL)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_unity_sources(etinspect_bench bench ${sources})
target_link_libraries(etinspect_bench PRIVATE etinspect_builders)
# Built beside the tests, so that CI compiles it.
if(ETINSPECT_TESTS AND NOT ETINSPECT_QUICK)
  add_dependencies(etinspect_tests etinspect_bench)
endif()
add_custom_target(bench DEPENDS etinspect_bench inspect)
