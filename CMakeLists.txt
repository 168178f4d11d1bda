cmake_minimum_required(VERSION 3.25)
project(tcbench VERSION 0.1.0 LANGUAGES CXX)

option(TCBENCH_TESTS "Define the test targets" OFF)
option(TCBENCH_WERROR "Treat warnings and register spills as errors" OFF)
option(TCBENCH_CUDNN "Use cuDNN, if it is found, as the baseline for convolution" ON)
set(TCBENCH_ARCHITECTURES "" CACHE STRING
    "GPUs to build for, such as 75;80;90. Empty: the cards present, or Hopper if there are none")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(cmake/Cuda.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

tcbench_library(tcbench_utils STATIC utils)
target_link_libraries(tcbench_utils PUBLIC CUDA::cudart_static)

tcbench_library(tcbench_init STATIC init)
target_link_libraries(tcbench_init PUBLIC tcbench_utils ${CMAKE_DL_LIBS})

tcbench_library(tcbench_kernel_archive STATIC kernels)
target_link_libraries(tcbench_kernel_archive PUBLIC tcbench_utils CUDA::cublas CUDA::cublasLt)
if(TARGET tcbench_cudnn)
  target_link_libraries(tcbench_kernel_archive PRIVATE tcbench_cudnn)
  set_source_files_properties(kernels/vendor/cudnn.cpp PROPERTIES COMPILE_DEFINITIONS TCBENCH_HAS_CUDNN)
endif()
# Kernels register themselves, so nothing refers to them and a plain link would drop them.
add_library(tcbench_kernels INTERFACE)
target_link_libraries(tcbench_kernels INTERFACE "$<LINK_LIBRARY:WHOLE_ARCHIVE,tcbench_kernel_archive>")

tcbench_library(tcbench_harness STATIC benchmarks)
target_link_libraries(tcbench_harness PUBLIC tcbench_kernels tcbench_init benchmark::benchmark)
# None of this host code is timed, and it compiles a third faster so.
target_compile_options(tcbench_harness PRIVATE $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>)
set_source_files_properties(benchmarks/google_flags.cpp PROPERTIES COMPILE_DEFINITIONS
    TCBENCH_MIN_TIME_HAS_UNIT=$<IF:$<VERSION_GREATER_EQUAL:${benchmark_VERSION},1.8>,true,false>)
tcbench_embed_text(tcbench_harness benchmarks/suites/headline-matmul.csv)
tcbench_embed_text(tcbench_harness benchmarks/suites/headline-conv.csv)
tcbench_embed_version(tcbench_harness)

add_library(tcbench_main OBJECT benchmarks/main.cpp)
tcbench_configure(tcbench_main)
target_link_libraries(tcbench_main PUBLIC tcbench_harness)

add_executable(bench)
target_link_libraries(bench PRIVATE tcbench_main)

if(TCBENCH_TESTS)
  add_subdirectory(tests)
endif()
