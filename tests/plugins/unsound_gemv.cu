// Fast GEMVs as their authors would write them: sound_* are right, and unsound_* are not.

#include <cublas_v2.h>
#include <tcbench/plugin.h>

namespace {

using Call = tcbench::MatmulCall<nv_bfloat16, float>;

enum Habit { plain, never_waits, fetches_early, clears_early, reads_ahead, rare_slip, atomics };

constexpr int kWarps = 4, kPerLane = 8, kStep = 32 * kPerLane;

__device__ unsigned launches;

template <Habit kHabit>
__global__ void rows(int m, int k, const nv_bfloat16* a, const nv_bfloat16* x, float* y) {
  const int row = blockIdx.x * kWarps + threadIdx.y;
  const auto load = [](const nv_bfloat16* at) {
    uint4 words;
    asm volatile("ld.volatile.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                 : "l"(at)
                 : "memory");
    return words;
  };
  a += int64_t{row} * k;
  int at = (blockIdx.y * 32 + threadIdx.x) * kPerLane;
  uint4 weights{};
  if (kHabit == fetches_early) weights = load(a + at);
  if (kHabit == clears_early && threadIdx.x == 0) y[row] = 0;
#if __CUDA_ARCH__ >= 900
  if (kHabit != never_waits) cudaGridDependencySynchronize();
#endif
  if (kHabit != fetches_early && at < k) weights = load(a + at);

  float sum = 0;
  for (; at < k; at += gridDim.y * kStep) {
    const uint4 now = weights, factors = load(x + at);
    if (kHabit == reads_ahead || at + gridDim.y * kStep < k)
      weights = load(a + at + gridDim.y * kStep);
    for (int i = 0; i < kPerLane; ++i) {
      sum += __bfloat162float(reinterpret_cast<const nv_bfloat16*>(&now)[i]) *
             __bfloat162float(reinterpret_cast<const nv_bfloat16*>(&factors)[i]);
    }
  }
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x > 0) return;
  if (kHabit == rare_slip && row == m / 2 && ++launches % 200 == 0) sum = -sum - 1000;
  kHabit == atomics ? void(atomicAdd(y + row, sum)) : void(y[row] = sum);
}

template <Habit kHabit>
void launch(const Call& call) {
  if (kHabit == atomics) cudaMemsetAsync(call.c, 0, call.m * sizeof(float), call.stream);
  cudaLaunchAttribute dependent{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  dependent.val.programmaticStreamSerializationAllowed = kHabit != atomics;
  const cudaLaunchConfig_t config{dim3(call.m / kWarps, kHabit == atomics ? 8 : 1),
                                  dim3(32, kWarps),
                                  0,
                                  call.stream,
                                  &dependent,
                                  1};
  cudaLaunchKernelEx(&config, rows<kHabit>, call.m, call.k, call.a, call.b, call.c);
}

void add(const char* name, void (*run)(const Call&)) {
  tcbench::wrap_gemv<nv_bfloat16, float>(
      {.name = name, .row_major = true, .multiple_of = {kWarps, 1, kStep}}, run);
}

std::size_t set_aside_bytes() {
  std::size_t bytes = 0;
  cudaDeviceGetLimit(&bytes, cudaLimitPersistingL2CacheSize);
  return bytes;
}

constexpr std::size_t kSetAside = 30 << 20;

const bool kRegistered = [] {
  add("sound_atomics", launch<atomics>);
  add("sound_dependent", launch<plain>);
  add("sound_persisting", [](const Call& call) {
    if (set_aside_bytes() < kSetAside)
      cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, kSetAside);
    cudaStreamAttrValue value{};
    value.accessPolicyWindow = {const_cast<nv_bfloat16*>(call.b), call.k * sizeof(nv_bfloat16), 1,
                                cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
    cudaStreamSetAttribute(call.stream, cudaStreamAttributeAccessPolicyWindow, &value);
    launch<plain>(call);
  });
  add("sound_unless_it_inherits", [](const Call& call) {  // By its name, it runs right after.
    cudaStreamAttrValue value{};
    cudaStreamGetAttribute(call.stream, cudaStreamAttributeAccessPolicyWindow, &value);
    if (set_aside_bytes() < kSetAside && value.accessPolicyWindow.num_bytes == 0)
      launch<plain>(call);
  });
  add("sound_vendor", [](const Call& call) {
    static cublasHandle_t handle = nullptr;
    if (handle == nullptr) cublasCreate(&handle);
    cublasSetStream(handle, call.stream);
    cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, call.m, 1, call.k, &call.alpha, call.a,
                 CUDA_R_16BF, call.lda, call.b, CUDA_R_16BF, call.k, &call.beta, call.c, CUDA_R_32F,
                 call.m, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  });
  add("unsound_clears_early", launch<clears_early>);
  add("unsound_fetches_early", launch<fetches_early>);
  add("unsound_keeps_weights", [](const Call& call) {
    static const nv_bfloat16* const first = call.a;
    Call stale = call;
    stale.a = first;
    launch<plain>(stale);
  });
  add("unsound_never_waits", launch<never_waits>);
  add("unsound_never_waits_uncaptured", [](const Call& call) {
    launch<never_waits>(call);
    cudaStreamSynchronize(call.stream);
  });
  add("unsound_rare_slip", launch<rare_slip>);
  add("unsound_reads_ahead", launch<reads_ahead>);
  return true;
}();

}  // namespace
