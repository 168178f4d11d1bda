# Finds the toolkit and settles which GPUs to build for.

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(TCBENCH_NVCC nvcc HINTS ENV CUDA_PATH ENV CUDA_HOME PATHS /usr/local/cuda /opt/cuda
               PATH_SUFFIXES bin)
  if(NOT TCBENCH_NVCC)
    message(FATAL_ERROR
        "tcbench needs the CUDA Toolkit (12.6 or later), and nvcc was not found. Install it from "
        "https://developer.nvidia.com/cuda-downloads, then put nvcc on PATH or set "
        "CUDACXX=/path/to/nvcc. Building needs no GPU and no driver.")
  endif()
  set(CMAKE_CUDA_COMPILER "${TCBENCH_NVCC}" CACHE FILEPATH "" FORCE)
endif()

set(architectures ${TCBENCH_ARCHITECTURES})
if(NOT architectures)
  set(architectures ${CMAKE_CUDA_ARCHITECTURES} $ENV{CUDAARCHS})
endif()
if(NOT architectures)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE cards ERROR_QUIET RESULT_VARIABLE status)
  if(status EQUAL 0)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" architectures "${cards}")
    string(REPLACE "." "" architectures "${architectures}")
    list(FILTER architectures EXCLUDE REGEX "^([1-6].|7[0-4])$")
  endif()
endif()
if(NOT architectures)
  set(architectures 90)
endif()
list(REMOVE_DUPLICATES architectures)
foreach(architecture IN LISTS architectures)
  if(NOT architecture MATCHES "^([0-9]+)a?(-real|-virtual)?$" OR CMAKE_MATCH_1 LESS 75)
    message(FATAL_ERROR "Cannot build for '${architecture}': give numbers from 75 up, such as 80;90")
  endif()
endforeach()
set(builds_for_hopper OFF)
if(architectures MATCHES "(^|;)90")
  set(builds_for_hopper ON)
endif()
message(STATUS "tcbench: building for GPU architectures ${architectures}")

# A normal variable, so that the cache keeps telling a request from a detected value.
set(CMAKE_CUDA_ARCHITECTURES ${architectures})
enable_language(CUDA)
find_package(CUDAToolkit 12.5 REQUIRED)

# CMake learned in 3.25.2 that nvcc has C++20; Debian 12 ships 3.25.1.
if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
