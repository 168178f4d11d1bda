#pragma once

// How `mma_few_channels` moves a tile's inputs in and its outputs out.

#include "kernels/conv/band_tiling.h"
#include "kernels/conv/staging.h"
#include "kernels/launch.cuh"
#include "kernels/ptx/predicated.cuh"

namespace tcbench::conv_kernels::band {

inline constexpr int kThreads = BandTiling::kThreads, kBandRows = BandTiling::kBandRows;
inline constexpr int kQuads = BandTiling::kQuadsPerThread;

struct Arguments {
  Geometry shape;
  BandTiling tiling;
  PixelOrder order;  ///< Of the tiles.
  int tiles, groups_per_row;
  Divisor by_quads, by_groups, by_runs;
  bool channels_last;
  Tensors tensors;
};

/// A thread's share of a tile's inputs: the same four elements of several rows, with zeros for all
/// padding.
template <class Stored>
__device__ void load_inputs(const Arguments& args, int tile, Stored (&inputs)[kQuads][4]) {
  const Geometry& shape = args.shape;
  const BandTiling& tiling = args.tiling;
  const Pixel at = args.order[tile];
  const int top = shape.top(at.p * tiling.rows), left = shape.left(at.q * tiling.cols);
  const int shift = tiling.channel_shift, channel_mask = (1 << shift) - 1;
  const int first_row = args.by_quads.divide(threadIdx.x);
  const int first_element = 4 * (threadIdx.x - first_row * tiling.quads_per_row);
  bool has_row[kQuads];
#pragma unroll
  for (int i = 0; i < kQuads; ++i) {
    const int y = first_row + i * tiling.rows_per_pass;
    has_row[i] = y < tiling.rows + shape.r - 1 && shape.has_row(top + y);
  }
  const int64_t pass_stride = tiling.rows_per_pass * shape.image.h;
#pragma unroll
  for (int j = 0; j < 4; ++j) {
    const int x = left + ((first_element + j) >> shift), c = (first_element + j) & channel_mask;
    const bool inside = shape.has_col(x) && c < shape.c;
    const Stored* source = static_cast<const Stored*>(args.tensors.images) +
                           shape.image.at(at.n, c, top + first_row, x);
#pragma unroll
    for (int i = 0; i < kQuads; ++i, source += pass_stride)
      inputs[i][j] = load_if(inside && has_row[i], source);
  }
}

/// Copies the staged outputs that exist: `extent` has their length, runs and planes.
template <int Vector, class Stored>
__device__ void store_runs(const Arguments& args, const float* staged, Stored* out, int3 extent) {
  struct alignas(Vector * sizeof(Stored)) Piece {
    Stored values[Vector];
  };
  struct alignas(Vector * sizeof(float)) Sums {
    float values[Vector];
  };
  const Runs& runs = args.tiling.runs;
  const int team = 1 << runs.team_shift, start = (threadIdx.x & (team - 1)) * Vector;
#pragma unroll 1
  for (int line = threadIdx.x >> runs.team_shift; line < runs.count * extent.z;
       line += kThreads >> runs.team_shift) {
    const int plane = args.by_runs.divide(line), run = line - plane * runs.count;
    if (run >= extent.y) continue;
    const auto* source = reinterpret_cast<const Sums*>(staged + plane * runs.plane_pitch +
                                                       run * runs.run_pitch + start);
    auto* target =
        reinterpret_cast<Piece*>(out + plane * runs.plane_stride + run * runs.run_stride + start);
    const auto copy = [&]<int Batch>() {
#pragma unroll 1
      for (int left = extent.x - start; left > 0; left -= Batch * kWarpSize * Vector) {
        Sums sums[Batch];
#pragma unroll
        for (int i = 0; i < Batch; ++i)
          sums[i] = source[i * kWarpSize * Vector < left ? i * kWarpSize : 0];
#pragma unroll
        for (int i = 0; i < Batch; ++i) {
          Piece piece;
#pragma unroll
          for (int j = 0; j < Vector; ++j) piece.values[j] = Stored(sums[i].values[j]);
          if (i * kWarpSize * Vector < left) target[i * kWarpSize] = piece;
        }
        source += Batch * kWarpSize;
        target += Batch * kWarpSize;
      }
    };
    // A team smaller than a warp covers its run in one turn.
    team < kWarpSize ? copy.template operator()<1>() : copy.template operator()<5>();
  }
}

}  // namespace tcbench::conv_kernels::band
