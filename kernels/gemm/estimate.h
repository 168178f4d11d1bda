#pragma once

// A first estimate of a choice's time, from an H100's rates. It is quick, and good enough to draw
// up a shortlist. correction.h refines it.

#include <span>
#include <vector>

#include "kernels/gemm/choice.h"
#include "kernels/gemm/lanes.h"

namespace tcbench::gemm_kernels {

/// Times are in microseconds.
template <class Number>
struct Terms {
  Number tiles_m, tiles_n;      ///< In units of a cluster's.
  Number blocks, waves, steps;  ///< `steps` are a tile's, in one block.
  Number lines;                 ///< Of 128 bytes, that a block gets in one step.
  /// One step: its products, its loads into one SM, all SMs' loads from L2, and all of these.
  Number multiplying, receiving, serving, step;
  Number storing;          ///< One tile.
  Number busy;             ///< All the waves.
  Number ends;             ///< The first load and the last store, which nothing hides.
  Number copying, adding;  ///< Before and after them: inputs that are repacked, and partial sums.
  Number total;
};
using Estimate = Terms<float>;

/// Those of a list of choices. They stay in their lanes, since only a few are wanted whole.
class Estimates {
 public:
  Estimate operator[](std::size_t choice) const;
  std::vector<float> totals() const;

 private:
  friend class Estimator;
  std::vector<Terms<Floats>> groups_;
  std::vector<std::size_t> lanes_;  ///< Each choice's, counted through all the groups.
};

/// Whether a second kernel writes C.
inline bool has_partials(const Matmul& problem, const Choice& choice) {
  return (choice.tiling.summing == Summing::second_kernel && choice.tiling.splits > 1) ||
         defers_epilogue(problem, choice);
}

/// An input as a kernel reads it.
struct Side {
  Input input;
  float requests;  ///< To L2, for each line of a tile: more if it straddles L2's lines or sectors.
};

/// Works out once what all of a problem's choices share.
class Estimator {
 public:
  Estimator(const Matmul& product, const DeviceInfo& card);

  /// `sharing` scales the loads from L2, for a tiling whose cluster is still to be chosen.
  Estimates operator()(std::span<const Choice> choices, float sharing = 1) const;
  Estimate operator()(const Choice& choice) const { return (*this)({&choice, 1})[0]; }

  /// The inputs that give the choice's rows and columns.
  const std::array<Side, 2>& sides(const Choice& choice) const {
    return sides_[choice.path != Path::wgmma ? 2 : choice.tiling.transposed ? 1 : 0];
  }

  /// The time to repack the inputs for the pipeline.
  float copying(bool transposed) const { return copying_[transposed ? 1 : 0]; }

  const Matmul& problem;
  const DeviceInfo& device;
  const int64_t steps;  ///< The pipeline's, along the whole of K.
  const float memory;   ///< The time to read the inputs and write C.
  const bool tma_can_store;

 private:
  std::array<std::array<Side, 2>, 3> sides_{};  ///< Upright, transposed, and as stored.
  std::array<float, 2> copying_{};
};

}  // namespace tcbench::gemm_kernels
