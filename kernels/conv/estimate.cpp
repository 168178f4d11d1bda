#include "kernels/conv/estimate.h"

#include <algorithm>
#include <cmath>

#include "kernels/conv/band_tiling.h"
#include "kernels/conv/halo_tiling.h"
#include "kernels/conv/mma_pointwise.h"
#include "kernels/conv/paths.h"
#include "kernels/gemm/cost_model.h"

namespace tcbench::conv_kernels {
namespace {

constexpr double kPerDramByte = 1 / 2.8e6, kPerCycle = 1 / 1750.;
constexpr double kCyclesPerMma = 1.8;  // For a whole SM.

double real(int64_t count) { return static_cast<double>(count); }

/// Of a kernel that writes so many bytes, element by element.
double gathering(int64_t bytes) { return bytes == 0 ? 0 : 1.3 + real(bytes) / 1.3e6; }

/// `count` blocks, each of which takes `alone` by itself and keeps its SM `busy` for so long.
double sharing_sms(int64_t count, int per_sm, double alone, double busy, const DeviceInfo& device,
                   Estimate& result) {
  result.blocks = real(count) / per_sm / device.sm_count;
  return std::hypot(std::max(result.blocks, 1.) * alone,
                    real(ceil_div(count, device.sm_count)) * busy);
}

/// The elements that DRAM gives. A stride wider than the filter passes over rows, and over pixels
/// that fill a sector.
int64_t elements_read(const Conv& layer) {
  const int64_t cols =
      layer.layout == Layout::nhwc ? std::min(layer.w, layer.q() * layer.s) : layer.w;
  return layer.n * std::min(layer.h, layer.p() * layer.r) * cols * layer.c;
}

Estimate of_fused(const Conv& problem, const DeviceInfo& device) {
  const int filters = problem.k > 32 ? 64 : 16;
  const pipeline::Schedule schedule =
      filling_schedule(problem, {128, filters, 8}, 3 * device.sm_count);
  Estimate result{.steps = real(schedule.steps_per_split),
                  .pixels = 128,
                  .filters = filters,
                  .splits = schedule.splits};
  result.convolving = sharing_sms(schedule.count(), 3, 2.5 + 0.6 * result.steps,
                                  result.steps * (0.2 + 0.006 * filters), device, result);
  return result;
}

Estimate of_winograd(const Conv& problem, const DeviceInfo& device) {
  const int64_t count =
      ceil_div(problem.n * ceil_div(problem.p(), 2) * ceil_div(problem.q(), 2), 32) *
      ceil_div(problem.k, 64);
  Estimate result{.copying = gathering(2 * problem.filters().bytes()),
                  .blocks = real(count) / device.sm_count,
                  .steps = real(ceil_div(problem.c, 8)),
                  .pixels = 128,
                  .filters = 64};
  result.convolving = std::ceil(result.blocks) * (4 + 1.7 * result.steps);
  return result;
}

Estimate of_mma_pointwise(const Conv& problem, const DeviceInfo& device, int filters) {
  const ResidentTiling tiling(problem, device, filters);
  Estimate result{.blocks = real(tiling.run) / real(tiling.warps),
                  .steps = real(tiling.steps),
                  .pixels = ResidentTiling::kPixels,
                  .filters = filters};
  const double turns = real(ceil_div(tiling.blocks(), device.sm_count)) * kPerCycle;
  // The tiles of the busiest of an SM's four schedulers.
  const double tiles = turns * real(ceil_div(tiling.run, 4));
  const double step = (tiling.has_packets ? 130 : 200) + 11 * filters;
  const double waiting = turns * std::ceil(result.blocks) * result.steps * (350 + 8 * filters);
  const double splitting = turns * 150 * real(ceil_div(tiling.steps * filters / 16, tiling.warps));
  result.multiplying = tiles * result.steps * step;
  result.storing = tiles * (100 + 8 * filters);
  result.convolving = 2 + splitting + std::hypot(result.multiplying + result.storing, waiting);
  // A short row brings along a part of those that the stride passes over.
  result.readings = std::min(real(problem.stride_h), 1 + 16 / real(problem.w));
  return result;
}

Estimate of_simt_few_channels(const Conv& problem, const DeviceInfo& device) {
  const int64_t columns = problem.n * ceil_div(problem.p(), 10) * problem.q();
  Estimate result{.steps = real(problem.c * problem.s), .pixels = 256, .filters = 4};
  const double step = kPerCycle * (6 + 45 * real(std::max<int64_t>(problem.r | 1, 3)));
  // In nhwc, neighbouring threads write a pixel's filters apart.
  if (problem.layout == Layout::nhwc && problem.k > 1) {
    result.storing =
        real(problem.outputs().count()) * (4.2e-6 + 1.9e-7 * std::min(real(problem.k), 32.));
  }
  result.convolving = result.storing + sharing_sms(ceil_div(columns, 128) * ceil_div(problem.k, 4),
                                                   4, 1.8 + 0.36 * result.steps,
                                                   1 + result.steps * step, device, result);
  return result;
}

Estimate of_mma_few_channels(const Conv& problem, const DeviceInfo& device) {
  const BandTiling tiling = band_tiling(problem, device);
  const int64_t count =
      problem.n * tiling.tiles_down * tiling.tiles_across * ceil_div(problem.k, tiling.filters());
  Estimate result{.steps = real(int64_t{tiling.steps} * tiling.height),
                  .pixels = tiling.rows * tiling.cols,
                  .filters = tiling.filters()};
  const bool has_pieces = problem.types == Types::f32;
  const double tiles_each = std::max(real(count) / device.sm_count, 0.8);
  const double products = (has_pieces ? kPieceProducts : 1) * result.steps * result.pixels / 8 /
                          tiling.shifts * kCyclesPerMma * kPerCycle;
  const double weights = 0.026 * (has_pieces ? kPieces : 1) * result.steps;
  // A run costs its team of threads much the same at any length.
  const double runs =
      real(result.pixels * std::min<int64_t>(tiling.filters(), problem.k)) / tiling.runs.length;
  result.blocks = real(count) / 3 / device.sm_count;
  result.multiplying = tiles_each * 1.13 * products;
  result.storing = tiles_each * 5.1e-4 * runs * (1 << tiling.runs.team_shift);
  result.convolving = 3.3 + tiles_each * (0.55 + weights) + result.multiplying + result.storing;
  return result;
}

Estimate of_implicit_mma(const Conv& read, const DeviceInfo& device) {
  const pipeline::Schedule schedule = mma_schedule(read, device);
  Estimate result{.steps = real(schedule.steps_per_split),
                  .pixels = kMmaTile.rows,
                  .filters = kMmaTile.cols,
                  .splits = schedule.splits};
  result.convolving = sharing_sms(schedule.count(), kMmaBlocksPerSm, 2.2 + 0.8 * result.steps,
                                  0.5 + 0.5 * result.steps, device, result);
  return result;
}

Estimate of_implicit_wgmma(const Packing& packing, const DeviceInfo& device,
                           const pipeline::Tiling& tiling) {
  const pipeline::Schedule schedule = cluster_schedule(packing, tiling);
  Estimate result{.blocks = 1. * schedule.count() / device.resident_clusters(tiling.cluster()),
                  .steps = real(schedule.steps_per_split),
                  .pixels = tiling.rows,
                  .filters = tiling.cols,
                  .splits = schedule.splits};
  const double waves = std::ceil(result.blocks);
  const TileTimes tile = tile_times(packing, device, tiling);
  result.multiplying = waves * tile.multiplying;
  result.storing = waves * tile.storing;
  result.convolving = 1.5 + waves * (tile.summing + tile.storing);
  return result;
}

Estimate of_halo_wgmma(const Conv& read, const DeviceInfo& device) {
  const HaloTiling tiling = halo_tiling(read);
  Estimate result{.blocks = real(read.n * tiling.tiles_down * tiling.tiles_across) /
                            real(device.sm_count / ceil_div(read.k, 64)),
                  .steps = real(read.r * read.s),
                  .pixels = tiling.rows * tiling.cols,
                  .filters = 64};
  result.convolving = 3 + std::ceil(result.blocks) * (1.2 + 0.2 * result.steps);
  return result;
}

Estimate of_halo_streamed(const Conv& read, const DeviceInfo& device) {
  const StreamedTiling tiling = streamed_tiling(read, device);
  Estimate result{.blocks = real(tiling.count) / device.sm_count,
                  .steps = real(read.r * read.s * ceil_div(read.c, pipeline::kStepDepth)),
                  .pixels = tiling.tile.rows * tiling.tile.cols,
                  .filters = tiling.filters};
  // For 16 channels. Few filters wait for the pixels' way out of shared memory.
  const double cycles = std::max(2. * tiling.filters, 76. + tiling.filters);
  const auto block = [&](int64_t channels) {
    constexpr double kLeastStepCycles = 310;
    return kPerCycle * real(read.r * read.s) *
           std::hypot(real(ceil_div(channels, 16)) * cycles, kLeastStepCycles);
  };
  const int64_t left_over = read.c % pipeline::kStepDepth;
  const double waves = std::ceil(result.blocks);
  result.multiplying = waves * (real(read.c / pipeline::kStepDepth) * block(pipeline::kStepDepth) +
                                (left_over > 0 ? block(left_over) + 0.25 : 0));
  result.storing = waves * (0.5 + 0.009 * tiling.filters);
  result.convolving = 3.6 + 0.96 * result.multiplying + result.storing;
  return result;
}

Estimate of_halo_mma(const Conv& problem, const DeviceInfo& device, const HaloTile& tile) {
  const HaloStage stage(problem, tile);
  const bool has_pieces = problem.types == Types::f32;
  const int64_t count = int64_t{stage.tiles} * stage.filter_tiles * stage.splits;
  Estimate result{.steps = real(stage.stages_per_split),
                  .pixels = tile.pixels,
                  .filters = tile.filters,
                  .splits = stage.splits,
                  .loaded = 1. * stage.of[0].lines / tile.pixels};
  // In an SM's cycles.
  double loading = 0;
  for (const StagedTensor& part : stage.of) {
    loading += part.batches() * ((part.is_aligned            ? 45
                                  : part.channel_stride == 1 ? 170
                                                             : 90) +
                                 (has_pieces ? 50 : 0));
  }
  const double step =
      std::max((has_pieces ? kPieces : 1) * (9 + tile.filters / 4.),
               (has_pieces ? kPieceProducts : 1) * kCyclesPerMma * tile.filters / 4);
  const double warp_steps = 1. * stage.steps * tile.pixels / HaloTile::kWarpPixels;
  const double multiplying = step * warp_steps;
  const double storing = 0.1 * HaloTile::kMostPixels * tile.filters;
  const double ends = 150 + 0.3 * (stage.of[0].lines + stage.of[1].lines) + storing;

  const double rounds =
      real(ceil_div(stage.of[0].batches() + stage.of[1].batches(), HaloTile::kWarps));
  const double waiting = 300 + 1100 * rounds + 70 * warp_steps / HaloTile::kWarps;
  const double busy = kPerCycle * (ends + result.steps * (loading + multiplying));
  const auto per_sm =
      static_cast<int>(std::clamp<int64_t>(device.shared_bytes_per_block / (stage.bytes + 1024), 1,
                                           HaloTile::blocks_per_sm(tile.filters)));
  // In nhwc a stage takes only a part of each pixel, and the sectors around that come with it.
  if (problem.layout == Layout::nhwc && tile.packets < ceil_div(problem.c, 8))
    result.readings += 4. / (tile.packets * size_of(problem.images().element));
  const double blocks_each = real(ceil_div(count, device.sm_count));
  result.multiplying = kPerCycle * blocks_each * result.steps * multiplying;
  result.storing = kPerCycle * blocks_each * storing;
  result.convolving =
      0.8 + sharing_sms(count, per_sm, 1 + kPerCycle * result.steps * waiting + 0.6 * busy,
                        0.8 * busy, device, result);
  return result;
}

Estimate of_packed(const Conv& problem, const DeviceInfo& device, const Way& way) {
  const Packing packing = way.packing(problem);
  Estimate result = way.path == Path::implicit_mma ? of_implicit_mma(packing.read, device)
                    : way.path == Path::halo_wgmma ? of_halo_wgmma(packing.read, device)
                    : way.path == Path::halo_streamed
                        ? of_halo_streamed(packing.read, device)
                        : of_implicit_wgmma(packing, device, way.tiling);
  // f32 is split by one kernel for both tensors.
  result.copying =
      problem.types == Types::f32
          ? 1.5 + kPerDramByte * real(4 * elements_read(problem) + problem.filters().bytes() +
                                      packing.image_bytes() + packing.filter_bytes())
          : gathering(packing.filter_bytes()) + gathering(packing.image_bytes());
  // A thread writes one merged weight, not a packet of eight.
  if (way.merging) result.copying += gathering(4 * packing.problem.filters().bytes());
  // In chwn, neighbouring threads read and write elements that lie a batch apart.
  if (problem.layout == Layout::chwn && problem.n > 1) {
    const Conv& kept = way.folding ? problem : packing.read;
    const int64_t copied = problem.n * problem.c * kept.h * kept.w;
    result.copying += 2e-5 * real(copied + problem.outputs().count());
  }
  return result;
}

Estimate of_kernel(const Conv& problem, const DeviceInfo& device, const Way& way) {
  if (way.packs()) return of_packed(problem, device, way);
  if (way.path == Path::halo_mma) return of_halo_mma(problem, device, way.tile);
  if (way.path == Path::winograd) return of_winograd(problem, device);
  if (way.path == Path::mma_pointwise) return of_mma_pointwise(problem, device, way.filters);
  if (way.path == Path::simt_few_channels) return of_simt_few_channels(problem, device);
  if (way.path == Path::mma_few_channels) return of_mma_few_channels(problem, device);
  if (way.path == Path::fused_f32) return of_fused(problem, device);
  const float product =
      gemm_kernels::ranked_choices(pointwise_product(problem), device).front().microseconds;
  return {.convolving = std::max(product, 2.F)};
}

}  // namespace

Estimate estimate(const Conv& problem, const DeviceInfo& device, const Way& way) {
  Estimate result = of_kernel(problem, device, way);
  const Conv read = way.packs() ? way.packing(problem).read : problem;
  result.memory =
      kPerDramByte * (result.readings * real(elements_read(read) * size_of(read.images().element)) +
                      real(read.filters().bytes() + problem.outputs().bytes()));
  if (result.splits > 1)
    result.adding = 1.6 + 1.6e-6 * result.splits * real(problem.outputs().count());
  // The two overlap, though not wholly.
  const auto cubed = [](double time) { return time * time * time; };
  const double overlapped = way.path == Path::pointwise_gemm
                                ? std::max(result.convolving, result.memory)
                                : std::cbrt(cubed(result.convolving) + cubed(result.memory));
  result.total = result.copying + overlapped + result.adding;
  return result;
}

}  // namespace tcbench::conv_kernels
