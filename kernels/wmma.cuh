#pragma once

// Parts shared by the WMMA rungs.

#include <mma.h>

#include "kernels/launch.cuh"
#include "kernels/ptx/mma.cuh"

namespace tcbench {

namespace wmma = nvcuda::wmma;

/// The side of a fragment.
inline constexpr int kFragment = 16;
/// The alignment, in bytes, that WMMA needs of a fragment's address.
inline constexpr int kFragmentAlignment = 32;

template <bool Transposed>
using WmmaLayout = std::conditional_t<Transposed, wmma::row_major, wmma::col_major>;

template <class T, bool Transposed>
using FragmentA =
    wmma::fragment<wmma::matrix_a, kFragment, kFragment, kFragment, T, WmmaLayout<Transposed>>;
template <class T, bool Transposed>
using FragmentB =
    wmma::fragment<wmma::matrix_b, kFragment, kFragment, kFragment, T, WmmaLayout<Transposed>>;
template <class Sum>
using FragmentC = wmma::fragment<wmma::accumulator, kFragment, kFragment, kFragment, Sum>;

/// Loads the fragment at `source`, which has `lines` columns of `length` elements left. A whole,
/// aligned fragment comes straight from global memory. Any other is first copied to `staging`, a
/// fragment's worth of the warp's own shared memory, and filled up with zeros.
template <class Fragment, class T>
__device__ void load_fragment(Fragment& fragment, const T* source, int64_t ld, int64_t length,
                              int64_t lines, T* staging) {
  const bool aligned = reinterpret_cast<uintptr_t>(source) % kFragmentAlignment == 0 &&
                       ld % 8 == 0 && ld < (1 << 26);  // WMMA's strides are 32-bit.
  if (aligned && length >= kFragment && lines >= kFragment) {
    wmma::load_matrix_sync(fragment, source, static_cast<unsigned>(ld));
    return;
  }
  for (int i = threadIdx.x % kWarpSize; i < kFragment * kFragment; i += kWarpSize) {
    const int line = i / kFragment, along = i % kFragment;
    staging[i] = line < lines && along < length ? source[line * ld + along] : T(0.0f);
  }
  __syncwarp();
  wmma::load_matrix_sync(fragment, staging, kFragment);
  __syncwarp();
}

}  // namespace tcbench
