#pragma once

// The kernels for quantised types. Those for 4 bits read the fragments of fragments.h from
// `Operands::prepared`.

#include "kernels/gemm/choice.h"

namespace tcbench::quantised_kernels {

using namespace gemm_kernels;

inline constexpr Features kFeatures{.experts = true, .epilogue = true, .quantised = true};

/// A block of the streaming kernel: a warp has so many of the weight's rows, and so many tokens,
/// and `warps` of them divide K.
struct Slab {
  int rows, tokens, warps = 1;
  int splits = 1;  ///< The blocks of a cluster, which divide K too.
  /// For 4 bits: each of `warps` is a team of so many, which have other rows and share the tokens.
  int team = 1;

  bool operator==(const Slab&) const = default;
};

/// The rows and tokens that there are kernels for.
inline constexpr std::array<Slab, 6> kSlabs{
    {{16, 8}, {16, 16}, {32, 8}, {32, 16}, {64, 16}, {64, 32}}};
TCBENCH_HOST_DEVICE constexpr int most_warps(int rows) { return rows < 64 ? 16 : 8; }
/// The chunks that a warp has in flight.
TCBENCH_HOST_DEVICE constexpr int stages_for(int rows) { return rows == 16 ? 4 : 3; }

/// The pipeline's tiles have their tokens in steps of this.
inline constexpr int kTokensStep = 16;

/// For a card with no tensor cores for the type: the definition, and a thread for two rows of
/// fragments.
Plan plan_naive(const Matmul& problem, const DeviceInfo& device);
Plan plan_simt(const Matmul& problem, const DeviceInfo& device);

/// Of a warp, or of a team.
int streaming_shared_bytes(const Matmul& problem, const Slab& slab);
Plan plan_streaming(const Matmul& problem, const DeviceInfo& device, const Slab& slab, Start start);

/// In units of a cluster's tiles. With experts, only its steps and its tiles across count.
Schedule schedule_of(const Matmul& problem, const Tiling& tiling);

/// A cluster's blocks share a tile's rows. The tiling is transposed, so that those are tokens; or
/// for fp8 with no experts, they may be one or two whole blocks of the weight's.
Plan plan_4_bit_pipeline(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                         Start start);
Plan plan_fp8_pipeline(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                       Start start);

/// `plan_product` for a kernel that finds 4-bit fragments, or else A, as the product's `a`.
Plan plan_around(const Matmul& problem, const DeviceInfo& device, Needs needs, Multiply multiply);

}  // namespace tcbench::quantised_kernels
