add_executable(fuzz_readers readers.cpp)
target_link_libraries(fuzz_readers PRIVATE etinspect_cli etinspect_builders)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
target_compile_definitions(fuzz_readers PRIVATE ETINSPECT_TESTDATA="${PROJECT_SOURCE_DIR}/testdata")

add_executable(fuzz_seeds seeds.cpp)
target_link_libraries(fuzz_seeds PRIVATE etinspect_builders)

add_custom_target(fuzz DEPENDS fuzz_readers fuzz_seeds)
