add_executable(write_manual main.cpp)
target_link_libraries(write_manual PRIVATE etinspect_cli)
set(manual ${PROJECT_BINARY_DIR}/manual)
add_custom_command(
  OUTPUT ${manual}/inspect.1
  COMMAND write_manual ${manual}/inspect.1
  DEPENDS write_manual)
add_custom_target(manual_files ALL DEPENDS ${manual}/inspect.1)
