// A specialist for inputs that are not 16-byte aligned, where repacking them would cost as much as
// the product: small problems, and thin ones. It aligns each packet in registers on its way to
// shared memory. It needs no cp.async, so it is also the fast path on sm_75.

#include "kernels/gemm/cost_model.h"
#include "kernels/gemm/expert_columns.cuh"
#include "kernels/gemm/output.cuh"
#include "kernels/gemm/rungs.h"
#include "kernels/gemm/swizzled_tile.cuh"
#include "kernels/gemm/variants.cuh"
#include "kernels/registry.h"

namespace tcbench::gemm_kernels {
namespace {

constexpr int kWarpSide = 32, kStepsAhead = 3;

TCBENCH_HOST_DEVICE constexpr int threads_for(int side) {
  return side * side / (kWarpSide * kWarpSide) * kWarpSize;
}

/// A thread's share of one input's next tile, while it is in flight.
template <bool AlongK, int Side>
struct Prefetch {
  using Cursor = TileCursor<AlongK, Side, threads_for(Side)>;
  Cursor cursor;
  Straddle<half> loaded[Cursor::kPackets];

  __device__ void load(const Input& input) {
    const auto* begin = static_cast<const half*>(input.data);
    const half* end = begin + input.span();
    // One test for all packets keeps their loads together; only a buffer's ends fail it.
    if (cursor.source(0) >= begin + 8 && cursor.source(Cursor::kPackets - 1) + 16 <= end) {
#pragma unroll
      for (int i = 0; i < Cursor::kPackets; ++i) {
        __builtin_assume(__isGlobal(cursor.source(i)));
        loaded[i] = Straddle<half>::load(cursor.source(i));
      }
    } else {
#pragma unroll
      for (int i = 0; i < Cursor::kPackets; ++i) {
        loaded[i] = Straddle<half>::load_within(cursor.source(i), cursor.count(i), begin, end);
      }
    }
  }

  /// Has L2 fetch a later step, since registers hold only one. Lines past K may be unmapped, and
  /// asking for those is very slow.
  __device__ void announce(int steps_ahead) const {
#pragma unroll
    for (int i = 0; i < Cursor::kPackets; ++i) {
      if (cursor.is_inside(i) && cursor.is_within_depth(i, steps_ahead))
        asm volatile("prefetch.global.L2 [%0];" ::"l"(cursor.source(i) +
                                                      steps_ahead * cursor.step_stride()));
    }
  }

  /// Only the last step can pass the end of K. Garbage past M or N spoils no sum that is stored.
  __device__ void store(std::byte* tile, bool is_last) {
    // The thread's lines are a multiple of 8 apart, and so are all misaligned alike.
    const int shift = misalignment(cursor.source(0));
    Packet<half> packets[Cursor::kPackets];
#pragma unroll
    for (int i = 0; i < Cursor::kPackets; ++i) packets[i] = loaded[i].extract(shift);
    if (is_last) {
#pragma unroll
      for (int i = 0; i < Cursor::kPackets; ++i) packets[i] = packets[i].first(cursor.count(i));
    }
#pragma unroll
    for (int i = 0; i < Cursor::kPackets; ++i)
      *reinterpret_cast<Packet<half>*>(tile + Cursor::offset(i)) = packets[i];
    cursor.advance();
  }
};

template <bool AlongKA, bool AlongKB, int kSide>
__global__ void __launch_bounds__(threads_for(kSide),
                                  kSide == kUnalignedTile.rows ? kUnalignedBlocksPerSm : 1)
    mma_unaligned(Product product, Schedule schedule) {
  constexpr int kTileBytes = kSide * kLineBytes, kAcross = kSide / kWarpSide;
  extern __shared__ __align__(128) std::byte memory[];
  const auto tiles = reinterpret_cast<std::byte(*)[2 * kTileBytes]>(memory);
  Work work = schedule[blockIdx.x];
  const auto [first_col, end_col] = columns_of<kSide>(product, work);
  if (first_col >= end_col) return;
  const int64_t first_row = int64_t{work.tile_m} * kSide;
  const unsigned warp = threadIdx.x / kWarpSize, row = warp / kAcross * kWarpSide,
                 col = warp % kAcross * kWarpSide;
  const bool has_sums = first_row + row < product.c.m && first_col + col < end_col;
  Prefetch<AlongKA, kSide> a{{product.a, first_row, work}};
  Prefetch<AlongKB, kSide> b{{product.b, first_col, work}};

  float sums[kWarpSide * kWarpSide / kWarpSize] = {};
  const auto multiply = [&]<class T>(T, uint32_t stage) {
#if __CUDA_ARCH__ >= 800
#pragma unroll
#else  // Or the largest tile spills.
#pragma unroll 1
#endif
    for (int k = 0; k < kStepDepth; k += 16) {
      WarpFragments<T, AlongKA, AlongKB, kWarpSide> fragments;
      fragments.load(stage + fragments.a_offset(row), stage + kTileBytes + fragments.b_offset(col),
                     k);
      fragments.multiply(sums, [](int) {});
    }
  };

#pragma unroll 1
  for (int step = 0; step < min(kStepsAhead, work.steps); ++step)
    a.announce(step), b.announce(step);
  prefetch_bias(product.c);
  wait_for_previous_kernel(a.cursor.source(0), misalignment(b.cursor.source(0)));
#pragma unroll 1
  for (int step = 0;; ++step) {  // Loads this step while it multiplies the one before.
    if (step < work.steps) {
      a.load(product.a);
      b.load(product.b);
      if (step + kStepsAhead < work.steps) a.announce(kStepsAhead), b.announce(kStepsAhead);
    }
    if (step > 0 && has_sums) {
      const uint32_t stage = shared_address(tiles[(step - 1) % 2]);
      product.element == Element::f16 ? multiply(half{}, stage) : multiply(bfloat16{}, stage);
    }
    if (step == work.steps) break;
    a.store(tiles[step % 2], step == work.steps - 1);
    b.store(tiles[step % 2] + kTileBytes, step == work.steps - 1);
    __syncthreads();
  }
  allow_next_kernel();
  Output c = product.c;
  c.n = end_col;
  store_warp_tile<1>(c, first_row + row, first_col + col, work.layer, sums,
                     reinterpret_cast<float*>(tiles[work.steps % 2] + warp * kPatchBytes));
}

const Registration kRegistration(MatmulKernel{
    .op = Op::gemm,
    .name = "mma_unaligned",
    .supports = needs_tensor_core_inputs,
    .plan = [](const Matmul& problem, const DeviceInfo& device) {
      return plan_mma_unaligned(problem, device, unaligned_tiling(problem, device),
                                Start::in_order);
    }});

}  // namespace

Plan plan_mma_unaligned(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                        Start start) {
  const int side = tiling.rows;
  // The loads dwarf the products in code size, so both types share a kernel.
  const TileKernel kernel = pick_variant(problem, [=](auto, auto a, auto b) -> TileKernel {
    return side == kUnalignedTile.rows ? mma_unaligned<a(), b(), kUnalignedTile.rows>
                                       : mma_unaligned<a(), b(), 2 * kUnalignedTile.rows>;
  });
  return plan_tiles(problem, device, {.start = start}, kernel,
                    tile_schedule(problem, {side, side, kStepDepth}, tiling.splits),
                    threads_for(side), 4 * side * kLineBytes);
}

}  // namespace tcbench::gemm_kernels
