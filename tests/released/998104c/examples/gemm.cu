// ./bench --plugin=examples/gemm.cu
// A textbook fp32 GEMM on row-major matrices, and the few lines that hand it to tcbench.

#include <tcbench/plugin.h>

constexpr int kTile = 32;

__global__ void tiled_gemm(int m, int n, int k, const float* a, const float* b, float* c) {
  __shared__ float a_tile[kTile][kTile], b_tile[kTile][kTile];
  const int x = threadIdx.x, y = threadIdx.y;
  const size_t row = blockIdx.y * kTile + y, col = blockIdx.x * kTile + x;
  float sum = 0;
  for (size_t first = 0; first < k; first += kTile) {
    a_tile[y][x] = row < m && first + x < k ? a[row * k + first + x] : 0;
    b_tile[y][x] = first + y < k && col < n ? b[(first + y) * n + col] : 0;
    __syncthreads();
    for (int i = 0; i < kTile; ++i) sum += a_tile[y][i] * b_tile[i][x];
    __syncthreads();
  }
  if (row < m && col < n) c[row * n + col] = sum;
}

const auto kTiledGemm =
    tcbench::wrap_gemm<float>({.name = "my_gemm", .row_major = true}, [](const auto& call) {
      const dim3 grid((call.n + kTile - 1) / kTile, (call.m + kTile - 1) / kTile);
      tiled_gemm<<<grid, dim3(kTile, kTile), 0, call.stream>>>(call.m, call.n, call.k, call.a,
                                                               call.b, call.c);
    });
