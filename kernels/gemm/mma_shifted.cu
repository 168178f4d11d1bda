// A specialist for inputs that are not 16-byte aligned, from sm_80 on: small problems, where a
// repacking kernel would take as long as the product, and thin ones, where it would triple the
// traffic. Nothing is aligned on the way. cp.async brings lines as they lie, several steps ahead,
// and lanes pick their fragments out of shared memory an element at a time.

#include "kernels/gemm/output.cuh"
#include "kernels/gemm/rungs.h"
#include "kernels/gemm/shifted_input.cuh"
#include "kernels/gemm/variants.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/registry.h"

namespace tcbench::gemm_kernels {
namespace {

constexpr int kThreads = ShiftedTile::kThreads;

template <int Number>
constexpr ShiftedTile kTile = kShiftedTiles[Number];

/// Adds the products of 16 elements along K from `k` on, where the step has `depth`.
template <class T, class Wide, class Narrow, int Tall, int Long>
__device__ void multiply(const Wide& wide, uint32_t wide_tile, const Narrow& narrow,
                         uint32_t narrow_tile, int k, int depth, float (&sums)[Tall][Long][4]) {
  const int left = depth - k - threadIdx.x % 4 * 2;
  const uint32_t selectors[2] = {selector_for(left), selector_for(left - 8)};
  uint32_t b[Long][2];
#pragma unroll
  for (int i = 0; i < 2 * Long; ++i)
    b[i / 2][i % 2] = narrow.pair(narrow_tile, i / 2, k + i % 2 * 8, selectors[i % 2]);
#pragma unroll
  for (int i = 0; i < Tall; ++i) {
    uint32_t a[4];
#pragma unroll
    for (int j = 0; j < 4; ++j)
      a[j] = wide.pair(wide_tile, 2 * i + j % 2, k + j / 2 * 8, selectors[j / 2]);
#pragma unroll
    for (int j = 0; j < Long; ++j) mma_16x8x16<T>(sums[i][j], a, b[j]);
  }
}

/// A thread's outputs, which are in one row. Neighbouring threads take neighbouring rows.
template <int Number>
class ThreadOutputs {
 public:
  __device__ ThreadOutputs(const Output& c, const Work& work, bool transposed)
      : apart_(transposed ? kThreads / kOwn.narrow : kThreads / kOwn.wide) {
    const int rows = transposed ? kOwn.narrow : kOwn.wide, cols = kOwn.wide + kOwn.narrow - rows;
    const int col = transposed ? threadIdx.x / kOwn.narrow : threadIdx.x / kOwn.wide;
    const int place = threadIdx.x - col * rows, first_col = work.tile_n * cols;
    const int end = min(static_cast<int>(c.n) - first_col, cols);
    row_ = work.tile_m * rows + place;
    first_ = c.index(row_, first_col + col, work.layer);
    count_ = col < apart_ && row_ < c.m ? (end - col + apart_ - 1) >> (__ffs(apart_) - 1) : 0;
    staged_ = 4 * (transposed ? place * kPitch + col : col * kPitch + place);
    staged_apart_ = 4 * (transposed ? apart_ : apart_ * kPitch);
  }

  /// Adds up the groups' staged sums.
  template <class T>
  __device__ void store(Output c, uint32_t staged) const {
    constexpr int kMost = kOwn.wide / (kThreads / kOwn.narrow), kBatch = kMost < 8 ? kMost : 8;
    const int stride = apart_ * static_cast<int>(c.ld);
    staged += staged_;
    c.data = static_cast<T*>(c.data) + first_;
#pragma unroll 1
    for (int done = 0; done < kMost && done < count_; done += kBatch) {
      float sums[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i, staged += staged_apart_) {
        const float* const parts = &shared_at<float>(staged);
        sums[i] = *parts;
#pragma unroll
        for (int group = 1; group < kGroups; ++group) sums[i] += parts[group * kGroupFloats];
      }
      store_series_as<T>(c, 0, stride, count_ - done, sums, InRow{row_});
      c.data = static_cast<T*>(c.data) + kBatch * stride;
    }
  }

 private:
  static constexpr ShiftedTile kOwn = kTile<Number>;
  static constexpr int kGroups = kOwn.groups(), kGroupFloats = kOwn.group_floats(),
                       kPitch = kOwn.pitch();
  int apart_, row_, count_, staged_, staged_apart_;
  int64_t first_;
};

/// The product's `a` has the tile's wide side. If `transposed`, that is along C's columns.
template <int Number, bool WideAlongK, bool NarrowAlongK>
__global__ void __launch_bounds__(kThreads, kTile<Number>.blocks_per_sm())
    mma_shifted(const __grid_constant__ Product product, Schedule schedule, bool transposed) {
#if __CUDA_ARCH__ >= 800
  constexpr ShiftedTile kOwn = kTile<Number>;
  constexpr int kStages = ShiftedTile::kStages;
  constexpr int kWideBytes = kOwn.input_bytes(kOwn.wide, WideAlongK),
                kStageBytes = kWideBytes + kOwn.input_bytes(kOwn.narrow, NarrowAlongK);
  using Wide = ShiftedInput<WideAlongK, kOwn.wide, kOwn.warp_wide, kOwn.depth>;
  using Narrow = ShiftedInput<NarrowAlongK, kOwn.narrow, kOwn.warp_narrow, kOwn.depth>;
  extern __shared__ __align__(kPacketBytes) float memory[];
  // A shuffle tells the compiler that the value is the same in all lanes.
  const unsigned warp = __shfl_sync(kFullWarp, threadIdx.x / kWarpSize, 0);
  const int group = warp / kOwn.warps_across(), wide_place = warp * kOwn.warp_wide % kOwn.wide,
            narrow_place = warp * kOwn.warp_wide / kOwn.wide * kOwn.warp_narrow % kOwn.narrow;
  const Work work = schedule[blockIdx.x];
  const int first_k = work.first_step * kOwn.depth;
  const int depth = min(static_cast<int>(product.a.depth) - first_k, work.steps * kOwn.depth);
  Wide wide(product.a, (transposed ? work.tile_n : work.tile_m) * kOwn.wide, first_k, work.item,
            wide_place);
  Narrow narrow(product.b, (transposed ? work.tile_m : work.tile_n) * kOwn.narrow, first_k,
                work.item, narrow_place);
  const uint32_t stages = shared_address(memory);
  const auto stage_of = [=](unsigned step) { return stages + step % kStages * kStageBytes; };
  wide.announce(), narrow.announce();
  prefetch_bias(product.c);
  wait_for_previous_kernel();

  float sums[kOwn.warp_wide / 16][kOwn.warp_narrow / 8][4] = {};
  const auto add_step = [&]<class T>(T, int step) {
    const int step_depth = min(depth - step * kOwn.depth, kOwn.depth);
#pragma unroll 1
    for (int k = 16 * group; k < step_depth; k += 16 * kOwn.groups())
      multiply<T>(wide, stage_of(step), narrow, stage_of(step) + kWideBytes, k, step_depth, sums);
  };
  const auto await_step = [&] {
    work.steps < kStages - 1 ? wait_for_copies<0>() : wait_for_copies<kStages - 2>();
    __barrier_sync(0);  // Unlike __syncthreads, warps may reach it in different places.
  };
  // Between two barriers, half of the warps fetch and then multiply, and the others do the reverse.
  // So each half works while the other waits for its turn at shared memory.
  const bool fetches_first = warp < 4 && work.steps >= kStages;
  const bool is_f16 = product.element == Element::f16;
#pragma unroll 1
  for (int ahead = 0, step = !fetches_first - min(work.steps, kStages - 1); step < work.steps;
       ++step, ++ahead) {
    if (fetches_first && step >= 0) await_step();
    if (ahead < work.steps) {
      const uint32_t tiles = stage_of(ahead);
      const int k = ahead * kOwn.depth;
      const bool meets_end = wide.fetch(tiles, k);
      if (narrow.fetch(tiles + kWideBytes, k) || meets_end) [[unlikely]]
        wide.fetch_buffer_end(tiles, k), narrow.fetch_buffer_end(tiles + kWideBytes, k);
      wide.advance(), narrow.advance();
      if (ahead == work.steps - 1) allow_next_kernel();
    }
    commit_copies();
    if (step < 0) continue;
    if (!fetches_first) await_step();
    is_f16 ? add_step(half{}, step) : add_step(bfloat16{}, step);
  }

  float* const own = memory + group * kOwn.group_floats() +
                     (narrow_place + threadIdx.x % 4 * 2) * kOwn.pitch() +
                     Wide::position_at(wide_place + threadIdx.x % kWarpSize / 4);
  const ThreadOutputs<Number> outputs(product.c, work, transposed);
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kOwn.warp_wide / 8; ++i) {
#pragma unroll
    for (int j = 0; j < kOwn.warp_narrow / 4; ++j) {
      own[Wide::position_at(8 * i) + (j / 2 * 8 + j % 2) * kOwn.pitch()] =
          sums[i / 2][j / 2][i % 2 * 2 + j % 2];
    }
  }
  __syncthreads();
  with_output_type(product.c, [&]<class T>(T) { outputs.template store<T>(product.c, stages); });
#endif
}

template <int Number = 0>
auto kernel_for(const ShiftedTile* tile, bool wide_along_k, bool narrow_along_k) {
  if (wide_along_k && tile == &kShiftedTiles[Number])
    return narrow_along_k ? mma_shifted<Number, true, true> : mma_shifted<Number, true, false>;
  if constexpr (Number + 1 < kShiftedTiles.size()) {
    if (tile != &kShiftedTiles[Number])
      return kernel_for<Number + 1>(tile, wide_along_k, narrow_along_k);
  }
  return narrow_along_k ? mma_shifted<Number, false, true> : mma_shifted<Number, false, false>;
}

const YieldingRegistration kRegistration(specialist(
    "mma_shifted", "a batch or an unaligned input, where the product is small or thin, from sm_80,",
    needs_tensor_core_inputs, is_on<Path::mma_shifted>, {.batch = true, .epilogue = true}));

}  // namespace

Plan plan_mma_shifted(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                      Start start) {
  const ShiftedTile* const tile = shifted_tile(tiling);
  const bool transposed = tiling.rows < tiling.cols;
  const std::array<Input, 2> inputs = inputs_of(problem);
  const bool wide_along_k = inputs[transposed].along_k,
             narrow_along_k = inputs[!transposed].along_k;
  const auto kernel = kernel_for(tile, wide_along_k, narrow_along_k);
  const Schedule schedule =
      tile_schedule(problem, {tiling.rows, tiling.cols, tile->depth}, tiling.splits);
  const int bytes = tile->shared_bytes(wide_along_k, narrow_along_k, schedule.steps_per_split);
  return plan_product(problem, device, {.splits = schedule.splits, .start = start},
                      [=](Product product, bool dependent, cudaStream_t stream) {
                        if (transposed) std::swap(product.a, product.b);
                        const Launch shape{.grid = dim3(schedule.count()),
                                           .block = kThreads,
                                           .shared_bytes = bytes,
                                           .dependent = dependent};
                        launch(kernel, shape, stream, product, schedule, transposed);
                      });
}

}  // namespace tcbench::gemm_kernels
