# How the project's targets are put together.

function(tcbench_configure target)
  target_include_directories(${target} PRIVATE
      ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/released)
  target_compile_options(${target} PRIVATE
      $<$<CONFIG:>:-O3>  # A parent project that chose no build type.
      $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wshadow>
      $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>  # GCC 12 misfires inside std::string.
      $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wno-unknown-pragmas>)
  if(TCBENCH_WERROR)
    target_compile_options(${target} PRIVATE
        $<$<COMPILE_LANGUAGE:CXX>:-Werror>
        $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings -Xcompiler=-Werror -Xptxas=--warn-on-spills>)
  endif()
endfunction()

# Parsing these takes a third of a typical .cpp file's time. A compiler cache such as ccache would
# stop working with a precompiled header.
function(tcbench_precompile target)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    target_precompile_headers(${target} PRIVATE <algorithm> <array> <cmath> <deque> <filesystem> <functional>
        <map> <memory> <numeric> <optional> <set> <sstream> <string> <variant> <vector> <cuda_runtime_api.h> ${ARGN})
  endif()
endfunction()

# Every source under the directories, so that a new kernel is one new file.
function(tcbench_sources result)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE host)
  list(TRANSFORM ARGN APPEND /*.cu OUTPUT_VARIABLE device)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${device} ${host})
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# In the list `variable`, replaces the sources that match `pattern` by one file that includes them, so
# that their headers are parsed once: nvcc spends about 4 s on those. Their private names must differ.
# CMake's own unity builds take CUDA only from 3.31.
function(tcbench_bundle variable name pattern)
  set(members ${${variable}})
  list(FILTER members INCLUDE REGEX "/${pattern}$")
  if(NOT TCBENCH_BUNDLES OR NOT members)
    return()
  endif()
  set(bundle ${PROJECT_BINARY_DIR}/bundles/${name})
  list(TRANSFORM members REPLACE "(.+)" "#include \"\\1\"\n" OUTPUT_VARIABLE includes)
  string(JOIN "" text ${includes})
  file(CONFIGURE OUTPUT ${bundle} CONTENT "@text@" @ONLY)

  list(GET members 0 first)  # Its place keeps the order in which kernels register.
  list(FIND ${variable} ${first} place)
  list(INSERT ${variable} ${place} ${bundle})
  list(REMOVE_ITEM ${variable} ${members})
  set(${variable} ${${variable}} PARENT_SCOPE)
endfunction()

# Files named *_sm90.cu are compiled for Hopper alone: wgmma exists in no other instruction set.
# In a build for other cards, without_hopper.cpp takes their place.
function(tcbench_library target)
  set(sources ${ARGN})
  set(hopper_sources ${sources})
  list(FILTER hopper_sources INCLUDE REGEX "_sm90\\.cu$")
  list(FILTER sources EXCLUDE REGEX "_sm90\\.cu$")
  if(builds_for_hopper)
    list(FILTER sources EXCLUDE REGEX "/without_hopper\\.cpp$")
  endif()

  add_library(${target} STATIC ${sources})
  tcbench_configure(${target})
  set(profiled ${ARGN})  # A profiler's source view needs line numbers, which slow the compiler.
  list(FILTER profiled INCLUDE REGEX "/kernels/.*\\.cu$")
  set_property(SOURCE ${profiled} APPEND PROPERTY COMPILE_OPTIONS -lineinfo)
  if(hopper_sources AND builds_for_hopper)
    add_library(${target}_sm90 OBJECT ${hopper_sources})
    tcbench_configure(${target}_sm90)
    set_target_properties(${target}_sm90 PROPERTIES CUDA_ARCHITECTURES 90a-real)
    if(TCBENCH_WERROR)
      set_property(TARGET ${target}_sm90 PROPERTY CUDA_COMPILER_LAUNCHER
                   ${PROJECT_SOURCE_DIR}/cmake/reject_serialised_wgmma.sh ${CMAKE_CUDA_COMPILER_LAUNCHER})
    endif()
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_sm90>)
  endif()
endfunction()

# An interface library of the headers that users see, under include/tcbench in the build tree. Their
# includes gain the prefix tcbench/, so that a user's own utils/types.h cannot stand in for ours.
# headers.inc lists them for `bench`, which carries them to compile plugins anywhere.
function(tcbench_public_headers target)
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
       include/tcbench/*.h kernels/wrap/*.h kernels/ptx/*.cuh)
  list(APPEND headers kernels/kernel.h kernels/registration.h kernels/epilogue.h kernels/launch.cuh
       kernels/quantised/definition.h kernels/quantised/checkpoint.h)
  set(moved conv element matmul problem types workload)
  foreach(name cuda_check device_info errors integers)
    list(APPEND headers utils/${name}.h)
  endforeach()
  foreach(name IN LISTS moved ITEMS fusion scale_grids)
    list(APPEND headers utils/problem/${name}.h)
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  list(TRANSFORM moved REPLACE "(.+)" "utils/\\1.h")

  set(table "")
  foreach(header IN LISTS headers moved)
    if(header IN_LIST moved)  # A released path leads on to the header's own.
      string(REPLACE "utils/" "utils/problem/" text "#include \"${header}\"\n")
      file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/released/${header} CONTENT "@text@" @ONLY)
    else()
      file(READ ${PROJECT_SOURCE_DIR}/${header} text)
    endif()
    string(REPLACE "#include \"" "#include \"tcbench/" text "${text}")
    string(REPLACE "include/tcbench/" "" name ${header})
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/tcbench/${name} CONTENT "@text@" @ONLY)
    string(APPEND table "EmbeddedFile{\"tcbench/${name}\", R\"text(${text})text\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/headers.inc CONTENT "@table@" @ONLY)

  add_library(${target} INTERFACE)
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
  target_compile_features(${target} INTERFACE cxx_std_20)
  # Not cuda_std_20, which CMake 3.25.1 rejects.
  target_compile_options(${target} INTERFACE
      $<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<NOT:$<BOOL:$<TARGET_PROPERTY:CUDA_STANDARD>>>>:-std=c++20>)
  target_link_libraries(${target} INTERFACE CUDA::toolkit)
endfunction()

# Lets the target `#include "NAME.inc"` to get the file's text as a string literal.
function(tcbench_embed_text target file)
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${name}.inc CONTENT "R\"text(@text@)text\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()

# python_modules.inc lists the part of the Python package that `bench` carries, to run plugins anywhere.
function(tcbench_embed_python target)
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/scripts
       scripts/tcbench/__init__.py scripts/tcbench/plugin/*.py)
  set(table "")
  foreach(module IN LISTS modules)
    file(READ scripts/${module} text)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS scripts/${module})
    string(APPEND table "EmbeddedFile{\"${module}\", R\"text(${text})text\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/python_modules.inc CONTENT "@table@" @ONLY)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()

# Lists the cost model's parameters for each card in cards.inc, the default's first.
function(tcbench_embed_cards target)
  file(GLOB cards CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} kernels/gemm/cards/*.inc)
  list(PREPEND cards kernels/gemm/cards/h100-80gb-hbm3.inc)
  list(REMOVE_DUPLICATES cards)
  list(TRANSFORM cards REPLACE "(.+)" "#include \"\\1\"\n")
  string(JOIN "" text ${cards})
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/cards.inc CONTENT "@text@" @ONLY)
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
