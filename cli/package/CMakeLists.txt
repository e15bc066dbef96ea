# What the wheel, `cmake --install` and the system packages hold. The library stays internal.

# Another program is often called `inspect`, so everything is installed as `etinspect` too.
set(names inspect etinspect)
set(stripped ${PROJECT_BINARY_DIR}/stripped/etinspect)
add_custom_command(
  OUTPUT ${stripped}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/stripped
  COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:inspect> ${stripped}
  COMMAND ${CMAKE_STRIP} ${stripped}
  DEPENDS inspect)
add_custom_target(stripped_program ALL DEPENDS ${stripped})

# install_completions(SHARE_FOLDER [INSTALL ARGUMENT...])
function(install_completions share)
  foreach(name IN LISTS names)
    install(FILES completions/inspect.bash DESTINATION ${share}/bash-completion/completions RENAME ${name} ${ARGN})
    install(FILES completions/inspect.fish DESTINATION ${share}/fish/vendor_completions.d RENAME ${name}.fish ${ARGN})
  endforeach()
  install(FILES completions/inspect.zsh DESTINATION ${share}/zsh/site-functions RENAME _etinspect ${ARGN})
endfunction()

# pip copies a wheel's scripts to the PATH as they are, so no Python starts in front of the program.
if(SKBUILD)
  foreach(name IN LISTS names)
    install(PROGRAMS ${stripped} DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME ${name}${CMAKE_EXECUTABLE_SUFFIX}
            COMPONENT wheel EXCLUDE_FROM_ALL)
  endforeach()
  install_completions(${SKBUILD_DATA_DIR}/share COMPONENT wheel EXCLUDE_FROM_ALL)
endif()

include(GNUInstallDirs)
set(manual ${PROJECT_BINARY_DIR}/manual)
set(data ${CMAKE_INSTALL_DATADIR})
foreach(name IN LISTS names)
  install(PROGRAMS ${stripped} DESTINATION ${CMAKE_INSTALL_BINDIR} RENAME ${name}${CMAKE_EXECUTABLE_SUFFIX})
  install(FILES ${manual}/inspect.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 RENAME ${name}.1)
endforeach()
install_completions(${data})
# Debian's zsh looks here for the completions of packages.
install(FILES completions/inspect.zsh DESTINATION ${data}/zsh/vendor-completions RENAME _etinspect)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/schemas DESTINATION ${data}/etinspect FILES_MATCHING PATTERN *.json PATTERN *.fbs)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR} PATTERN *_test.py EXCLUDE)

set(CPACK_GENERATOR TGZ)
find_program(DPKG dpkg)
if(DPKG)
  list(APPEND CPACK_GENERATOR DEB)
endif()
string(TOLOWER "etinspect-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" CPACK_PACKAGE_FILE_NAME)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The etinspect authors")
set(CPACK_PACKAGE_DESCRIPTION "Shows where an ExecuTorch model's time goes, from ETDump and ETRecord files.")
include(CPack)
