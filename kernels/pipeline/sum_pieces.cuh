#pragma once

// A consumer's sums for fp32 as bf16 pieces. Three stages in turn, a group, hold the large, middle
// and small pieces of 64 numbers. Of their nine products, three are below fp32's last bit:
//
//                  large   middle  small
//         large    main    rest    rest
//         middle   rest    rest
//         small    rest
//
// Tensor cores truncate every sum, which would bias a long one. So CUDA cores keep emptying `main`
// into the totals. The `rest`, 256 times smaller, is summed apart, and keeps the tensor cores busy
// meanwhile.

#include "kernels/pipeline/ring.cuh"

namespace tcbench::pipeline {

/// If `Compensated`, what an addition to the totals rounds off stays in `main`, as in Kahan's
/// summation. That costs about a sixth of the speed.
template <int Count, bool Compensated>
class PieceSums {
 public:
  static constexpr int kSliceDepth = 16, kSlices = kStepDepth / kSliceDepth;

  __device__ explicit PieceSums(Consumer& consumer) : consumer_(consumer), ring_(consumer.ring) {}

  /// `main` is emptied after every `Interval` slices.
  template <int Interval>
  __device__ void add_groups(int groups) {
    constexpr int kGroupsPerRest = 32;
#pragma unroll 1
    for (int left = groups; left > 0; left -= kGroupsPerRest) {
#pragma unroll 1
      for (int group = 0; group < min(left, kGroupsPerRest); ++group)
        start_group<kSlices, Interval>(group > 0);
      end_groups();
    }
  }

  /// A last group that has only zeros after so many slices.
  template <int Slices>
  __device__ void add_short_group() {
    start_group<Slices, 1>(false);
    end_groups();
  }

  /// For a sum of one group, which fp32's own additions would get nearly right. A seventh product
  /// recovers the two bits that the tensor cores hold below `main`'s last.
  __device__ void add_only_group(int slices) {
    const Stage large = next_stage(), middle = next_stage(), small = next_stage();
#pragma unroll 1
    for (int slice = 0; slice < slices; ++slice) {
      wgmma_fence();
      multiply(main_, large, large, slice, false);
      wait_for_both();
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        rest_[i] += move_to_total(i);
        main_[i] = -main_[i];
      }
      wgmma_fence();
      multiply(main_, large, large, slice, true);
#pragma unroll
      for (int product = 0; product < kRestProducts; ++product)
        multiply_rest(product, large, middle, small, slice, true);
      wait_for_both();
#pragma unroll
      for (int i = 0; i < Count; ++i) rest_[i] += main_[i];
    }
    ring_.release(large.number), ring_.release(middle.number), ring_.release(small.number);
#pragma unroll
    for (int i = 0; i < Count; ++i) totals_[i] += rest_[i], main_[i] = 0;
  }

  /// Even the addition of 0 is needed: it frees the totals from the registers that the store wants.
  __device__ void finish(float (&sums)[Count]) const {
#pragma unroll
    for (int i = 0; i < Count; ++i) sums[i] = __fadd_rn(totals_[i], Compensated ? main_[i] : 0);
  }

 private:
  static constexpr int kRestProducts = kPieceProducts - 1, kWithoutSmall = 3;

  struct Stage {
    int number;
    uint64_t a, b;
  };

  __device__ Stage next_stage() {
    const Stage stage{ring_.stage, wgmma_descriptor(consumer_.a_tile()),
                      wgmma_descriptor(consumer_.b_tile())};
    ring_.full(ring_.stage).wait(ring_.parity);
    ring_.advance();
    return stage;
  }

  __device__ static void multiply(float (&sums)[Count], const Stage& a, const Stage& b, int slice,
                                  bool accumulate) {
    wgmma<bfloat16, true, true>(sums, b.b + 2 * slice, a.a + 2 * slice, accumulate);
  }

  __device__ void multiply_rest(int product, const Stage& large, const Stage& middle,
                                const Stage& small, int slice, bool accumulate) {
    const Stage& other = product < kWithoutSmall ? middle : small;
    multiply(rest_, product % 2 == 1 ? large : other,
             product % 2 == 1 || product == 0 ? other : large, slice, accumulate);
  }

  __device__ void wait_for_both() {
    wgmma_commit();
    wgmma_wait<0>();
    pin_registers(main_);
    pin_registers(rest_);
  }

  /// Returns what was rounded off. Without a fourth addition, the total moves to another register.
  template <bool InPlace = true>
  __device__ float move_to_total(int i) {
    const float total = totals_[i] + main_[i], taken = total - totals_[i];
    totals_[i] = InPlace ? totals_[i] + taken : total;
    return main_[i] - taken;
  }

  /// It leaves some of the `rest` in flight. The products that need no small pieces come first, so
  /// that the stages are taken and given back at an even pace.
  template <int Slices, int Interval>
  __device__ void start_group(bool follows_group) {
    constexpr int kPerTurn = kRestProducts * Interval, kFirstWithSmall = kWithoutSmall * Slices;
    constexpr int kTurns = Slices / Interval, kSmallTurn = kFirstWithSmall / kPerTurn;
    const Stage large = next_stage(), middle = next_stage();
    Stage small{};
#pragma unroll
    for (int turn = 0; turn < kTurns; ++turn) {
      if (turn == kSmallTurn) small = next_stage();
      wgmma_fence();
#pragma unroll
      for (int i = 0; i < Interval; ++i)
        multiply(main_, large, large, turn * Interval + i, Compensated || i > 0);
      wgmma_commit();
#pragma unroll
      for (int i = turn * kPerTurn; i < (turn + 1) * kPerTurn; ++i)
        multiply_rest(i / Slices, large, middle, small, i % Slices, follows_group || i > 0);
      wgmma_commit();
      wgmma_wait<1>();
      pin_registers(main_);
      if (turn == 0 && follows_group) release_held<(kSmallTurn + 1 == kTurns)>();
      if (turn == kSmallTurn + 1) ring_.release(middle.number);
#pragma unroll
      for (int j = 0; j < Count; ++j) {
        if constexpr (Compensated) {
          const int i = turn % 2 == 0 ? j : Count - 1 - j;  // Going back moves the totals back.
          main_[i] = move_to_total<(Slices < kSlices)>(i);
        } else {
          totals_[j] += main_[j];
        }
      }
      pin_registers(main_);
    }
    held_[0] = large.number, held_[1] = small.number;
    held_middle_ = kSmallTurn + 1 == kTurns ? middle.number : -1;
  }

  template <bool MayHoldMiddle = true>
  __device__ void release_held() {
    ring_.release(held_[0]), ring_.release(held_[1]);
    if (MayHoldMiddle && held_middle_ >= 0) ring_.release(held_middle_);
  }

  __device__ void end_groups() {
    wgmma_wait<0>();
    pin_registers(rest_);
    release_held();
#pragma unroll
    for (int i = 0; i < Count; ++i) (Compensated ? main_[i] : totals_[i]) += rest_[i];
  }

  const Consumer& consumer_;
  Ring& ring_;
  float totals_[Count] = {}, main_[Count] = {}, rest_[Count] = {};
  int held_[2] = {}, held_middle_ = -1;  ///< The stages that products in flight still read.
};

/// Adds so many stages, each with all three pieces of one slice. Its products go smallest first
/// into one sum, so that only the last is truncated at the size of the whole.
template <int Count>
__device__ void add_slices(Consumer& consumer, int slices, float (&totals)[Count]) {
  Ring& ring = consumer.ring;
#pragma unroll 1
  for (int slice = 0; slice < slices; ++slice) {
    const uint64_t a = wgmma_descriptor(consumer.a_tile()), b = wgmma_descriptor(consumer.b_tile());
    float own[Count];  // The first product overwrites it.
    ring.full(ring.stage).wait(ring.parity);
    wgmma_fence();
#pragma unroll
    for (int order = kPieces - 1; order >= 0; --order) {
#pragma unroll
      for (int of_a = 0; of_a <= order; ++of_a)
        wgmma<bfloat16, true, true>(own, b + 2 * (order - of_a), a + 2 * of_a,
                                    order < kPieces - 1 || of_a > 0);
    }
    wgmma_commit();
    wgmma_wait<0>();
    pin_registers(own);
    ring.release(ring.stage);
    ring.advance();
#pragma unroll
    for (int i = 0; i < Count; ++i) totals[i] += own[i];
  }
}

}  // namespace tcbench::pipeline
