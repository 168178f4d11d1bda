#include "kernels/gemm/choice.h"

#include <algorithm>
#include <sstream>

#include "kernels/best.h"
#include "kernels/gemm/rungs.h"
#include "kernels/gemm/shifted_tiles.h"
#include "utils/text.h"

namespace tcbench::gemm_kernels {
namespace {

constexpr std::array<std::string_view, kPathCount> kPathNames{
    "gemv",          "simt_tiled",  "simt_direct", "simt_thin", "simt_dots", "mma_pipelined",
    "mma_unaligned", "mma_shifted", "mma_skinny",  "mma_small", "wgmma"};

/// M = 1 is the GEMV of the transpose: C' = op(B)' * op(A)'.
Plan plan_transposed_gemv(const Matmul& problem, const DeviceInfo& device) {
  Matmul transposed =
      gemv_problem(problem.types, problem.trans_b ? 'n' : 't', problem.n, problem.k);
  transposed.lda = problem.ldb;
  transposed.alpha = problem.alpha;
  transposed.beta = problem.beta;
  transposed.offset = problem.offset;
  Plan plan = plan_best_gemv(transposed, device);
  plan.run = [run = std::move(plan.run)](Operands operands, cudaStream_t stream) {
    std::swap(operands.a, operands.b);
    run(operands, stream);
  };
  return plan;
}

}  // namespace

std::string name_of(const Choice& choice) {
  const Tiling& tiling = choice.tiling;
  std::string name(kPathNames.at(static_cast<std::size_t>(choice.path)));
  if (choice.path == Path::gemv) return name;
  name += concat(" ", tiling.rows, "x", tiling.cols, tiling.transposed ? " transposed" : "");
  if (tiling.ping_pong) name += " ping_pong";
  if (tiling.cluster() > 1) name += concat(" cluster:", tiling.cluster_m, "x", tiling.cluster_n);
  if (tiling.splits > 1)
    name +=
        concat(tiling.summing == Summing::in_cluster ? " in_cluster:" : " splits:", tiling.splits);
  return tiling.summing == Summing::stream_k ? name + " stream_k" : name;
}

std::optional<Choice> parse_choice(const std::string& name) {
  std::istringstream words(name);
  std::string word;
  words >> word;
  const auto* const path = std::ranges::find(kPathNames, word);
  if (path == kPathNames.end()) return std::nullopt;
  Choice choice{static_cast<Path>(path - kPathNames.begin())};
  Tiling& tiling = choice.tiling;
  char by = 0;
  if (choice.path != Path::gemv) words >> tiling.rows >> by >> tiling.cols;
  while (words >> word) {
    std::istringstream value(word.substr(word.find(':') + 1));
    if (word == "transposed") tiling.transposed = true;
    if (word == "ping_pong") tiling.ping_pong = true;
    if (word == "stream_k") tiling.summing = Summing::stream_k;
    if (word.starts_with("in_cluster:")) tiling.summing = Summing::in_cluster;
    if (word.starts_with("in_cluster:") || word.starts_with("splits:")) value >> tiling.splits;
    if (word.starts_with("cluster:")) value >> tiling.cluster_m >> by >> tiling.cluster_n;
  }
  const bool is_positive =
      std::min({tiling.rows, tiling.cols, tiling.cluster_m, tiling.cluster_n}) > 0;
  if (choice.path == Path::mma_shifted && shifted_tile(tiling) == kShiftedTiles.end())
    return std::nullopt;
  return is_positive && name_of(choice) == name ? std::optional(choice) : std::nullopt;
}

int step_depth(const Matmul& problem, const Choice& choice) {
  switch (choice.path) {
    case Path::simt:
      return kSimtDepth;
    case Path::simt_direct:
      return choice.tiling.rows == kDirectThreads ? kLoneOutputDepth : kDirectStepDepth;
    case Path::simt_thin:
      return kThinDepth;
    case Path::simt_dots:
      return dots_depth(problem, choice.tiling);
    case Path::mma_shifted:
      return static_cast<int>(
          std::min<int64_t>(round_up(problem.k, 16), shifted_tile(choice.tiling)->depth));
    case Path::mma_small:
      return kSmallTile.depth;
    case Path::mma_skinny:
      return static_cast<int>(std::min<int64_t>(problem.k, 2048));
    default:
      return kStepDepth;
  }
}

bool is_gemv(const Matmul& problem) {
  return problem.n == 1 && problem.batch == 1 && (!problem.trans_b || problem.ldb == 1) &&
         problem.input() != Element::e4m3;
}

bool is_transposed_gemv(const Matmul& problem) {
  return problem.m == 1 && problem.features() == Features{} &&
         (problem.trans_a || problem.lda == 1) && problem.ldc == 1 &&
         problem.input() != Element::e4m3;
}

Plan plan_choice(const Matmul& problem, const DeviceInfo& device, const Choice& choice,
                 Start start) {
  // Only wgmma has kernels for tf32 and for fp16 sums. The others are more exact than they need be.
  const Matmul plain = widened(problem);
  switch (choice.path) {
    case Path::gemv:
      return is_gemv(problem) ? plan_best_gemv(plain, device) : plan_transposed_gemv(plain, device);
    case Path::simt:
      return plan_simt(plain, device, start);
    case Path::simt_direct:
      return plan_simt_direct(plain, device, choice.tiling, start);
    case Path::simt_thin:
      return plan_simt_thin(plain, device, choice.tiling, start);
    case Path::simt_dots:
      return plan_simt_dots(plain, device, choice.tiling, start);
    case Path::mma_pipelined:
      return plan_mma_pipelined(plain, device, start);
    case Path::mma_unaligned:
      return plan_mma_unaligned(plain, device, choice.tiling, start);
    case Path::mma_shifted:
      return plan_mma_shifted(plain, device, choice.tiling, start);
    case Path::mma_skinny:
      return plan_mma_skinny(plain, device, start);
    case Path::mma_small:
      return plan_mma_small(plain, device, start);
    case Path::wgmma:
      break;
  }
  return plan_persistent(problem, device, choice.tiling, start);
}

}  // namespace tcbench::gemm_kernels
