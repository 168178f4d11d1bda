#pragma once

// Puts quantised weights on pipeline/persistent.cuh, with GEMM's schedulers and epilogues. A type
// brings its `Feed` (see loader.cuh), and `Steps`, whose `add` is a consumer's main loop, and whose
// `kTransposed` says whether the tokens give the tiles' rows.

#include "kernels/gemm/expert_epilogue.cuh"
#include "kernels/gemm/experts.h"
#include "kernels/gemm/matrix_epilogue.cuh"
#include "kernels/pipeline/persistent.cuh"
#include "kernels/pipeline/sum_steps.cuh"
#include "kernels/quantised/loader.cuh"

namespace tcbench::quantised_kernels {

template <class Steps>
struct AnyHeight {
  static constexpr int kMostRows = kMostTileRows, kMostCols = 2 * kConsumerCols,
                       kRegisters = kMostRows / 2;
  static constexpr StageUse kStageUse = Steps::kStageUse;
  int rows, steps;
  Steps main_loop;

  __device__ __forceinline__ void sum(Consumer& consumer, const Stretch& work,
                                      float (&sums)[kRegisters]) const {
    add(consumer, rows, work.first_step, work.steps, sums);
  }
  __device__ __forceinline__ void sum(Consumer& consumer, const ExpertTile::Height& work,
                                      float (&sums)[kRegisters]) const {
    add(consumer, (work.rows + kTokensStep - 1) & -kTokensStep, 0, steps, sums);
  }

 private:
  __device__ __forceinline__ void add(Consumer& consumer, int height, int first_step, int count,
                                      float (&sums)[kRegisters]) const {
    constexpr int kStep = Steps::kTransposed ? kTokensStep : kScaleBlock;
    with_rows<kStep, kMostRows, kStep>(height, sums, [&](auto& own) TCBENCH_INLINE {
      main_loop.add(consumer, first_step, count, own);
    });
  }
};

/// Everything about a launch that needs no pointer.
template <class Feed, class Steps, class Epilogue>
class QuantisedPipeline {
 public:
  QuantisedPipeline(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling)
      : problem_(problem),
        tiling_(tiling),
        schedule_(schedule_of(problem, tiling)),
        clusters_(has_experts() ? expert_clusters(problem, device, tiling)
                                : launched_clusters(schedule_.count(), device, tiling)),
        layout_(layout_on(device)) {}

  Plan plan(const DeviceInfo& device, Start start) const {
    Needs needs{.start = start,
                .fusing = has_4_bits(problem_.types) ? Fusing::all : Fusing::within_rows};
    if (has_experts()) needs.scratch_bytes = TileQueue::kBytes;
    if (has_experts() && problem_.beta != 0) needs.fusing = Fusing::partial_sums;
    if (streams()) needs.scratch_bytes = static_cast<int>(Handover::bytes(tiling_, clusters_));
    return plan_around(
        problem_, device, needs,
        [*this](const Product& product, bool dependent, cudaStream_t stream) {
          if constexpr (Steps::kTransposed) {
            if (has_experts()) {
              const ExpertTiles tiles{tiling_,
                                      product.experts,
                                      {static_cast<unsigned long long*>(product.scratch)},
                                      schedule_.tiles_n,
                                      INT32_MAX,
                                      kTokensStep};
              return launch_with(product, tiles, ExpertEpilogue<typename Steps::Output>{product.c},
                                 dependent, stream);
            }
          }
          launch_with(product, shares(product),
                      Epilogue(problem_, product, tiling_, schedule_, layout_), dependent, stream);
        });
  }

 private:
  bool has_experts() const { return problem_.experts > 0; }
  bool streams() const { return tiling_.summing == Summing::stream_k; }

  SharedLayout layout_on(const DeviceInfo& device) const {
    const bool in_cluster = schedule_.splits > 1;
    SharedLayout layout{.a_lines = has_experts()
                                       ? tiling_.rows
                                       : lines_in_stage(inputs_of(problem_)[Steps::kTransposed],
                                                        tiling_.rows, tiling_.cluster()),
                        .b_lines = Feed::lines_for(tiling_.cols)};
    // Three producers run further ahead in the mailbox than one.
    const int most =
        schedule_.steps_per_split > 1 ? SharedLayout::kMostStages : SharedLayout::kMailSlots / 2;
    const auto stages_with = [&](int buffers) {
      return std::min<int>(
          (device.shared_bytes_per_block - SharedLayout::fixed_bytes(tiling_, buffers)) /
              layout.stage_bytes(),
          most);
    };
    layout.store_buffers =
        in_cluster || has_experts() || stages_with(2) < std::min(stages_with(1), 6) ? 1 : 2;
    layout.stages = stages_with(layout.store_buffers);
    layout.bytes = SharedLayout::fixed_bytes(tiling_, layout.store_buffers) +
                   layout.stages * layout.stage_bytes();
    const int staged =
        4 * staged_pitch(tiling_) * (Steps::kTransposed ? tiling_.rows : tiling_.cols);
    if (in_cluster) layout.bytes = std::max(layout.bytes, staged + SharedLayout::kBarrierBytes);
    return layout;
  }

  /// Only the tokens' last tile may overlap its neighbour: a tile's weights share their scales.
  BalancedShares shares(const Product& product) const {
    const bool may_overlap = Steps::kTransposed && product.c.beta == 0 && !streams();
    const int64_t last_row = round_up(std::max<int64_t>(problem_.n - tiling_.rows, 0), 8);
    return {{tiling_, schedule_, may_overlap ? static_cast<int>(last_row) : INT32_MAX},
            {},
            StreamK(schedule_, streams() ? clusters_ : 0),
            streams() ? Handover(product.scratch, tiling_, clusters_) : Handover()};
  }

  template <class Scheduler, class Stores>
  void launch_with(const Product& product, const Scheduler& scheduler, const Stores& epilogue,
                   bool dependent, cudaStream_t stream) const {
    const Input& input = Steps::kTransposed ? product.b : product.a;
    const TileLoader rows(input,
                          layout_.a_lines / (has_experts() ? kTokenBoxes : tiling_.cluster()));
    const Parts<Scheduler, QuantisedLoader<Feed>, AnyHeight<Steps>, Stores> parts{
        layout_,
        scheduler,
        {rows.slice_lines, schedule_.steps, Feed(problem_, product, tiling_.cols),
         rows.map_of(input, product.element)},
        {tiling_.rows, schedule_.steps, Steps(problem_, tiling_.cols)},
        epilogue};
    launch_persistent(parts, clusters_, dependent, stream);
  }

  Matmul problem_;
  Tiling tiling_;
  Schedule schedule_;
  int clusters_;
  SharedLayout layout_;
};

}  // namespace tcbench::quantised_kernels
