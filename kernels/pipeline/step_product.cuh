#pragma once

#include "kernels/pipeline/tiling.h"
#include "kernels/ptx/wgmma.cuh"

namespace tcbench::pipeline {

/// Starts one step's products as a group: 64 columns by as many rows as `sums` covers.
template <class T, bool AlongKA, bool AlongKB>
struct StepProduct {
  template <class Sum, int Count>
  __device__ void operator()(Sum (&sums)[Count], uint32_t a_tile, uint32_t b_tile,
                             bool accumulate) const {
    const uint64_t a = wgmma_descriptor(a_tile, kPanelBytes),
                   b = wgmma_descriptor(b_tile, kPanelBytes);
    // Descriptors count in 16 bytes.
    constexpr int kAlongLine = 32 / 16, kAcrossLines = 16 * kLineBytes / 16;
    wgmma_fence();
#pragma unroll
    for (int i = 0; i < kStepDepth / 16; ++i) {
      wgmma<T, AlongKB, AlongKA>(sums, b + i * (AlongKB ? kAlongLine : kAcrossLines),
                                 a + i * (AlongKA ? kAlongLine : kAcrossLines),
                                 accumulate || i > 0);
    }
    wgmma_commit();
  }
};

/// Calls `main_loop(StepProduct<T, ...>{})`. The layout is part of the instruction, but the loop
/// around it is so short that one kernel holds them all.
template <class T, class MainLoop>
__device__ __forceinline__ void with_step_product(bool a_along_k, bool b_along_k,
                                                  MainLoop main_loop) {
  if (a_along_k) {
    b_along_k ? main_loop(StepProduct<T, true, true>{}) : main_loop(StepProduct<T, true, false>{});
  } else {
    b_along_k ? main_loop(StepProduct<T, false, true>{})
              : main_loop(StepProduct<T, false, false>{});
  }
}

/// The same for either 16-bit type.
template <class MainLoop>
__device__ __forceinline__ void with_step_product(Element element, bool a_along_k, bool b_along_k,
                                                  MainLoop main_loop) {
  element == Element::f16 ? with_step_product<half>(a_along_k, b_along_k, main_loop)
                          : with_step_product<bfloat16>(a_along_k, b_along_k, main_loop);
}

}  // namespace tcbench::pipeline
