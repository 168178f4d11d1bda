// Scaled e4m3 on the pipeline. As in wgmma_fp8, each step of 128 starts from 0 and CUDA cores add
// its result to fp32 sums; here they multiply as they add. Tiles keep to the weight's blocks, so a
// step has at most 256 factors, each a token's scale times a block's. The producers work those out,
// and leave them in the stage in the order in which the consumers' lanes want them. Plain loads let
// an expert start at any token.
//
// In a transposed tile the tokens come in steps of 16, but a thread has up to 64 of them. Otherwise
// it has two, and a step's factors are one load.

#include "kernels/quantised/fp8_scales.h"
#include "kernels/quantised/on_pipeline.cuh"

namespace tcbench::quantised_kernels {
namespace {

struct alignas(16) FourFactors {
  float values[4];
};

template <bool Transposed>
class Fp8Feed {
 public:
  static constexpr int kDepth = kLineBytes, kWarps = 3;
  static constexpr int kBlocks = Transposed ? 1 : 2, kTokens = 8 / kBlocks;  ///< For each lane.
  struct Scales {
    float of_blocks[kBlocks], of_tokens[kTokens];
  };

  static int lines_for(int cols) {
    return cols + kWarpSize * kBlocks * kTokens * sizeof(float) / kLineBytes;
  }

  Fp8Feed(const Matmul& problem, const Product& product, int cols)
      : cols_(cols),
        last_row_(static_cast<int>(problem.m - 1)),
        last_token_(static_cast<int>(problem.n - 1)),
        scales_(problem, product.scales) {
    const Input& input = Transposed ? product.a : product.b;
    map_ = TileLoader(input, cols).map_of(input, Element::e4m3);
  }

  __device__ void prefetch(int warp) const {
    if (warp == 2) prefetch_tensor_map(map_);
  }

  __device__ Scales read_ahead(const Span& span, int step) const {
    Scales own;
#pragma unroll
    for (int i = 0; i < kBlocks; ++i) {
      const int row = min((Transposed ? span.col : span.row) + i * kScaleBlock, last_row_);
      update_if(scales_.has_blocks(), 0, own.of_blocks[i] = 1,
                scales_.of_row(span.expert, row, step));
    }
    const int first = Transposed ? span.row : span.col, token = first + first_token_of(lane_here());
    const int left = min(first + (Transposed ? span.lines : cols_) - 1, last_token_) - token;
    const float* const source = scales_.of_token(token, step);
#pragma unroll
    for (int i = 0; i < kTokens; ++i) {
      const int further = Transposed ? i * kWarpSize : i / 2 * kConsumerCols + i % 2 * 8;
      own.of_tokens[i] = load_if(further <= left, source + further);
    }
    return own;
  }

  __device__ void load(const Span& span, int step, uint32_t target, Barrier full) const {
    full.expect((span.lines + cols_) * kLineBytes);
    const MatrixPoint corner{step * kDepth, span.col, span.expert};
    span.reads_once ? tma_load_once(target, map_, corner, full)
                    : tma_load(target, map_, corner, full);
  }

  __device__ void finish(const Scales& own, const Span& /*span*/, uint32_t target,
                         Barrier full) const {
    target += cols_ * kLineBytes;
    const auto& [blocks, tokens] = own;
#pragma unroll
    for (int i = 0; i < kTokens; i += kBlocks) {
      if constexpr (Transposed) {
        shared_floats(target)[i * kWarpSize + lane_here()] = blocks[0] * tokens[i];
      } else {
        shared_at<FourFactors>(target + (i / 2 * kWarpSize + lane_here()) * sizeof(FourFactors)) = {
            {blocks[0] * tokens[i], blocks[0] * tokens[i + 1], blocks[1] * tokens[i],
             blocks[1] * tokens[i + 1]}};
      }
    }
    full.arrive();
  }

 private:
  /// Transposed, a consumer's lane t has 2t, 2t + 1, 2t + 8 and 2t + 9 of each 16 tokens.
  /// Neighbours change places, so that a factor is not in the register bank of its sums. Otherwise
  /// its lanes 4g to 4g + 3 have g and g + 8.
  __device__ static int first_token_of(int lane) {
    if (!Transposed) return lane / 8 * 16 + lane % 8;
    return lane / 16 * 16 + lane % 16 / 4 * 2 + lane % 4 / 2 * 8 + (1 - lane % 2);
  }

  int cols_, last_row_, last_token_;
  Fp8Scales scales_;
  CUtensorMap map_{};
};

template <bool Transposed>
struct ScalingSteps {
  using Output = bfloat16;
  static constexpr bool kTransposed = Transposed;
  static constexpr StageUse kStageUse = StageUse::by_lanes;
  int factors_offset;

  ScalingSteps(const Matmul& /*problem*/, int cols) : factors_offset(cols * kLineBytes) {}

  template <int Count>
  __device__ __forceinline__ void add(Consumer& consumer, int /*first_step*/, int steps,
                                      float (&sums)[Count]) const {
    // There are no registers for a whole second set of a tall tile's sums, so it goes in halves.
    constexpr int kPart = Count <= 80 ? Count : Count / 2;
    Ring& ring = consumer.ring;
    const uint32_t own =
        factors_offset +
        (Transposed ? lane_here() % 4 : consumer.warp * 8 + lane_here() / 4) * sizeof(FourFactors);
#pragma unroll 1
    for (int step = 0; step < steps; ++step) {
      ring.full(ring.stage).wait(ring.parity);
      add_part<0, kPart>(consumer, ring.tiles(ring.stage) + own, sums);
      if constexpr (kPart < Count)
        add_part<kPart, kPart>(consumer, ring.tiles(ring.stage) + own, sums);
      ring.advance();
    }
  }

 private:
  template <int First, int Size, int Count>
  __device__ __forceinline__ static void add_part(const Consumer& consumer, uint32_t factors,
                                                  float (&sums)[Count]) {
    float part[Size];
    StepProduct<float8, true, true>{}(part, consumer.a_tile() + 2 * First * kLineBytes,
                                      consumer.b_tile(), false);
    // Transposed, four factors serve eight sums. The first are loaded while the tensor cores work.
    constexpr int kBegin = Transposed ? First / 8 : 0,
                  kEnd = Transposed ? ceil_div(First + Size, 8) : 1;
    constexpr int kAhead = 3, kEarlyEnd = kBegin + kAhead < kEnd ? kBegin + kAhead : kEnd;
    FourFactors fours[kEnd];
    const auto load = [&](int i) {
      fours[i] = shared_at<FourFactors>(factors + i * 4 * sizeof(FourFactors));
    };
    const auto release = [&] {
      if (First + Size == Count) consumer.ring.release_by_lanes(consumer.ring.stage);
    };
#pragma unroll
    for (int i = kBegin; i < kEarlyEnd; ++i) load(i);
    wgmma_wait<0>();
    pin_registers(part);
    if (kEarlyEnd == kEnd) release();
#pragma unroll
    for (int i = First; i < First + Size; ++i) {
      sums[i] +=
          part[i - First] * (Transposed ? fours[i / 8].values[i % 8 / 4 * 2 + 1 - i % 2]
                                        : fours[0].values[2 * First / kScaleBlock * 2 + i / 2 % 2]);
      if (i % 8 == 7 && i / 8 + kAhead < kEnd) load(i / 8 + kAhead);
    }
    if (kEarlyEnd < kEnd) release();
  }
};

/// The scales of the weight's rows are the same in every step, so they are applied last.
template <bool Transposed>
class RowScalingEpilogue : public MatrixEpilogue<bfloat16, Transposed> {
  using Stores = MatrixEpilogue<bfloat16, Transposed>;

 public:
  RowScalingEpilogue(const Matmul& problem, const Product& product, const Tiling& tiling,
                     const Schedule& schedule, const SharedLayout& layout)
      : Stores(product.c, tiling, schedule, layout, true),
        scales_(problem.types == Types::e4m3_row_bf16 ? product.scales.a : nullptr),
        rows_(static_cast<int>(problem.m)) {}

  /// A rehearsal would read the scales before the previous kernel has written them.
  __device__ bool rehearses(const Consumer& consumer) const {
    return scales_ == nullptr && Stores::rehearses(consumer);
  }

  template <int Count>
  __device__ __forceinline__ void store(Consumer& consumer, const Tiling& tiling,
                                        const typename Stores::Place& place,
                                        float (&sums)[Count]) const {
    if (scales_ != nullptr) {
      const int strip = tiling.summing == Summing::in_cluster ? consumer.warp * kWarpCols : 0;
      const int first =
          place.strip.row + (Transposed ? strip + lane_here() / 4 : lane_here() % 4 * 2);
      float scales[Transposed ? 2 : Count / 2];
#pragma unroll
      for (int i = 0; i < (Transposed ? 2 : Count / 2); ++i) {
        const int further = Transposed ? 8 * i : i / 2 * 8 + i % 2;
        scales[i] = load_if(further < rows_ - first, scales_ + first + further);
      }
#pragma unroll
      for (int i = 0; i < Count; ++i) sums[i] *= scales[Transposed ? i / 2 % 2 : i / 4 * 2 + i % 2];
    }
    Stores::store(consumer, tiling, place, sums);
  }

 private:
  const float* scales_;
  int rows_;
};

template <bool Transposed>
using Fp8Pipeline = QuantisedPipeline<Fp8Feed<Transposed>, ScalingSteps<Transposed>,
                                      RowScalingEpilogue<Transposed>>;

}  // namespace

Plan plan_fp8_pipeline(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                       Start start) {
  return tiling.transposed ? Fp8Pipeline<true>(problem, device, tiling).plan(device, start)
                           : Fp8Pipeline<false>(problem, device, tiling).plan(device, start);
}

}  // namespace tcbench::quantised_kernels
