# How the project's targets are put together.

function(tcbench_configure target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE
      $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wshadow>
      $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>  # GCC 12 misfires inside std::string.
      $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo -Xcompiler=-Wall,-Wno-unknown-pragmas>)
  if(TCBENCH_WERROR)
    target_compile_options(${target} PRIVATE
        $<$<COMPILE_LANGUAGE:CXX>:-Werror>
        $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings -Xcompiler=-Werror -Xptxas=--warn-on-spills>)
  endif()
endfunction()

# A library of every source under `directory`, so that a new kernel is one new file.
# Files named *_sm90.cu are compiled for Hopper alone: wgmma exists in no other instruction set.
function(tcbench_library target type directory)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${directory}/*.cpp ${directory}/*.cu)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  set(hopper_sources ${sources})
  list(FILTER hopper_sources INCLUDE REGEX "_sm90\\.cu$")
  list(FILTER sources EXCLUDE REGEX "_sm90\\.cu$")

  add_library(${target} ${type} ${sources})
  tcbench_configure(${target})
  if(hopper_sources)
    add_library(${target}_sm90 OBJECT ${hopper_sources})
    tcbench_configure(${target}_sm90)
    set_target_properties(${target}_sm90 PROPERTIES CUDA_ARCHITECTURES 90a-real)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_sm90>)
  endif()
endfunction()

# Lets the target `#include "NAME.inc"` to get the file's text as a string literal.
function(tcbench_embed_text target file)
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${name}.inc CONTENT "R\"text(@text@)text\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()

# The commit is read at every build, not at configure time, so that results never name a stale one.
function(tcbench_embed_version target)
  set(source ${PROJECT_BINARY_DIR}/generated/version.cpp)
  add_custom_target(tcbench_version BYPRODUCTS ${source} VERBATIM
      COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
              -DOUTPUT=${source} -P ${PROJECT_SOURCE_DIR}/cmake/WriteVersion.cmake)
  target_sources(${target} PRIVATE ${source})
  add_dependencies(${target} tcbench_version)
endfunction()
