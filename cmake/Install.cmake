# What `cmake --install` and CPack deliver.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tcbench)
function(tcbench_export set)
  foreach(target IN LISTS ARGN)
    string(REPLACE tcbench_ "" name ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  endforeach()
  install(TARGETS ${ARGN} EXPORT ${set} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${set} NAMESPACE tcbench:: DESTINATION ${package_dir})
endfunction()

tcbench_export(tcbench-library tcbench tcbench_plugin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

if(TCBENCH_HARNESS)
  tcbench_export(tcbench-harness tcbench_runner tcbench_suite tcbench_harness)
  install(TARGETS ${bench_target})

  # As in the checkout, scripts/ lies beside `bench`, and its commands beside their package.
  set(shared ${CMAKE_INSTALL_DATADIR}/tcbench)
  install(PROGRAMS scripts/plot.py scripts/compare.py scripts/merge.py scripts/slurm.sh
          DESTINATION ${shared}/scripts)
  install(DIRECTORY scripts/tcbench DESTINATION ${shared}/scripts PATTERN __pycache__ EXCLUDE)
  function(tcbench_install_link directory name target)
    file(RELATIVE_PATH relative /${directory} /${target})
    file(CREATE_LINK ${relative} ${PROJECT_BINARY_DIR}/links/${name} SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/links/${name} DESTINATION ${directory})
  endfunction()
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
  tcbench_install_link(${shared} bench ${CMAKE_INSTALL_BINDIR}/bench)
  foreach(script plot.py compare.py merge.py slurm.sh)
    cmake_path(GET script STEM name)
    tcbench_install_link(${CMAKE_INSTALL_BINDIR} tcbench-${name} ${shared}/scripts/${script})
  endforeach()
endif()

configure_package_config_file(cmake/tcbench-config.cmake.in tcbench-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(tcbench-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tcbench-config.cmake ${PROJECT_BINARY_DIR}/tcbench-config-version.cmake
        DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Validates and times tensor-core GEMV, GEMM and convolution")
  include(CPack)
endif()
