#include "kernels/quantised/ways.h"

#include <algorithm>
#include <set>

#include "kernels/gemm/experts.h"
#include "kernels/gemm/rungs.h"
#include "kernels/quantised/fragments.h"
#include "utils/text.h"

namespace tcbench::quantised_kernels {
namespace {

int64_t most_teams(const Matmul& problem, const DeviceInfo& device, const Slab& slab) {
  return std::min<int64_t>(most_warps(slab.rows) / slab.team,
                           device.shared_bytes_per_block / streaming_shared_bytes(problem, slab));
}

/// The slab with each number of warps and of blocks that may divide K.
void add_divisions(const Matmul& problem, const DeviceInfo& device, Slab slab,
                   std::vector<Way>& ways) {
  const int64_t chunks = ceil_div(problem.k, kChunkDepth), most = most_teams(problem, device, slab);
  const int64_t count =
      ceil_div(problem.m, int64_t{slab.rows} * slab.team) * ceil_div(problem.n, slab.tokens);
  for (slab.splits = 1; slab.splits <= 8 && most > 0; slab.splits *= 2) {
    const bool fills_card =
        device.is_hopper() && slab.splits <= chunks / 2 &&
        count * slab.splits <= (slab.team > 1 ? 2 : 6) * int64_t{device.sm_count};
    if (slab.splits > 1 && !fills_card) break;
    for (const int64_t warps : {2, 4, 8, 16}) {
      if (warps < 2 * int64_t{slab.team} && warps < 8) continue;
      // The same number of warps in every turn.
      const int64_t own = ceil_div(chunks, slab.splits),
                    wanted = std::clamp<int64_t>(warps / slab.team, 1, most);
      slab.warps = static_cast<int>(ceil_div(own, ceil_div(own, wanted)));
      if (ways.empty() || ways.back() != Way(slab)) ways.emplace_back(slab);
    }
  }
}

/// Besides 1, 2 and 4, those that give every SM one block, or two.
std::set<int> teams_for(const Matmul& problem, const DeviceInfo& device, const Slab& slab) {
  if (!has_4_bits(problem.types) || problem.m <= slab.rows || slab == kSlabs.back()) return {1};
  if (problem.experts > 0) return {1, 2};
  std::set<int> teams{1, 2, 4};
  for (const int64_t blocks : {1, 2}) {
    const int64_t team = ceil_div(ceil_div(problem.m, slab.rows), blocks * device.sm_count);
    if (team <= most_warps(slab.rows)) teams.insert(static_cast<int>(team));
  }
  return teams;
}

void add_slabs(const Matmul& problem, const DeviceInfo& device, std::vector<Way>& ways) {
  constexpr int kManyTokens = 128;
  const int64_t tokens = ceil_div(problem.n, problem.a().items);
  for (Slab slab : kSlabs) {
    const bool is_largest = slab == kSlabs.back();
    if (is_largest ? problem.n <= 16 : tokens > 2 * int64_t{slab.tokens}) continue;
    if (tokens > kManyTokens) {  // There is nothing to tune.
      slab.warps = static_cast<int>(std::min(
          {ceil_div(problem.k, kChunkDepth), most_teams(problem, device, slab), int64_t{2}}));
      ways.emplace_back(slab);
      continue;
    }
    for (const int team : teams_for(problem, device, slab)) {
      slab.team = team;
      add_divisions(problem, device, slab, ways);
    }
  }
}

/// The tile with each way of sharing K that has a use.
void add_shared_k(const Matmul& problem, const DeviceInfo& device, Tiling tiling,
                  std::vector<Way>& ways) {
  const Schedule whole = schedule_of(problem, tiling);
  const int64_t count = whole.count(), steps = whole.steps;
  ways.emplace_back(tiling);
  const int resident = device.resident_clusters(tiling.cluster());
  tiling.summing = Summing::stream_k;
  if (count % resident != 0 && count < 16 * int64_t{resident} && steps >= 8 && steps < (1 << 20))
    ways.emplace_back(tiling);
  if (has_4_bits(problem.types) && problem.epilogue == Fusion::swiglu)
    return;  // A cluster's sum has no gate.
  tiling.summing = Summing::in_cluster;
  for (const int splits : {2, 3, 4, 6, 8}) {
    tiling.splits = splits;
    const int blocks = splits * tiling.cluster();
    const bool fills_all = ceil_div(steps, ceil_div(steps, splits)) == splits;
    if (blocks <= 8 && splits <= steps / 2 && fills_all &&
        count <= device.resident_clusters(blocks))
      ways.emplace_back(tiling);
  }
}

void add_tilings(const Matmul& problem, const DeviceInfo& device, std::vector<Way>& ways) {
  if (problem.experts > 0) {
    Tiling tiling = expert_tiling(problem, device);
    for (tiling.cluster_n = 1; tiling.cluster_n <= (problem.m > tiling.cols ? 2 : 1);
         ++tiling.cluster_n)
      ways.emplace_back(tiling);
    return;
  }
  for (const int rows : {kScaleBlock, 2 * kScaleBlock}) {
    if (!is_scaled_fp8(problem.types) || problem.n <= 96 || problem.m <= rows - kScaleBlock)
      continue;
    add_shared_k(problem, device, {.rows = rows}, ways);
    if (problem.n > int64_t{2} * kConsumerCols)
      add_shared_k(problem, device, {.rows = rows, .cluster_n = 2}, ways);
  }
  int taller = 0;
  for (const int most : {256, 224, 192, 160, 128, 96, 64, 32}) {
    const auto rows =
        static_cast<int>(round_up(ceil_div(problem.n, ceil_div(problem.n, most)), kTokensStep));
    if (std::exchange(taller, rows) == rows) continue;
    for (const int cols : {kConsumerCols, 2 * kConsumerCols}) {
      const int64_t count = ceil_div(problem.n, rows) * ceil_div(problem.m, cols);
      // Small tiles serve only to fill the card.
      const bool is_small = cols == kConsumerCols || (rows < 128 && rows < problem.n);
      if ((is_small && count > 2 * int64_t{device.sm_count}) || problem.m <= cols - kConsumerCols)
        continue;
      for (const int sharers : {1, 2}) {
        if (sharers == 1 || (problem.m > cols && problem.n >= 32))
          add_shared_k(problem, device,
                       {.rows = rows, .cols = cols, .cluster_n = sharers, .transposed = true},
                       ways);
      }
    }
  }
}

}  // namespace

std::string name_of(const Way& way) {
  if (const auto* slab = std::get_if<Slab>(&way))
    return concat("mma ", slab->rows, "x", slab->tokens, " warps:", slab->warps,
                  slab->team > 1 ? concat(" team:", slab->team) : "",
                  slab->splits > 1 ? concat(" in_cluster:", slab->splits) : "");
  return gemm_kernels::name_of({Path::wgmma, std::get<Tiling>(way)});
}

Schedule schedule_of(const Matmul& problem, const Tiling& tiling) {
  constexpr int kBandRows = 2048;  // About the side of the square that one wave covers.
  const auto [down, across] =
      tiling.transposed ? std::pair(problem.n, problem.m) : std::pair(problem.m, problem.n);
  return {ceil_div(down, tiling.rows), ceil_div(across, int64_t{tiling.cols} * tiling.cluster()),
          kBandRows / tiling.rows,
          ceil_div(problem.k, has_4_bits(problem.types) ? kStepDepth : kLineBytes), tiling.splits};
}

std::vector<Way> candidate_ways(const Matmul& problem, const DeviceInfo& device) {
  std::vector<Way> ways;
  if (device.arch < 80) return ways;
  add_slabs(problem, device, ways);
  if (!persistent_refusal(problem, device) && problem.k < (1 << 29))
    add_tilings(problem, device, ways);
  return ways;
}

Plan plan_around(const Matmul& problem, const DeviceInfo& device, Needs needs, Multiply multiply) {
  needs.aligned_inputs = true;
  needs.takes_a_as_stored = has_4_bits(problem.types);
  Plan plan = plan_product(problem, device, needs, std::move(multiply));
  if (!has_4_bits(problem.types)) return plan;
  plan.run = [run = std::move(plan.run)](Operands operands, cudaStream_t stream) {
    operands.a = operands.prepared;
    run(operands, stream);
  };
  return plan;
}

Plan plan_way(const Matmul& problem, const DeviceInfo& device, const Way& way, Start start) {
  if (const auto* slab = std::get_if<Slab>(&way))
    return plan_streaming(problem, device, *slab, start);
  return (has_4_bits(problem.types) ? plan_4_bit_pipeline : plan_fp8_pipeline)(
      problem, device, std::get<Tiling>(way), start);
}

}  // namespace tcbench::quantised_kernels
