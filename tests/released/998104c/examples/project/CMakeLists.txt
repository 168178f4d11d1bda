# A project of its own that uses tcbench: installed (-DCMAKE_PREFIX_PATH=PREFIX), or fetched
# (-DTCBENCH_GIT=URL).
cmake_minimum_required(VERSION 3.25)
project(uses_tcbench LANGUAGES CXX)

if(TCBENCH_GIT)
  include(FetchContent)
  FetchContent_Declare(tcbench GIT_REPOSITORY ${TCBENCH_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(tcbench)
else()
  find_package(tcbench REQUIRED)
endif()

add_executable(call_library call_library.cpp)
target_link_libraries(call_library PRIVATE tcbench::tcbench)

# A prebuilt plugin, for `bench --plugin=libmy_plugin.so`.
add_library(my_plugin MODULE ../cpu_gemm.cpp)
target_link_libraries(my_plugin PRIVATE tcbench::plugin)

# A `bench` with the kernel built in.
if(TARGET tcbench::harness)
  add_executable(my_bench ../cpu_gemm.cpp)
  target_link_libraries(my_bench PRIVATE tcbench::harness)
endif()
