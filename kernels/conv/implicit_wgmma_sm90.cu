// Path 7, on Hopper: the pipeline of pipeline/persistent.cuh, in which TMA's im2col mode gathers
// the windows. No thread computes an address or tests for padding. f32 comes as three bf16 pieces.
// A tile's rows are pixels, and its columns filters.

#include "kernels/conv/output.cuh"
#include "kernels/conv/paths.h"
#include "kernels/conv/staging.h"
#include "kernels/pipeline/line_store.cuh"
#include "kernels/pipeline/persistent.cuh"
#include "kernels/pipeline/sum_pieces.cuh"
#include "kernels/pipeline/sum_steps.cuh"
#include "kernels/tensor_map.h"

namespace tcbench::conv_kernels {
namespace {

using namespace pipeline;

/// Of the windows and of the filters, for steps of one depth.
struct StepMaps {
  CUtensorMap windows{}, filters{};

  StepMaps(const Tensors& tensors, const Conv& read, const Tiling& tiling, int depth) {
    if (depth == 0) return;
    windows = make_window_map(tensors.images, read, tiling.rows / tiling.cluster_n, depth);
    filters = make_tensor_map(tensors.filters, Element::f16,
                              {{read.depth(), 1, depth}, {read.k, read.depth(), tiling.cols}});
  }
};

struct WindowLoader {
  ChannelSteps steps;
  int turn_depth;    ///< The channels that a tap takes in one turn.
  PixelOrder order;  ///< Of the whole steps: as a filter's taps, with a turn's steps for channels.
  Divisor by_height;
  Geometry shape;
  StepMaps whole, tail;

  __device__ void prefetch(int warp) const {
    if (warp == 2 && steps.whole > 0) prefetch_tensor_map(whole.windows);
    if (warp == 3 && steps.whole > 0) prefetch_tensor_map(whole.filters);
    if (warp == 4 && steps.tail_depth > 0) prefetch_tensor_map(tail.windows);
    if (warp == 5 && steps.tail_depth > 0) prefetch_tensor_map(tail.filters);
  }

  template <class Arithmetic>
  __device__ void produce(const EqualShares& scheduler, const SharedLayout& layout, Ring ring,
                          int warp) const {
    if (warp != 0 || !elect_one()) return;
    const int sharers = scheduler.tiling.cluster_n;
    const int skipped = sharers > 1 ? blockIdx.x * scheduler.tiling.rows / 2 : 0;
    scheduler.for_each_tile(ring, [&](const Tile& tile) {
      const Pixel at = shape.order[min(tile.row + skipped, shape.pixels - 1)];
      auto [block, r, s] = order[tile.work.first_step];
      const int turn = by_height.divide(r);
      r -= turn * shape.r;
      ImagePoint corner{turn * turn_depth + block * kStepDepth, shape.left(at.q), shape.top(at.p),
                        at.n};
      const auto load = [&](const StepMaps& maps, int line_bytes) {
        const Barrier full = ring.full(ring.stage);
        const uint32_t tiles = ring.tiles(ring.stage);
        ring.empty(ring.stage).wait(ring.parity ^ 1);
        full.arrive_expecting((layout.a_lines + layout.b_lines) * line_bytes);
        tma_load_windows(tiles + layout.b_lines * kLineBytes + skipped * line_bytes, maps.windows,
                         corner, r, s, full, sharers);
        // Past the last channel this reads the next tap's weights, which meet zeros.
        tma_load(tiles, maps.filters, (r * shape.s + s) * shape.c + corner.c, tile.col, full);
        ring.advance();
      };
      const int whole_steps = steps.whole_in(tile.work);
      int end = (turn + 1) * turn_depth;
      wait_for_previous_kernel(this, corner.c | corner.x | corner.y);
#pragma unroll 1
      for (int step = 0; step < whole_steps; ++step) {
        load(whole, kLineBytes);
        if ((corner.c += kStepDepth) < end) continue;
        if (++s == shape.s) s = 0, ++r;
        if (r == shape.r) r = 0, end += turn_depth;
        corner.c = end - turn_depth;
      }
      if (whole_steps == tile.work.steps) return;
      end = steps.blocks * kStepDepth;
      const int tails_done = tile.work.first_step + whole_steps - steps.whole;
      const int tap = tails_done >> (steps.tails - 1);
      corner.c = end + (tails_done - tap * steps.tails) * kStepDepth;
      r = steps.by_width.divide(tap), s = tap - r * shape.s;
#pragma unroll 1
      for (int step = whole_steps; step < tile.work.steps; ++step) {
        load(tail, 2 * steps.tail_depth);
        if ((corner.c += kStepDepth) < shape.c) continue;
        corner.c = end;
        if (++s == shape.s) s = 0, ++r;
      }
    });
    ring.await_sharers();
  }
};

/// As StepProduct, for a tail of so many channels. The lines are as short, and lie as closely.
template <class T, int Depth>
struct TailProduct {
  int group;

  template <int Count>
  __device__ void operator()(float (&sums)[Count], uint32_t a_tile, uint32_t b_tile, bool) const {
    const uint64_t a = short_line_descriptor<2 * Depth>(a_tile),
                   b = short_line_descriptor<2 * Depth>(b_tile - group * kPanelLines *
                                                                     (kLineBytes - 2 * Depth));
    wgmma_fence();
#pragma unroll
    for (int i = 0; i < Depth / 16; ++i) wgmma<T, true, true>(sums, b + 2 * i, a + 2 * i, true);
    wgmma_commit();
  }
};

template <int MostRows, int MostCols>
struct SixteenBits {
  static constexpr int kMostRows = MostRows, kMostCols = MostCols, kRegisters = kMostRows / 2;
  static constexpr bool kHoldsRows = MostRows == kMostTileRows;
  static_assert(!kHoldsRows || kMostCols < kWideTileCols,
                "three consumers have no spare registers");
  int pixels;
  Element element;
  ChannelSteps steps;

  __device__ __forceinline__ void sum(Consumer& consumer, const Stretch& work,
                                      float (&sums)[kRegisters]) const {
    clear(sums);
    add(consumer, work, 0, work.steps, sums);
  }

  __device__ __forceinline__ void add(Consumer& consumer, const Stretch& work, int done, int count,
                                      float (&sums)[kRegisters]) const {
    const int whole = steps.whole_in({0, 0, work.first_step + done, count}), tails = count - whole;
    add_with_rows<64, kMostRows, 64>(pixels, sums, [&](auto& own) TCBENCH_INLINE {
      const auto sum_as = [&]<class T>(T) TCBENCH_INLINE {
        if (whole > 0) sum_steps(consumer, whole, StepProduct<T, true, true>{}, own);
        if (tails == 0) return;
        steps.tail_depth == 32
            ? sum_steps(consumer, tails, TailProduct<T, 32>{consumer.group()}, own)
            : sum_steps(consumer, tails, TailProduct<T, 16>{consumer.group()}, own);
      };
      element == Element::f16 ? sum_as(half{}) : sum_as(bfloat16{});
    });
  }
};

template <int Pixels>
struct ThreePieces {
  static constexpr int kMostRows = Pixels, kMostCols = 128, kRegisters = 3 * Pixels / 2;
  ChannelSteps steps;

  __device__ __forceinline__ void sum(Consumer& consumer, const Stretch& work,
                                      float (&sums)[Pixels / 2]) const {
    PieceSums<Pixels / 2, false> pieces(consumer);
    const int whole = steps.whole_in(work);
    pieces.template add_groups<1>(whole / kPieces);
    pieces.finish(sums);
    add_slices(consumer, work.steps - whole, sums);
  }
};

struct ImageEpilogue {
  Geometry shape;
  gemm_kernels::Output out;
  bool has_map;
  CUtensorMap map;

  __device__ void prefetch() const {
    if (has_map) prefetch_tensor_map(map);
  }

  __device__ Corner place_of(const Consumer& /*consumer*/, const Tiling& /*tiling*/,
                             const Tile& tile) const {
    return Corner(tile);
  }

  template <int Count, class Held = NothingHeld>
  __device__ __forceinline__ void store(Consumer& consumer, const Tiling& tiling,
                                        const Corner& tile, const float (&sums)[Count],
                                        Held&& held = {}) const {
    if (!has_map) {
      store_warp_tile<Count / 16>(shape, out, tile.row, tile.col + consumer.warp * kWarpCols,
                                  tile.layer, sums, shared_floats(consumer.buffers(consumer.warp)),
                                  tiling.rows / gemm_kernels::kPatchRows);
      return;
    }
    const Strip strip{tile.col + consumer.group() * kConsumerCols, tile.row, 0, 0, tiling.rows};
    const auto store_as = [&]<class T>(T) TCBENCH_INLINE {
      store_or_hold<Count / 2>(held, strip, true, words_of<T>(sums),
                               [&](const Strip& part, auto words, const auto& word) TCBENCH_INLINE {
                                 store_lines<words>(consumer, map, part, true, word);
                               });
    };
    out.element == Element::f16 ? store_as(half{}) : store_as(bfloat16{});
  }

  __device__ __forceinline__ void store_held(Consumer& consumer, const HeldRows& held) const {
    store_lines<HeldRows::kWords>(consumer, map, held.strip, true,
                                  [&](int i) { return held.words[i]; });
  }
};

}  // namespace

Plan plan_implicit_wgmma(const Packing& packing, const DeviceInfo& device, const Tiling& tiling,
                         Start start) {
  const Conv problem = packing.problem, read = packing.read;
  const Geometry shape = packing.geometry();
  const ChannelSteps steps(packing);
  const int turn = steps_per_turn(packing, device, tiling);
  const EqualShares scheduler{tiling, cluster_schedule(packing, tiling)};
  const SharedLayout layout = shared_layout(device, tiling);
  const int clusters = launched_clusters(scheduler.schedule.count(), device, tiling);
  const bool store_by_tma = tma_can_store(problem) && scheduler.schedule.splits == 1;
  const auto convolve = [=](const Tensors& tensors, bool dependent, cudaStream_t stream) {
    const WindowLoader loader{steps,
                              turn * kStepDepth,
                              PixelOrder(Layout::chwn, turn, read.r, read.s),
                              Divisor(read.r),
                              shape,
                              StepMaps(tensors, read, tiling, steps.blocks > 0 ? kStepDepth : 0),
                              StepMaps(tensors, read, tiling, steps.tail_depth)};
    const ImageEpilogue epilogue{
        shape, tensors.out, store_by_tma,
        store_by_tma
            ? make_tensor_map(
                  tensors.out.data, Element::f16,
                  {{read.k, 1, kConsumerCols}, {read.pixels(), read.k, kStoredLines}, {1, 0, 1}})
            : CUtensorMap{}};
    const auto launch_with = [&](auto arithmetic) {
      launch_persistent(
          Parts<EqualShares, WindowLoader, decltype(arithmetic), ImageEpilogue>{
              layout, scheduler, loader, arithmetic, epilogue},
          clusters, dependent, stream);
    };
    const Element element = read.images().element;
    if (tiling.cols == kWideTileCols)
      return launch_with(SixteenBits<kMostWideRows, kWideTileCols>{tiling.rows, element, steps});
    if (problem.types != Types::f32)
      return launch_with(SixteenBits<kMostTileRows, 128>{tiling.rows, element, steps});
    tiling.rows == 64 ? launch_with(ThreePieces<64>{steps}) : launch_with(ThreePieces<128>{steps});
  };
  return plan_staged(problem, device, {packing, scheduler.schedule.splits, start}, convolve);
}

}  // namespace tcbench::conv_kernels
