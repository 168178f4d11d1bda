# `bench`, and the libraries with which a program builds its own.

tcbench_sources(runner_sources benchmarks)
list(FILTER runner_sources EXCLUDE REGEX "/main\\.cpp$")
if(NOT has_cudnn)
  list(FILTER harness_sources EXCLUDE REGEX "/cudnn_[^/]*$")
endif()
foreach(folder plugin report timing validation worker)
  tcbench_bundle(runner_sources ${folder}.cpp "benchmarks/${folder}/[^/]*\\.cpp")
endforeach()
tcbench_bundle(runner_sources benchmarks.cpp "benchmarks/[^/]*\\.cpp")
tcbench_bundle(runner_sources benchmarks.cu "benchmarks/(reference|timing|validation)/[^/]*\\.cu")
tcbench_bundle(harness_sources shapes.cpp "utils/shapes/[^/]*\\.cpp")
tcbench_bundle(harness_sources kernels/vendor_passes.cu "kernels/vendor/(cublas_grouped|epilogue_pass|unpacked)\\.cu")
tcbench_library(tcbench_runner ${runner_sources} ${harness_sources})
target_link_libraries(tcbench_runner PUBLIC tcbench_plugin CUDA::cublas CUDA::cublasLt benchmark::benchmark)
target_include_directories(tcbench_runner SYSTEM PRIVATE ${NLOHMANN_JSON_INCLUDE_DIR})
if(ZLIB_FOUND)
  target_link_libraries(tcbench_runner PRIVATE ZLIB::ZLIB)
else()
  target_sources(tcbench_runner PRIVATE $<TARGET_OBJECTS:tcbench_zlib>)
  target_include_directories(tcbench_runner SYSTEM PRIVATE ${tcbench_zlib_SOURCE_DIR})
endif()
if(has_cudnn)
  target_link_libraries(tcbench_runner PRIVATE ${CUDNN_LIBRARY})
  target_include_directories(tcbench_runner SYSTEM PRIVATE ${CUDNN_INCLUDE_DIR})
  set_source_files_properties(kernels/vendor/cudnn.cpp PROPERTIES COMPILE_DEFINITIONS TCBENCH_HAS_CUDNN)
endif()
tcbench_precompile(tcbench_runner <benchmark/benchmark.h>)
# None of this host code is timed, and it compiles a third faster so.
target_compile_options(tcbench_runner PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
target_compile_definitions(tcbench_runner PRIVATE TCBENCH_NVCC="${CMAKE_CUDA_COMPILER}"
    TCBENCH_MIN_TIME_HAS_UNIT=$<IF:$<VERSION_GREATER_EQUAL:${benchmark_VERSION},1.8>,true,false>)
tcbench_embed_text(tcbench_runner benchmarks/suites/headline-matmul.csv)
tcbench_embed_text(tcbench_runner benchmarks/suites/headline-conv.csv)
tcbench_embed_text(tcbench_runner benchmarks/suites/headline-models.csv)
tcbench_embed_text(tcbench_runner benchmarks/suites/headline-layers.csv)
tcbench_embed_text(tcbench_runner benchmarks/suites/headline-fused.csv)
tcbench_embed_text(tcbench_runner benchmarks/suites/headline-quantised.csv)
tcbench_embed_python(tcbench_runner)
tcbench_embed_version(tcbench_runner)

# Kernels register themselves, so nothing refers to them and a plain link would drop them.
# The export does not add the namespace inside this expression.
add_library(tcbench::runner ALIAS tcbench_runner)
add_library(tcbench_suite INTERFACE)
target_link_libraries(tcbench_suite INTERFACE
    tcbench_plugin "$<LINK_LIBRARY:WHOLE_ARCHIVE,tcbench::runner,tcbench::tcbench>")

tcbench_library(tcbench_harness benchmarks/main.cpp)
target_link_libraries(tcbench_harness PUBLIC tcbench_suite)
add_library(tcbench::harness ALIAS tcbench_harness)

# A parent project may well have a target named bench.
set(bench_target tcbench_bench)
if(PROJECT_IS_TOP_LEVEL)
  set(bench_target bench)
endif()
add_executable(${bench_target} benchmarks/main.cpp)
tcbench_configure(${bench_target})
target_link_libraries(${bench_target} PRIVATE tcbench_suite)
set_target_properties(${bench_target} PROPERTIES OUTPUT_NAME bench INSTALL_RPATH_USE_LINK_PATH ON)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

# Fits the cost model to a card: see scripts/tune.sh.
tcbench_sources(tuner_sources tuner)
add_executable(tcbench_tuner EXCLUDE_FROM_ALL ${tuner_sources})
tcbench_configure(tcbench_tuner)
target_link_libraries(tcbench_tuner PRIVATE tcbench_runner tcbench)
set_target_properties(tcbench_tuner PROPERTIES OUTPUT_NAME tuner)

# What a call of the library costs on the host.
add_executable(tcbench_host_cost EXCLUDE_FROM_ALL host_cost/main.cpp)
tcbench_configure(tcbench_host_cost)
target_link_libraries(tcbench_host_cost PRIVATE tcbench_runner tcbench)
set_target_properties(tcbench_host_cost PROPERTIES OUTPUT_NAME host_cost)
