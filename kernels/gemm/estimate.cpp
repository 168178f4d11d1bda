#include "kernels/gemm/estimate.h"

#include <cmath>

#include "kernels/gemm/shifted_tiles.h"

namespace tcbench::gemm_kernels {
namespace {

constexpr float kCycle = 1 / 1980.F;
constexpr float kPerDramByte = 1 / 2.82e6F;
constexpr float kPerL2Line = kLineBytes / 1.05e7F;

template <class Number>
float real(Number value) {
  return static_cast<float>(value);
}

/// ceil(value / divisor), without a 64-bit division.
float whole(float value, float divisor) {
  return real(static_cast<int64_t>((value + divisor - 0.5F) / divisor));
}

/// The longest of times that overlap, and somewhat more where they are close.
float overlapped(float a, float b, float c = 0) {
  const auto fourth = [](float time) { return time * time * time * time; };
  return std::sqrt(std::sqrt(fourth(a) + fourth(b) + fourth(c)));
}

Side side_of(const Input& input, int element_bytes) {
  const int64_t pitch = input.ld * element_bytes;
  const bool lines = pitch % kLineBytes != 0, sectors = pitch % 32 != 0;
  return {input, sectors ? 2 : lines ? 1.6F : 1};
}

float second_kernel_time(const Matmul& problem, int splits) {
  return 1.47F + 1.36e-6F * real(splits) * real(outputs_of(problem));
}

/// A kernel other than the pipeline.
struct Engine {
  int blocks_per_sm;
  float products_per_cycle;  ///< In an SM.
  float step_latency;
  float storing_per_sum = 6e-5F;
};

/// The lines of A that one load of a `simt_direct` warp touches, if A does not lie along its lanes.
float scattered_lines(const Matmul& problem) {
  if (!problem.trans_a) return 0;
  const float rows = real(problem.n == 1 ? 32 : std::min<int64_t>(problem.m, 32));
  return rows * std::min(real(problem.lda * size_of(problem.input())) / kLineBytes, 1.F);
}

Engine engine_of(const Matmul& problem, const Choice& choice) {
  switch (choice.path) {
    case Path::simt_direct:
      return {8, 10 / (1 + scattered_lines(problem) / 5), 0.4F};
    case Path::simt_thin:
      return {4, 75, 0.3F};
    case Path::simt_dots:
      return {3, 55, 0.7F};
    case Path::mma_unaligned:
      return choice.tiling.rows > kUnalignedTile.rows ? Engine{1, 900, 1.1F}
                                                      : Engine{kUnalignedBlocksPerSm, 620, 1.1F};
    case Path::mma_shifted: {
      const ShiftedTile& tile = *shifted_tile(choice.tiling);
      return {
          tile.blocks_per_sm(),
          12.5F * real(tile.warp_wide * tile.warp_narrow) / real(tile.warp_wide + tile.warp_narrow),
          0.6F, 1.5e-4F};
    }
    case Path::mma_skinny:
      return {4, 400, 0.7F};
    case Path::mma_small:
      return {16, 400, 0.8F};
    case Path::mma_pipelined:
      return {1, 2200, 0.3F};
    default:
      return {2, 75, 0.8F};
  }
}

}  // namespace

Estimator::Estimator(const Matmul& product, const DeviceInfo& card)
    : problem(product),
      device(card),
      steps(steps_of(problem)),
      memory(real(problem.a().bytes() + problem.b().bytes() + problem.c().bytes()) * kPerDramByte),
      tma_can_store(has_aligned_output(problem) && problem.beta == 0) {
  const int size = size_of(problem.input()), read_size = size_of(element_as_read(problem.types));
  for (int form = 0; form < 2; ++form) {
    const std::array<Input, 2> inputs = tiled_inputs(problem, {.transposed = form == 1});
    float copied = 0;
    for (int i = 0; i < 2; ++i) {
      sides_[form][i] = side_of(inputs[i], read_size);
      if (inputs[i].padded)
        copied += real(inputs[i].items * inputs[i].extent *
                       (problem.k * size + inputs[i].depth * read_size));
    }
    copying_[form] = copied == 0 ? 0 : 1.25F + 1.03F * copied * kPerDramByte;
    sides_[2][form] = side_of(inputs_of(problem)[form], size);
  }
}

Estimate Estimator::operator()(const Choice& choice, float sharing) const {
  const Tiling& tiling = choice.tiling;
  const auto& [a, b] = sides(choice);
  Estimate estimate{};
  estimate.tiles_m = whole(real(a.input.extent), real(tiling.rows * tiling.cluster_m));
  estimate.tiles_n = whole(real(b.input.extent), real(tiling.cols * tiling.cluster_n));
  const int splits = tiling.summing == Summing::second_kernel ? tiling.splits : 1;
  estimate.has_partials = splits > 1 || defers_epilogue(problem, choice);
  choice.path == Path::wgmma ? estimate_pipeline(choice, sharing, estimate)
                             : estimate_other(choice, estimate);
  if (estimate.has_partials) estimate.adding += second_kernel_time(problem, splits);
  estimate.total =
      1.5F + estimate.copying + overlapped(estimate.busy, memory) + estimate.ends + estimate.adding;
  return estimate;
}

void Estimator::estimate_pipeline(const Choice& choice, float sharing, Estimate& estimate) const {
  const Tiling& tiling = choice.tiling;
  const auto& [a, b] = sides(choice);
  const float count = estimate.tiles_m * estimate.tiles_n * real(tiling.splits * problem.batch);
  const int stacked = tiling.summing == Summing::in_cluster ? tiling.splits : 1;
  const float resident = real(stacked * device.resident_clusters(stacked * tiling.cluster()));
  const float rows = real(tiling.rows), sums = rows * real(tiling.cols);
  estimate.waves = whole(count, resident);
  estimate.steps = whole(real(steps), real(tiling.splits));
  estimate.blocks = count / estimate.waves * real(tiling.cluster());
  float wave_share = estimate.waves;
  if (tiling.summing == Summing::in_cluster)
    estimate.adding = 1.66F + 1.60e-4F * sums + 0.0451F * real(stacked * tiling.cluster());
  if (tiling.summing == Summing::stream_k) {
    const float last_wave = count / resident - (estimate.waves - 1);
    wave_share += std::max(last_wave, 0.25F) - 1;
    estimate.blocks = resident * real(tiling.cluster());
    estimate.adding = 2.01F + sums * (6.37e-5F + 8.82e-5F / std::max(last_wave, 0.25F));
  }

  const float a_lines = real(lines_in_stage(a.input, tiling.rows, tiling.cluster_n)),
              b_lines = real(lines_in_stage(b.input, tiling.cols, tiling.cluster_m));
  estimate.lines = a_lines + b_lines;
  // A step waits for the tensor cores, for shared memory, or for its own chain of instructions.
  // That of fp8 includes its additions.
  float products = real(tiling.cols / kConsumerCols);
  if (problem.types == Types::f32) products *= 0.852F * real(kPieceProducts) / kPieces;
  float cycles = std::max(
      {2.73F * products * rows, 0.457F * products * (rows + 64) + 0.625F * estimate.lines, 184.F});
  if (problem.types == Types::e4m3_bf16)
    cycles = std::max(1.1F * cycles, tiling.rows <= 128 ? 2.38F * rows + 131 : 3.8F * rows + 128);
  estimate.multiplying = cycles * kCycle;
  estimate.receiving = 2 * estimate.lines * kCycle;
  estimate.serving = sharing * estimate.blocks * kPerL2Line *
                     (a_lines * a.requests / real(tiling.cluster_n) +
                      b_lines * b.requests / real(tiling.cluster_m));
  estimate.step = overlapped(estimate.multiplying, estimate.receiving, estimate.serving);

  const bool partial = estimate.has_partials;
  const int size = partial ? 4 : size_of(problem.output());
  const bool by_tma = (partial || tma_can_store) && !(tiling.transposed && size == 4);
  float per_sum = by_tma ? 2.01e-5F * real(size) : 8.78e-5F;
  if (!partial && has_bias(problem.epilogue) && !tiling.transposed) per_sum += 6e-6F;
  if (!partial && has_gelu(problem.epilogue)) per_sum += tiling.transposed ? 2.16e-5F : 4.46e-5F;
  // Blocks that take their tiles from a queue do not all store at once.
  const bool queued = queues_tiles(steps, static_cast<int64_t>(count), device, tiling);
  estimate.storing = stacked > 1 ? 0 : (queued ? 0.1F : 0.67F) + per_sum * sums;
  // See held_rows.cuh.
  const bool holds_rows = by_tma && size == 2 && size_of(problem.input()) == 2 &&
                          tiling.cols < kWideTileCols && estimate.steps >= kLeastStepsToPause;
  estimate.busy = wave_share * estimate.steps * estimate.step +
                  (holds_rows ? 1 : 1.24F) * (estimate.waves - 1) * estimate.storing;
  if (tiling.ping_pong) {
    // One consumer stores all of a tile, which shows only if it outlasts the other's steps.
    estimate.storing += 0.863F * per_sum * sums;
    const float turn = estimate.steps * estimate.step;
    estimate.busy = turn + (estimate.waves - 1) * overlapped(turn, estimate.storing);
  }
  estimate.ends = 1.56e-3F * estimate.lines + 0.0383F * real(tiling.cluster()) + estimate.storing;
  if (queued) estimate.ends += 0.5F * memory / estimate.waves;  // The last tiles end unevenly.
  estimate.copying = copying_[tiling.transposed ? 1 : 0];
}

void Estimator::estimate_other(const Choice& choice, Estimate& estimate) const {
  const Tiling& tiling = choice.tiling;
  const Engine engine = engine_of(problem, choice);
  const float depth = real(step_depth(problem, choice)), sums = real(tiling.rows * tiling.cols);
  const float count = choice.path == Path::simt_direct ? whole(real(outputs_of(problem)), sums)
                                                       : estimate.tiles_m * estimate.tiles_n *
                                                             real(tiling.splits * problem.batch);
  const float per_sm = whole(count, real(device.sm_count));
  estimate.waves = whole(per_sm, real(engine.blocks_per_sm));
  estimate.blocks = count / estimate.waves;
  estimate.steps = whole(real(problem.k), depth * real(tiling.splits));
  estimate.lines = depth * real(size_of(problem.input())) / kLineBytes *
                   real(choice.path == Path::simt_direct ? 16 : tiling.rows + tiling.cols);
  // A step's latency is paid once a wave, its instructions once a block.
  const float together = per_sm / estimate.waves;
  estimate.multiplying = together * sums * depth / engine.products_per_cycle * kCycle;
  estimate.receiving = engine.step_latency;
  estimate.serving = together * estimate.lines * 1.5F * kCycle;
  estimate.step = overlapped(estimate.multiplying, estimate.receiving, estimate.serving);
  estimate.storing = 0.5F + together * sums * engine.storing_per_sum;
  estimate.busy = estimate.waves * (estimate.steps * estimate.step + estimate.storing);
}

}  // namespace tcbench::gemm_kernels
