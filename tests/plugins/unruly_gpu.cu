// A plugin of GPU kernels: dies_* and fails_* are faulty, and the others right but unusual.

#include <cublas_v2.h>
#include <tcbench/plugin.h>

#include <cstdlib>

namespace {

using Call = tcbench::MatmulCall<float, float>;

__global__ void multiply(int m, int k, const float* a, const float* b, float* c) {
  const int row = threadIdx.x, col = blockIdx.x;
  float sum = 0;
  for (int i = 0; i < k; ++i) sum += a[i * m + row] * b[col * k + i];
  c[col * m + row] = sum;
}

/// About ten seconds, so that it ends by itself whatever becomes of the test.
__global__ void spin() {
  for (const long long start = clock64(); clock64() - start < 20'000'000'000;) {
  }
}

void launch(const Call& call, cudaStream_t stream) {
  multiply<<<call.n, call.m, 0, stream>>>(call.m, call.k, call.a, call.b, call.c);
}

void add(const char* name, void (*run)(const Call&)) {
  tcbench::wrap_gemm<float>(
      {.name = name, .takes = [](const auto& sizes) { return sizes.m <= 1024; }}, run);
}

const bool kRegistered = [] {
  add("dies_by_hang", [](const Call& call) { spin<<<1, 1, 0, call.stream>>>(); });
  add("dies_by_illegal_access",
      [](const Call& call) { multiply<<<1, 1, 0, call.stream>>>(1, 1, call.a, call.b, nullptr); });
  add("fails_to_launch", [](const Call& call) {
    launch(call, call.stream);
    spin<<<1, 4096, 0, call.stream>>>();
  });
  add("names_no_stream", [](const Call& call) { launch(call, nullptr); });
  add("synchronises_or_exits", [](const Call& call) {
    launch(call, call.stream);
    if (cudaDeviceSynchronize() != cudaSuccess) std::exit(1);
  });
  add("uses_the_legacy_stream", [](const Call& call) { launch(call, cudaStreamLegacy); });
  add("wraps_cublas", [](const Call& call) {
    static cublasHandle_t handle = nullptr;
    if (handle == nullptr) cublasCreate(&handle);
    cublasSetStream(handle, call.stream);
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, call.m, call.n, call.k, &call.alpha, call.a,
                call.lda, call.b, call.ldb, &call.beta, call.c, call.ldc);
  });
  return true;
}();

}  // namespace
