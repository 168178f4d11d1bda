#pragma once

#include <optional>
#include <string>

#include "kernels/gemm/tiling.h"

namespace tcbench::gemm_kernels {

/// The kernels that `best` chooses from.
enum class Path {
  gemv,
  simt,
  simt_direct,
  simt_thin,
  simt_dots,
  mma_pipelined,
  mma_unaligned,
  mma_shifted,
  mma_skinny,
  mma_small,
  wgmma
};
inline constexpr int kPathCount = static_cast<int>(Path::wgmma) + 1;

/// One way to run a GEMM. Paths other than wgmma use the tiling's rows, columns and splits at most.
struct Choice {
  Path path;
  Tiling tiling{};

  bool operator==(const Choice&) const = default;
};

/// Such as "wgmma 152x128 transposed cluster:2x1 in_cluster:3".
std::string name_of(const Choice& choice);
/// The inverse; nothing for any other text.
std::optional<Choice> parse_choice(const std::string& name);

/// The K of one step, for a path other than wgmma.
int step_depth(const Matmul& problem, const Choice& choice);

// With N = 1 or M = 1, and contiguous vectors. The GEMV kernels have no code for e4m3.
bool is_gemv(const Matmul& problem);
bool is_transposed_gemv(const Matmul& problem);

/// Whether the choice leaves the problem's epilogue to a last kernel, even with no splits.
inline bool defers_epilogue(const Matmul& problem, const Choice& choice) {
  if (problem.epilogue == Fusion::none) return false;
  return defers(choice.path == Path::wgmma  ? fusing_of(problem, choice.tiling)
                : choice.path == Path::simt ? Fusing::none
                                            : Fusing::within_rows,
                problem.epilogue);
}

Plan plan_choice(const Matmul& problem, const DeviceInfo& device, const Choice& choice,
                 Start start);

}  // namespace tcbench::gemm_kernels
