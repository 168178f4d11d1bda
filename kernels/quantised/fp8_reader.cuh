#pragma once

#include "kernels/launch.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/ptx/packet.cuh"
#include "kernels/ptx/shared.cuh"
#include "kernels/quantised/fp8_scales.h"
#include "kernels/quantised/fragments.h"
#include "kernels/quantised/share.h"

namespace tcbench::quantised_kernels {

/// e4m3 is widened to fp16, which is exact. Lanes read 16 bytes straight into fragments; that
/// permutes K, alike in both inputs. A stage has a line for each row and token, and then their
/// scales.
struct Fp8Reader {
  using Output = bfloat16;
  Strips rows;
  Fp8Scales scales;

  Fp8Reader(const Matmul& problem, const Scales& given)
      : rows{problem.m, problem.epilogue == Fusion::swiglu}, scales(problem, given) {}

  __host__ __device__ int stage_bytes(int strips, int tokens) const {
    return (strips * kStripRows + round_up(tokens, 8)) * (kChunkDepth + sizeof(float));
  }

  __device__ static int weight_bytes(int /*strips*/) { return 0; }  // It has no teams.

  template <int Strips>
  __device__ const gemm_kernels::Product& start(const gemm_kernels::Product& product,
                                                const Share& /*share*/) const {
    return product;
  }

  template <int Strips, int Blocks>
  __device__ void fetch(const gemm_kernels::Product& product, const Share& share, int chunk,
                        uint32_t stage) const {
    constexpr int kRows = Strips * kStripRows;
    const int lane = threadIdx.x % kWarpSize;
    const int64_t k = int64_t{chunk} * kChunkDepth + lane % 8 * kPacketBytes;
    const int bytes = max(min(product.a.depth - k, int64_t{kPacketBytes}), int64_t{0});
    const auto packet_in = [&](const gemm_kernels::Input& input, int64_t position, int item) {
      return static_cast<const float8*>(input.data) + item * input.stride + position * input.ld +
             (bytes > 0 ? k : 0);
    };
    const auto row_of = [&](int line) {
      return rows.row(share.first_strip + line / kStripRows, line % kStripRows);
    };
    const auto of_row = [&](int line) { return packet_in(product.a, row_of(line), share.expert); };
    const auto of_token = [&](int token) {
      return packet_in(product.b, share.first_token + token, 0);
    };
    // compute-sanitizer takes a partial cp.async for a whole one.
    if (bytes % kPacketBytes != 0) [[unlikely]] {
#pragma unroll 1
      for (int line = lane / 8; line < kRows + share.tokens; line += 4) {
        shared_at<Packet<float8>>(stage + offset_of(line, lane % 8)) =
            load_elementwise(line < kRows ? of_row(line) : of_token(line - kRows), bytes);
      }
    } else {
#pragma unroll 4
      for (int line = lane / 8; line < kRows; line += 4)
        copy_async(stage + offset_of(line, lane % 8), of_row(line), bytes);
#pragma unroll 2
      for (int token = lane / 8; token < share.tokens; token += 4)
        copy_async(stage + offset_of(kRows + token, lane % 8), of_token(token), bytes);
    }
    auto* const staged = &shared_at<float>(scales_in(stage, kRows, share));
    for (int line = lane; line < kRows + share.tokens; line += kWarpSize) {
      copy_float_async(true, staged + line,
                       line < kRows ? scales.of_row(share.expert, row_of(line), chunk)
                                    : scales.of_token(share.first_token + line - kRows, chunk));
    }
  }

  template <int Strips, int Blocks>
  __device__ void multiply(const Share& share, uint32_t stage,
                           float (&sums)[Strips][Blocks][4]) const {
    constexpr int kRows = Strips * kStripRows;
    const int g = threadIdx.x % kWarpSize / 4, t = threadIdx.x % 4;
    const float* const staged = &shared_at<float>(scales_in(stage, kRows, share));
    const auto token_line = [&](int token) { return kRows + min(token, share.tokens - 1); };
#pragma unroll
    for (int i = 0; i < Strips; ++i) {
      float part[Blocks][4] = {};
#pragma unroll
      for (int packet = 0; packet < 8; packet += 4) {
        const auto line = [&](int number) {
          return shared_at<Packet<float8>>(stage + offset_of(number, packet + t));
        };
        const Packet<float8> upper = line(i * kStripRows + g), lower = line(i * kStripRows + g + 8);
#pragma unroll
        for (int j = 0; j < Blocks; ++j) {
          const Packet<float8> token = line(token_line(8 * j + g));
#pragma unroll
          for (int w = 0; w < 8; w += 2) {
            mma_16x8x16<half>(part[j],
                              {pair_of(upper, w), pair_of(lower, w), pair_of(upper, w + 1),
                               pair_of(lower, w + 1)},
                              {pair_of(token, w), pair_of(token, w + 1)});
          }
        }
      }
#pragma unroll
      for (int at = 0; at < 4 * Blocks; ++at) {
        const float scale = staged[i * kStripRows + g + at % 4 / 2 * 8] *
                            staged[token_line(at / 4 * 8 + 2 * t + at % 2)];
        sums[i][at / 4][at % 4] += part[at / 4][at % 4] * scale;
      }
    }
  }

 private:
  /// Neighbouring lines start in different halves of the banks.
  __device__ static int offset_of(int line, int packet) {
    return line * kChunkDepth + (packet ^ line % 2 * 4) * kPacketBytes;
  }
  __device__ static uint32_t scales_in(uint32_t stage, int rows, const Share& share) {
    return stage + (rows + share.tokens) * kChunkDepth;
  }
};

}  // namespace tcbench::quantised_kernels
