#include "kernels/gemv/partition.h"

#include <algorithm>

namespace tcbench::gemv_kernels {
namespace {

constexpr int64_t kPacketBytes = 16;
constexpr int64_t kThreadsPerSm = 1024;  // At 64 registers each.
/// A block reads this much in about the time that a second kernel takes to add up the splits.
constexpr double kWorthSplitting = 128 << 10;

/// The 16-byte packets in one stored column of A.
int64_t packets_per_column(const Matmul& problem) {
  return ceil_div(problem.a().rows * size_of(problem.input()), kPacketBytes);
}

/// Splits that bring `tiles` blocks up to `wanted`, each left with one of `steps` at least.
int splits_for(const Matmul& problem, int64_t tiles, int64_t wanted, int64_t steps) {
  if (problem.a().bytes() / static_cast<double>(tiles) < kWorthSplitting) return 1;
  return static_cast<int>(std::clamp<int64_t>(std::min(wanted / tiles, steps), 1, 4096));
}

/// Layout t is fastest with many short-lived blocks, which sweep through memory in order.
Partition partition_rows(const Matmul& problem, const DeviceInfo& device) {
  const int64_t packets = packets_per_column(problem);
  const bool few_rows = problem.m < 16 * int64_t{device.sm_count};
  int lanes = packets <= 2 ? 2 : 8;
  if (!is_aligned(problem)) {
    if (packets >= 64) lanes = packets >= (few_rows ? 96 : 1024) ? 128 : 32;
  } else if (!has_short_rows(problem)) {  // Enough lanes to take a row in one step.
    lanes = power_of_two_within(2 * ceil_div(packets, kLoadsInFlight) - 1, 8, 256);
    // Threads that idle through a row's last step hold places that others could load from.
    const int64_t step = int64_t{lanes} * kLoadsInFlight;
    if (packets > step && round_up(packets, step) > packets * 23 / 20) lanes /= 2;
  }
  const int threads = std::max(lanes, 128);
  const int64_t wanted = 8 * kThreadsPerSm * device.sm_count / threads;
  const int64_t steps = packets / (int64_t{lanes} * kLoadsInFlight);
  return {threads, lanes, few_rows ? splits_for(problem, problem.m, wanted, steps / 4) : 1};
}

/// An H200 has an H100's SMs and half as much bandwidth again. Its memory loses up to 15% when the
/// warps of many long-lived blocks drift apart.
bool has_fast_memory(const DeviceInfo& device) {
  return device.name.find("H200") != std::string::npos;
}

/// Layout n is fastest with one wave of blocks that walk along K side by side. Wide tiles use
/// memory better than narrow ones.
Partition partition_columns(const Matmul& problem, const DeviceInfo& device) {
  const int64_t packets = packets_per_column(problem);
  const int64_t sms = device.sm_count;
  const double megabytes = problem.a().bytes() / (1 << 20);
  const bool aligned = is_aligned(problem);
  // Unaligned columns keep an SM too busy for fewer SMs to do.
  const bool fast_memory = aligned && has_fast_memory(device);
  const auto tiles = [&](int lanes) { return ceil_div(packets, lanes); };
  const auto with_lanes = [&](int lanes, int64_t most_threads, int64_t wanted_blocks) {
    while (lanes > 2 && lanes >= 2 * packets) lanes /= 2;
    const int64_t busy_threads = ceil_div(problem.k, kLoadsInFlight) * lanes * 3 / 2;
    const int threads = power_of_two_within(std::min(most_threads, busy_threads), 128, 1024);
    const int64_t steps = problem.k / (int64_t{threads} / lanes * kLoadsInFlight);
    const int most_splits = splits_for(problem, tiles(lanes), wanted_blocks, steps / 2);
    // A split takes whole steps, so fewer splits may be just as short.
    const int64_t splits = most_splits == 1 ? 1 : ceil_div(steps, ceil_div(steps, most_splits));
    return Partition{threads, lanes, static_cast<int>(splits)};
  };

  // One block an SM. A short call is over before idle SMs cost as much as a second kernel would.
  int narrowest = megabytes <= 4 ? 2 : megabytes <= 12 ? 4 : 8;
  if (!aligned && megabytes > 4) narrowest = 16;  // A tile reads an extra packet a column.
  const int percent = megabytes <= 36 ? 48 : fast_memory ? 36 : 93;
  const int64_t enough_tiles = std::max<int64_t>(sms * percent / 100, 1);
  // Few SMs may not reach fast memory's rate, so it takes the widest tiles only against drift.
  const int most_lanes = fast_memory && tiles(16) <= sms * 3 / 4 ? 16 : 32;
  const int widest = power_of_two_within(packets / enough_tiles, narrowest, most_lanes);
  const bool little_work =
      problem.a().bytes() < kWorthSplitting * static_cast<double>(tiles(widest));
  const bool drifts =
      widest == 32 && megabytes > (fast_memory ? 36 : 512) && tiles(widest) > sms * 3 / 4;
  if (tiles(widest) <= sms && !drifts && (tiles(widest) >= enough_tiles || little_work)) {
    return with_lanes(widest, 1024, 1);
  }

  // Several blocks an SM, all resident at once if they can be.
  for (const int lanes : {16, 8, 4}) {
    if (tiles(lanes) < sms * 7 / 5 || (!aligned && lanes < 16)) continue;
    const int64_t threads = kThreadsPerSm * sms / tiles(lanes);
    if (threads >= (fast_memory ? 256 : 128))
      return with_lanes(lanes, std::min<int64_t>(threads, 512), 1);
    return with_lanes(lanes, problem.k < 1024 ? 256 : 512, 1);
  }
  const int threads = tiles(16) < sms / 3 ? 512 : 256;
  return with_lanes(16, threads, kThreadsPerSm / threads * sms);
}

}  // namespace

bool is_aligned(const Matmul& problem) {
  return problem.column_alignment(problem.a()) >= kPacketBytes &&
         problem.a().rows * size_of(problem.input()) % kPacketBytes == 0;
}

bool has_short_rows(const Matmul& problem) {
  return is_aligned(problem) && packets_per_column(problem) < 8 * int64_t{kLoadsInFlight};
}

Partition simt_partition(const Matmul& problem, const DeviceInfo& device) {
  return problem.trans_a ? partition_rows(problem, device) : partition_columns(problem, device);
}

std::vector<Partition> simt_rivals(const Matmul& problem, const DeviceInfo& device) {
  std::vector<Partition> rivals{simt_partition(problem, device)};
  const Partition chosen = rivals.front();
  if (!is_aligned(problem) || (problem.trans_a && has_short_rows(problem))) return rivals;
  const int64_t packets = packets_per_column(problem);
  const auto add = [&](int threads, int lanes, int64_t tiles, int64_t steps) {
    for (const int waves : {0, 1, 4, 16}) {
      const int64_t wanted = waves * kThreadsPerSm * device.sm_count / threads;
      const Partition rival{threads, lanes, splits_for(problem, tiles, wanted, steps)};
      const bool is_idle = 3 * tiles * rival.splits < device.sm_count;
      if (!is_idle && std::ranges::count(rivals, rival) == 0) rivals.push_back(rival);
    }
  };
  if (problem.trans_a) {
    for (int lanes = std::max(chosen.lanes / 8, 8); lanes <= std::min(2 * chosen.lanes, 256);
         lanes *= 2) {
      const int threads = std::max(lanes, 128);
      add(threads, lanes, ceil_div(problem.m, threads / lanes), packets / lanes / kLoadsInFlight);
    }
    return rivals;
  }
  for (int lanes = std::max(std::min(chosen.lanes, 16) / 2, 2);
       lanes <= std::min(4 * chosen.lanes, 32); lanes *= 2) {
    for (const int threads : {128, 256, 512, 1024})
      add(threads, lanes, ceil_div(packets, lanes),
          problem.k * lanes / threads / kLoadsInFlight / 2);
  }
  return rivals;
}

Partition mma_partition(const Matmul& problem, const DeviceInfo& device) {
  const int64_t sms = device.sm_count;
  const int64_t tiles = ceil_div(problem.m, mma_rows(problem.trans_a));
  const int64_t steps = ceil_div(problem.k, mma_depth(problem.trans_a));
  const int64_t wanted_warps = sms * kMmaBlocksPerSm * kMmaWarps;
  const int warps = power_of_two_within(std::min(steps, std::max<int64_t>(wanted_warps / tiles, 4)),
                                        1, kMmaWarps);
  return {warps * 32, 32, splits_for(problem, tiles, wanted_warps / warps, steps / warps)};
}

}  // namespace tcbench::gemv_kernels
