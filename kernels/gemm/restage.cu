#include "kernels/gemm/restage.h"
#include "kernels/launch.cuh"
#include "kernels/ptx/pieces.cuh"

namespace tcbench::gemm_kernels {
namespace {

constexpr int kRestageThreads = 256;
constexpr int kSide = kGroupDepth;  // A block takes this many lines, and this much of each.
constexpr int kPerThread = kSide * kSide / kRestageThreads, kApart = kRestageThreads / kSide;
#if __CUDA_ARCH__ == 750
constexpr int kBlocksPerSm = 4;  // Turing's SM holds 1024 threads.
#else
constexpr int kBlocksPerSm = 5;
#endif

using Square = float[kSide][kSide + 1];

/// Neighbouring threads follow the source's contiguous axis.
__device__ void load_square(const Restaging& job, int64_t first_line, int64_t first_k,
                            Square& square) {
  __shared__ int64_t starts[kSide];
  const int fast = threadIdx.x % kSide, slow = threadIdx.x / kSide;
  if (slow == 0) {
    const int64_t line = first_line + fast, run = line < job.run ? 0 : line / job.run;
    const int64_t in_run = line - run * job.run, row = in_run < job.row ? 0 : in_run / job.row;
    const int64_t start =
        run * job.run_stride + row * job.row_stride + (in_run - row * job.row) * job.stride;
    starts[fast] = line < job.extent ? start : -1;
  }
  __syncthreads();
  wait_for_previous_kernel(job.source, static_cast<int>(starts[fast]));

  const bool along_k = job.depth_stride == 1;
  float values[kPerThread];
#pragma unroll
  for (int i = 0; i < kPerThread; ++i) {
    const int64_t start = starts[along_k ? slow + i * kApart : fast];
    const int64_t k = first_k + (along_k ? fast : slow + i * kApart);
    values[i] = start >= 0 && k < job.depth ? __ldcs(job.source + start + k * job.depth_stride) : 0;
  }
#pragma unroll
  for (int i = 0; i < kPerThread; ++i)
    (along_k ? square[slow + i * kApart][fast] : square[fast][slow + i * kApart]) = values[i];
  __syncthreads();
}

template <class T>
__global__ void __launch_bounds__(kRestageThreads, kBlocksPerSm)
    restage_kernel(Restaging first, Restaging second, unsigned first_blocks) {
  __shared__ Square square;
  constexpr int kSize = Packet<T>::kSize, kPerLine = kSide / kSize;
  const bool is_first = blockIdx.x < first_blocks;
  const Restaging job = is_first ? first : second;
  // Backwards, so that what the product reads first is still in L2.
  const unsigned block = (is_first ? first_blocks : gridDim.x) - 1 - blockIdx.x;
  const auto groups = static_cast<unsigned>(ceil_div(job.depth, kSide));
  const int64_t first_line = int64_t{block / groups} * kSide,
                first_k = int64_t{block % groups} * kSide;
  allow_next_kernel();
  load_square(job, first_line, first_k, square);

  const int k = threadIdx.x % kPerLine * kSize;
  const bool is_sliced = kPieces * (first_k + kSide) > job.ld;
  const int apart = is_sliced ? kSliceDepth : kSide;
  const int64_t place =
      std::is_same_v<T, float>
          ? first_k + k
          : kPieces * first_k + (is_sliced ? k / kSliceDepth * kSide + k % kSliceDepth : k);
  if (place >= job.ld) return;
#pragma unroll
  for (int i = 0; i < kSide; i += kRestageThreads / kPerLine) {
    const int line = i + threadIdx.x / kPerLine;
    if (first_line + line >= job.extent) break;
    const float* values = &square[line][k];
    T* const target = static_cast<T*>(job.target) + (first_line + line) * job.ld + place;
    if constexpr (std::is_same_v<T, float>) {
      store_whole_floats(target, {values[0], values[1], values[2], values[3]});
    } else {
      Pieces pairs[4];
#pragma unroll
      for (int j = 0; j < 4; ++j)
        pairs[j] = split_pair<FirstPiece::rounded>(values[2 * j], values[2 * j + 1]);
#pragma unroll
      for (int piece = 0; piece < kPieces; ++piece) {
        store_whole(target + piece * apart, {{pairs[0].words[piece], pairs[1].words[piece],
                                              pairs[2].words[piece], pairs[3].words[piece]}});
      }
      if (is_sliced) store_whole(target + kPieces * apart, {});
    }
  }
}

int64_t blocks(const Restaging& job) {
  return ceil_div(job.extent, kSide) * ceil_div(job.depth, kSide);
}

}  // namespace

void restage(Element element, const Restaging& first, const Restaging& second, bool dependent,
             cudaStream_t stream) {
  launch(element == Element::bf16 ? restage_kernel<bfloat16> : restage_kernel<float>,
         {.grid = dim3(blocks(first) + blocks(second)),
          .block = kRestageThreads,
          .dependent = dependent},
         stream, first, second, static_cast<unsigned>(blocks(first)));
}

}  // namespace tcbench::gemm_kernels
