# The system's packages where they exist, else pinned downloads.

include(FetchContent)

if(NOT benchmark_FOUND)
  set(benchmark_VERSION 1.9.4)
  message(STATUS "tcbench: fetching Google Benchmark ${benchmark_VERSION} (or install libbenchmark-dev)")
  set(BENCHMARK_ENABLE_TESTING OFF)
  set(BENCHMARK_ENABLE_INSTALL ${TCBENCH_INSTALL})  # The installed harness links it.
  set(BENCHMARK_ENABLE_WERROR OFF)
  FetchContent_Declare(benchmark SYSTEM GIT_REPOSITORY https://github.com/google/benchmark.git
                       GIT_TAG v${benchmark_VERSION} GIT_SHALLOW ON)
  FetchContent_MakeAvailable(benchmark)
endif()

if(TCBENCH_CUDNN)
  find_path(CUDNN_INCLUDE_DIR cudnn_graph.h HINTS ${CUDNN_ROOT} ENV CUDNN_ROOT ${CUDAToolkit_INCLUDE_DIRS}
            PATH_SUFFIXES include)
  find_library(CUDNN_LIBRARY NAMES cudnn libcudnn.so.9
               HINTS ${CUDNN_ROOT} ENV CUDNN_ROOT ${CUDAToolkit_LIBRARY_DIR} PATH_SUFFIXES lib lib64)
endif()
if(TCBENCH_CUDNN AND CUDNN_INCLUDE_DIR AND CUDNN_LIBRARY)
  set(has_cudnn ON)
else()
  set(has_cudnn OFF)
  message(STATUS "tcbench: no cuDNN 9 (see CUDNN_ROOT); convolution's baseline is unroll_cublas")
endif()

if(TCBENCH_TESTS)
  find_package(GTest QUIET)
  if(NOT GTest_FOUND)
    message(STATUS "tcbench: fetching GoogleTest (or install libgtest-dev)")
    set(INSTALL_GTEST OFF)
    set(BUILD_GMOCK OFF)
    FetchContent_Declare(googletest SYSTEM GIT_REPOSITORY https://github.com/google/googletest.git
                         GIT_TAG v1.15.2 GIT_SHALLOW ON)
    FetchContent_MakeAvailable(googletest)
  endif()
endif()
