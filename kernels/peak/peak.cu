#include "kernels/peak/peak.h"

#include "kernels/launch.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/ptx/packet.cuh"

namespace tcbench::peak {
namespace {

constexpr int kThreads = 256;
constexpr int kPacketsPerThread = 4;
constexpr int kBlockBytes = kThreads * kPacketsPerThread * kPacketBytes;
constexpr int kChains = 16;  // Independent sums, to cover the instructions' latency.
constexpr int kSteps = 4096;

// The data is finite, so the kernels' stores of an impossible result never happen. They keep the
// compiler from dropping the work.

/// Loads of normal priority, so that it also serves to empty L2.
__global__ void __launch_bounds__(kThreads) read_kernel(float* data) {
  const float* block = data + int64_t{blockIdx.x} * (kBlockBytes / 4);
  float sum = 0;
#pragma unroll
  for (int i = 0; i < kPacketsPerThread; ++i) {
    const Packet<float> packet = load_cached(block + (i * kThreads + threadIdx.x) * 4);
    sum += packet[0] + packet[1] + packet[2] + packet[3];
  }
  if (isnan(sum)) *data = 0;
}

__global__ void __launch_bounds__(kThreads) write_kernel(float4* data) {
  float4* block = data + int64_t{blockIdx.x} * (kBlockBytes / kPacketBytes);
#pragma unroll
  for (int i = 0; i < kPacketsPerThread; ++i) {
    const float value = __sinf(blockIdx.x + threadIdx.x + i);
    block[i * kThreads + threadIdx.x] = {value, value * 0.7f, value * -1.3f, value * 1.9f};
  }
}

__global__ void __launch_bounds__(kThreads) fma_kernel(float* data) {
  const float factor = __sinf(data[threadIdx.x]), term = data[kThreads + threadIdx.x];
  float sums[kChains];
#pragma unroll
  for (int i = 0; i < kChains; ++i) sums[i] = data[i];
#pragma unroll 32
  for (int step = 0; step < kSteps; ++step) {
#pragma unroll
    for (float& sum : sums) sum = fmaf(sum, factor, term);
  }
  for (const float sum : sums) {
    if (isnan(sum)) *data = 0;
  }
}

#define TCBENCH_MMA(SHAPE_AND_TYPES)                                              \
  asm volatile("mma.sync.aligned." SHAPE_AND_TYPES                                \
               " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])       \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

/// A product of 16 x 8 by 32 bytes of T. A float is taken as tf32.
template <class T>
__device__ void mma(float (&sums)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
  if constexpr (sizeof(T) == 2) mma_16x8x16<T>(sums, a, b);
#if __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) == 4) TCBENCH_MMA("m16n8k8.row.col.f32.tf32.tf32.f32");
#endif
#if __CUDA_ARCH__ >= 890
  if constexpr (sizeof(T) == 1) TCBENCH_MMA("m16n8k32.row.col.f32.e4m3.e4m3.f32");
#endif
}

template <class T>
__global__ void __launch_bounds__(kThreads) mma_kernel(float* data) {
  const Packet<float> a = load_cached(data + threadIdx.x * 4);
  const Packet<float> b = load_cached(data + (kThreads + threadIdx.x) * 4);
  float sums[kChains][4];
#pragma unroll
  for (int i = 0; i < kChains; ++i) sums[i][0] = sums[i][1] = sums[i][2] = sums[i][3] = i;
#pragma unroll 4
  for (int step = 0; step < kSteps / 16; ++step) {
#pragma unroll
    for (int i = 0; i < kChains; ++i) {
      mma<T>(sums[i], a.words, {b.words[i % 2 * 2], b.words[i % 2 * 2 + 1]});
    }
  }
  for (const auto& sum : sums) {
    if (isnan(sum[0] + sum[1] + sum[2] + sum[3])) *data = 0;
  }
}

template <class T>
Load load_of(void (*kernel)(T*), int64_t blocks, const Memory& memory, double amount) {
  return {[=](cudaStream_t stream) {
            launch(kernel, {.grid = dim3(blocks), .block = kThreads}, stream,
                   reinterpret_cast<T*>(memory.data));
          },
          amount};
}

}  // namespace

Load reading(const DeviceInfo& device, const Memory& memory) {
  if (!device.is_gpu()) return cpu_reading(memory);
  return load_of(read_kernel, memory.bytes / kBlockBytes, memory, memory.bytes);
}

Load writing(const DeviceInfo& device, const Memory& memory) {
  if (!device.is_gpu()) return cpu_writing(memory);
  return load_of(write_kernel, memory.bytes / kBlockBytes, memory, memory.bytes);
}

Load multiplying(const DeviceInfo& device, Element input, const Memory& memory) {
  if (!device.is_gpu()) return cpu_multiplying(memory);
  const int blocks = device.sm_count * 8;
  const double threads = static_cast<double>(blocks) * kThreads;
  if (input == Element::f32 ||
      ((input == Element::bf16 || input == Element::tf32) && device.arch < 80)) {
    return load_of(fma_kernel, blocks, memory, 2 * threads * kSteps * kChains);
  }
  if (device.is_hopper()) return wgmma_multiplying(device, input, memory);
  if (input == Element::e4m3 && device.arch < 89) input = Element::f16;  // It is converted to that.
  return load_of(
      with_any_type(input, []<class T>(T) { return mma_kernel<T>; }), blocks, memory,
      2.0 * 16 * 8 * (32 / size_of(input)) * (threads / kWarpSize) * (kSteps / 16) * kChains);
}

}  // namespace tcbench::peak
