// ./bench --plugin=examples/sweep.cu
// A row-major fp32 GEMM in six configurations. tcbench checks and times each, and names the winner.

#include <tcbench/plugin.h>

/// A block takes Tile x Tile outputs, and a thread a column of PerThread.
template <int Tile, int PerThread>
__global__ void tiled_gemm(size_t n, size_t k, const float* a, const float* b, float* c) {
  __shared__ float a_tile[Tile][Tile], b_tile[Tile][Tile];
  const int x = threadIdx.x, top = threadIdx.y * PerThread;
  const size_t first_row = blockIdx.y * Tile, col = blockIdx.x * Tile + x;
  float sums[PerThread] = {};
  for (size_t first = 0; first < k; first += Tile) {
    for (int y = top; y < top + PerThread; ++y) {
      a_tile[y][x] = a[(first_row + y) * k + first + x];
      b_tile[y][x] = b[(first + y) * n + col];
    }
    __syncthreads();
    for (int i = 0; i < Tile; ++i) {
      for (int y = 0; y < PerThread; ++y) sums[y] += a_tile[top + y][i] * b_tile[i][x];
    }
    __syncthreads();
  }
  for (int y = 0; y < PerThread; ++y) c[(first_row + top + y) * n + col] = sums[y];
}

const auto kTiledGemm = tcbench::wrap_gemm<float>(
    [](int tile, int /*per_thread*/) {
      return tcbench::MatmulTraits{
          .name = "my_sweep", .row_major = true, .multiple_of = {tile, tile, tile}};
    },
    tcbench::sweep(tcbench::Axis<32, 64>{"tile"}, tcbench::Axis<4, 8, 16>{"rows"}),
    [](const auto& call, auto tile, auto per_thread) {
      const dim3 grid(call.n / tile, call.m / tile), block(tile, tile / per_thread);
      tiled_gemm<tile, per_thread>
          <<<grid, block, 0, call.stream>>>(call.n, call.k, call.a, call.b, call.c);
    });
