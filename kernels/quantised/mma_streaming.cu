// Decoding with quantised weights, from sm_80 on. A short-lived block reads whole rows of the
// weight, and its warps take the chunks along K in turn; on Hopper, so may those of a cluster. Each
// warp keeps several chunks in flight, in stages of its own, so the main loop has no barrier. But
// 16 tokens weigh as much as 64 rows of 4 bits, so warps may form teams that share each chunk of
// the tokens. With many tokens it is only a fallback: it reads the weight once for each 32.
//
// threadIdx.x runs through a team, and threadIdx.y numbers the teams.

#include "kernels/gemm/expert_columns.cuh"
#include "kernels/gemm/output.cuh"
#include "kernels/ptx/barrier.cuh"
#include "kernels/quantised/fp8_reader.cuh"
#include "kernels/quantised/fragment_reader.cuh"
#include "kernels/quantised/rungs.h"

namespace tcbench::quantised_kernels {
namespace {

/// The teams' sums meet in shared memory: a line for each member and token.
template <int Rows, int Tokens>
class SlabSums {
 public:
  __device__ SlabSums(float* first, int team_floats, const Share& share)
      : first_(first),
        team_floats_(team_floats),
        share_(share),
        thread_(threadIdx.y * blockDim.x + threadIdx.x),
        threads_(blockDim.x * blockDim.y) {}

  __device__ void stage(const float (&sums)[Rows / kStripRows][Tokens / 8][4]) const {
    float* const own = first_ + threadIdx.y * team_floats_ +
                       (threadIdx.x % 4 * 2 * share_.team + share_.member) * kPitch +
                       threadIdx.x % kWarpSize / 4;
#pragma unroll
    for (int at = 0; at < Rows * Tokens / kWarpSize; ++at) {
      const int strip = at / 4 / (Tokens / 8), block = at / 4 % (Tokens / 8), i = at % 4;
      if (8 * block + threadIdx.x % 4 * 2 + i % 2 < share_.tokens)
        own[(8 * block + i % 2) * share_.team * kPitch + strip * kStripRows + i / 2 * 8] =
            sums[strip][block][i];
    }
  }

  /// Into the first team's.
  __device__ void add_teams() const {
#pragma unroll 1
    for (int quad = thread_; quad < lines() * Rows / 4; quad += threads_) {
      auto* const target =
          reinterpret_cast<float4*>(first_ + quad / (Rows / 4) * kPitch) + quad % (Rows / 4);
      float4 sum{};
#pragma unroll 4
      for (int team = 0; team < blockDim.y; ++team) add(sum, target[team * (team_floats_ / 4)]);
      *target = sum;
    }
  }

  /// A cluster's blocks take the outputs in turn.
  template <class T>
  __device__ void store(const Output& c, Divisor by_team) const {
    const bool gated = c.fusion == Fusion::swiglu;
    const int rows = Rows >> gated;
    const int64_t first_row = (share_.first_strip * kStripRows >> gated) - share_.member * rows;
#pragma unroll 1
    for (int output = blockIdx.y * threads_ + thread_; output < lines() * rows;
         output += gridDim.y * threads_) {
      const int line = output / (Rows / 2) >> !gated, place = output - line * rows;
      const float* const own = first_ + line * kPitch + place + (gated ? place / 8 * 8 : 0);
      float sum[1] = {over_blocks(own)};
      const int token = by_team.divide(line);
      const int64_t row = first_row + (line - token * share_.team) * rows + place;
      if (row >= c.m) continue;
      const int64_t index = c.index(row, share_.first_token + token, 0);
      if (gated) {
        static_cast<T*>(c.data)[index] =
            T(fast_swiglu(c.alpha * sum[0], c.alpha * over_blocks(own + 8)));
      } else {
        store_series_as<T>(c, index, 1, 1, sum, InRow{row});
      }
    }
  }

 private:
  static constexpr int kPitch = Rows + 4;

  __device__ int lines() const { return share_.tokens * share_.team; }

  __device__ static float over_blocks(const float* own) {
#if __CUDA_ARCH__ >= 900
    if (gridDim.y > 1) {
      float sum = 0;
#pragma unroll 2
      for (int rank = 0; rank < gridDim.y; ++rank)
        sum += *static_cast<const float*>(__cluster_map_shared_rank(own, rank));
      return sum;
    }
#endif
    return *own;
  }

  float* first_;
  int team_floats_;
  const Share& share_;
  int thread_, threads_;
};

/// False, and no meeting, where the block is alone.
template <bool Ordering>
__device__ bool meet_cluster() {
#if __CUDA_ARCH__ >= 900
  if (gridDim.y > 1) Ordering ? ordering_cluster_barrier() : cluster_barrier();
#endif
  return gridDim.y > 1;
}

/// It has `Blocks` of eight tokens.
template <class Reader, int Strips, int Blocks>
__global__ void __launch_bounds__(most_warps(Strips* kStripRows) * kWarpSize,
                                  Strips* Blocks == 1 ? 2 : 1)
    mma_streaming(const __grid_constant__ Product product, Schedule schedule, Reader reader,
                  int stage_bytes, Divisor by_team) {
  constexpr int kStages = stages_for(Strips * kStripRows);
  extern __shared__ float4 memory[];
  // A shuffle tells the compiler that the value is the same in all lanes.
  const int member = __shfl_sync(kFullWarp, threadIdx.x / kWarpSize, 0),
            place = __shfl_sync(kFullWarp, threadIdx.y, 0), team = blockDim.x / kWarpSize;
  const int stride = gridDim.y * blockDim.y, own = place * gridDim.y;
  Work work = schedule[blockIdx.x];
  const Columns columns = columns_of<8 * Blocks>(product, work);
  if (columns.first >= columns.end) return;
  const Share share{
      work.item,     (int64_t{work.tile_m} * team + member) * Strips,
      columns.first, static_cast<int>(min(columns.end - columns.first, int64_t{8 * Blocks})),
      member,        team};
  const uint32_t stages =
      shared_address(memory) + place * kStages * stage_bytes + member * reader.weight_bytes(Strips);
  const auto& sources = reader.template start<Strips>(product, share);
  const auto meet_team = [&] { team > 1 ? __syncthreads() : __syncwarp(); };
  prefetch_bias(product.c);
  wait_for_previous_kernel(product.a.data, work.tile_m | share.tokens);

  float sums[Strips][Blocks][4] = {};
#pragma unroll 1
  for (int turn = blockIdx.y - kStages * stride, stage = 0; turn < schedule.steps; turn += stride) {
    if (turn >= 0) {
      wait_for_copies<kStages - 1>();
      meet_team();
      if (turn + own < schedule.steps) reader.multiply(share, stages + stage * stage_bytes, sums);
      meet_team();
    }
    if (const int ahead = turn + own + kStages * stride; ahead < schedule.steps)
      reader.template fetch<Strips, Blocks>(sources, share, ahead, stages + stage * stage_bytes);
    commit_copies();
    if (++stage == kStages) stage = 0;
  }
  allow_next_kernel();

  const SlabSums<Strips * kStripRows, 8 * Blocks> staged(reinterpret_cast<float*>(memory),
                                                         kStages * stage_bytes / 4, share);
  staged.stage(sums);
  __syncthreads();
  staged.add_teams();
  if (!meet_cluster<true>()) __syncthreads();
  staged.template store<typename Reader::Output>(product.c, by_team);
  meet_cluster<false>();  // No block may exit while another reads its memory.
}

template <class Function>
auto with_reader(Types types, Function function) {
  if (is_scaled_fp8(types)) return function(std::type_identity<Fp8Reader>{});
  return with_decoder(types, [&]<class Decoder>(std::type_identity<Decoder>) {
    return function(std::type_identity<FragmentReader<Decoder>>{});
  });
}

template <class Reader>
auto kernel_for(const Slab& slab) {
  if (slab.tokens == 8)
    return slab.rows == 16 ? mma_streaming<Reader, 1, 1> : mma_streaming<Reader, 2, 1>;
  if (slab.rows <= 32)
    return slab.rows == 16 ? mma_streaming<Reader, 1, 2> : mma_streaming<Reader, 2, 2>;
  return slab.tokens == 16 ? mma_streaming<Reader, 4, 2> : mma_streaming<Reader, 4, 4>;
}

int stage_bytes_of(const Matmul& problem, const Slab& slab) {
  return with_reader(problem.types, [&]<class Reader>(std::type_identity<Reader>) {
    return Reader(problem, {})
        .stage_bytes(slab.team * slab.rows / kStripRows, std::min<int64_t>(problem.n, slab.tokens));
  });
}

}  // namespace

int streaming_shared_bytes(const Matmul& problem, const Slab& slab) {
  return stages_for(slab.rows) * stage_bytes_of(problem, slab);
}

Plan plan_streaming(const Matmul& problem, const DeviceInfo& device, const Slab& slab,
                    Start start) {
  const Schedule schedule =
      tile_schedule(problem, {slab.team * slab.rows, slab.tokens, kChunkDepth});
  const int stage_bytes = stage_bytes_of(problem, slab),
            bytes = slab.warps * streaming_shared_bytes(problem, slab);
  const auto multiply = [=](const Product& product, bool dependent, cudaStream_t stream) {
    const Launch shape{.grid = dim3(schedule.count(), slab.splits),
                       .block = dim3(slab.team * kWarpSize, slab.warps),
                       .shared_bytes = bytes,
                       .cluster = dim3(1, slab.splits),
                       .dependent = dependent};
    with_reader(problem.types, [&]<class Reader>(std::type_identity<Reader>) {
      launch(kernel_for<Reader>(slab), shape, stream, product, schedule,
             Reader(problem, product.scales), stage_bytes, Divisor(slab.team));
    });
  };
  return plan_around(
      problem, device,
      {.start = start, .reader = gemm_kernels::Reader::threads, .fusing = Fusing::all}, multiply);
}

}  // namespace tcbench::quantised_kernels
