// Path 12: halo_wgmma's tile on the pipeline of pipeline/persistent.cuh, for any number of
// channels. 64 channels of a tile and its halo are loaded once, and the ring streams their weights
// past them, a tap a step. The filters take wgmma's N side, so that 80 or 96 of them waste no
// products.
//
//     ring    | tap 0 | tap 1 | ... | tap 8 | tap 0 | tap 1 | ...
//     halo    | channels 0-63, in slot 0    | channels 64-127, in slot 1
//
// A halo arrives on the barrier of its first tap. The ring is at most a step longer than the taps,
// so once that stage is free, so is the slot.

#include "kernels/conv/halo_tiling.h"
#include "kernels/conv/paths.h"
#include "kernels/conv/staging.h"
#include "kernels/pipeline/persistent.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/ptx/predicated.cuh"
#include "kernels/tensor_map.h"

namespace tcbench::conv_kernels {
namespace {

using namespace pipeline;

constexpr int kConsumerWarps = 8, kMostFilters = StreamedTiling::kMostFilters;
/// A consumer sums two panels of 64 positions.
constexpr int kPanelSums = kMostFilters / 2, kOwnPositions = 2 * kPanelLines;
static_assert(2 * kOwnPositions == HaloTiling::kPositions);

/// What all the parts know.
struct Layer {
  Geometry shape;
  StreamedTiling streamed;
  int blocks;  ///< Of 64 channels.

  __device__ int depth_of(int block) const { return min(shape.c - block * kStepDepth, kStepDepth); }

  /// The slots follow the store buffers.
  __device__ uint32_t halo(const Ring& ring, int number) const {
    return ring.end() + kConsumerWarps * SharedLayout::kBufferBytes +
           number % 2 * streamed.slot_bytes;
  }
};

struct Patch {
  Pixel corner;
  int first_filter;
  int work;  ///< The halos that the block has had before.
};

struct PatchShares {
  Tiling tiling;
  Layer layer;
  PixelOrder order;
  Divisor by_filter_tiles;
  int count;

  __device__ void prepare(const Ring& /*ring*/, int /*warp*/) const {}

  template <class Visit>
  __device__ __forceinline__ void for_each_tile(const Ring& /*ring*/, Visit visit) const {
    const StreamedTiling& streamed = layer.streamed;
#pragma unroll 1
    for (int index = blockIdx.y, halos = 0; index < count; index += gridDim.y) {
      const int place = by_filter_tiles.divide(index);
      const Pixel at = order[place];
      visit(Patch{{at.n, at.p * streamed.tile.rows, at.q * streamed.tile.cols},
                  (index - place * streamed.filter_tiles) * streamed.filters,
                  halos});
      halos = (halos + layer.blocks) % 2;
    }
  }

  template <int Count>
  __device__ bool gather(int /*work*/, int /*warp*/, float (& /*sums*/)[Count]) const {
    return true;
  }
};

/// Up to 32 channels that are left over have weights in lines of half the length.
__device__ bool has_short_lines(int depth) { return depth <= kStepDepth / 2; }

struct HaloLoader {
  CUtensorMap images, filters, short_filters;

  __device__ void prefetch(int warp) const {
    if (warp >= 2 && warp < 5) prefetch_tensor_map((&images)[warp - 2]);
  }

  template <class Arithmetic>
  __device__ void produce(const PatchShares& scheduler, const SharedLayout& layout, Ring ring,
                          int warp) const {
    if (warp != 0 || !elect_one()) return;
    const Layer& layer = scheduler.layer;
    const Geometry& shape = layer.shape;
    const HaloTiling& tile = layer.streamed.tile;
    const int halo_bytes = (tile.rows + shape.r - 1) * tile.pitch * kLineBytes;
    wait_for_previous_kernel();
    scheduler.for_each_tile(ring, [&](const Patch& patch) {
      const Pixel& at = patch.corner;
#pragma unroll 1
      for (int block = 0; block < layer.blocks; ++block) {
        const bool is_short = has_short_lines(layer.depth_of(block));
        const int channel = block * kStepDepth, weight_bytes = layout.stage_bytes() >> is_short;
#pragma unroll 1
        for (int tap = 0; tap < shape.r * shape.s; ++tap) {
          const Barrier full = ring.full(ring.stage);
          ring.empty(ring.stage).wait(ring.parity ^ 1);
          full.arrive_expecting(weight_bytes + (tap == 0 ? halo_bytes : 0));
          if (tap == 0) {
            tma_load(layer.halo(ring, patch.work + block), images,
                     ImagePoint{channel, shape.left(at.q), shape.top(at.p), at.n}, full);
          }
          // Past the last channel this reads the next tap's weights, which meet zeros.
          tma_load(ring.tiles(ring.stage), is_short ? short_filters : filters,
                   tap * shape.c + channel, patch.first_filter, full);
          ring.advance();
        }
      }
    });
  }
};

template <class T>
struct ShiftedProducts {
  static constexpr int kMostRows = 4 * kPanelSums, kMostCols = 128, kRegisters = 2 * kPanelSums;
  Layer layer;

  __device__ __forceinline__ void sum(Consumer& consumer, int halos,
                                      float (&sums)[kRegisters]) const {
    with_rows<StreamedTiling::kLeastFilters, kMostFilters, StreamedTiling::kFiltersStep>(
        layer.streamed.filters, sums, [&](auto& first) TCBENCH_INLINE {
          add(consumer, halos, first, reinterpret_cast<decltype(first)>(sums[kPanelSums]));
        });
  }

  template <int Count>
  __device__ __forceinline__ void add(Consumer& consumer, int halos, float (&first)[Count],
                                      float (&second)[Count]) const {
    const Geometry& shape = layer.shape;
    Ring& ring = consumer.ring;
    int previous = -1;
#pragma unroll 1
    for (int block = 0; block < layer.blocks; ++block) {
      const int depth = layer.depth_of(block);
      const uint32_t own =
          layer.halo(ring, halos + block) + consumer.group() * kOwnPositions * kLineBytes;
#pragma unroll 1
      for (int tap = 0, s = 0, line = 0; tap < shape.r * shape.s; ++tap) {
        const uint32_t stage = ring.tiles(ring.stage);
        uint64_t pixels = wgmma_descriptor(own + (line + s) * kLineBytes),
                 weights = has_short_lines(depth) ? short_line_descriptor<kLineBytes / 2>(stage)
                                                  : wgmma_descriptor(stage);
        ring.full(ring.stage).wait(ring.parity);
#pragma unroll 1
        for (int done = 0; done < depth; done += 16) {
          wgmma_fence();
          wgmma<T, true, true>(first, pixels, weights, true);
          wgmma<T, true, true>(second, pixels + kPanelBytes / 16, weights, true);
          wgmma_commit();
          pixels += 2, weights += 2;  // Descriptors count in 16 bytes.
        }
        wgmma_wait<1>();
        if (previous >= 0) ring.release(previous);
        previous = ring.stage;
        ring.advance();
        if (++s == shape.s) s = 0, line += layer.streamed.tile.pitch;
      }
    }
    wgmma_wait<0>();
    ring.release(previous);
  }
};

/// A warp passes 16 positions by 64 filters at a time through its buffer, and so stores whole
/// lines.
template <class T>
struct PatchEpilogue {
  Layer layer;
  Divisor by_pitch;
  T* out;

  __device__ void prefetch() const {}

  __device__ Patch place_of(const Consumer& /*consumer*/, const Tiling& /*tiling*/,
                            const Patch& patch) const {
    return patch;
  }

  __device__ __forceinline__ void store(Consumer& consumer, const Tiling& /*tiling*/,
                                        const Patch& patch,
                                        const float (&sums)[2 * kPanelSums]) const {
    const Geometry& shape = layer.shape;
    const HaloTiling& tile = layer.streamed.tile;
    const int lane = threadIdx.x % kWarpSize, packet = lane % 8;
    const uint32_t buffer = consumer.buffers(consumer.warp);
    const int rows = min(tile.rows, shape.p - patch.corner.p),
              cols = min(tile.cols, shape.q - patch.corner.q),
              filters = min(layer.streamed.filters, shape.k - patch.first_filter);
    T* const corner = out + shape.out.at(patch.corner.n, patch.first_filter + 8 * packet,
                                         patch.corner.p, patch.corner.q);
#pragma unroll
    for (int panel = 0; panel < 2; ++panel) {
      const int first_position = consumer.group() * kOwnPositions + panel * kPanelLines +
                                 consumer.warp % 4 * 16 + lane / 8;
#pragma unroll
      for (int filter = 0; filter < kMostFilters; filter += 64) {
        if (filter >= filters) break;
        __syncwarp();
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          const float* const own = sums + panel * kPanelSums + filter / 2 + 8 * i;
          store_matrices<false>(buffer + swizzled_offset(lane % 16, 2 * i + lane / 16),
                                pack_pair<T>(own[0], own[1]), pack_pair<T>(own[2], own[3]),
                                pack_pair<T>(own[4], own[5]), pack_pair<T>(own[6], own[7]));
        }
        __syncwarp();
#pragma unroll
        for (int i = 0; i < 16; i += 4) {
          const int y = by_pitch.divide(first_position + i),
                    x = first_position + i - y * tile.pitch;
          store_streaming_if(y < rows && x < cols && filter + 8 * packet < filters,
                             corner + y * shape.out.h + x * shape.out.w + filter,
                             shared_at<float4>(buffer + swizzled_offset(i + lane / 8, packet)));
        }
      }
    }
  }
};

}  // namespace

Plan plan_halo_streamed(const Packing& packing, const DeviceInfo& device, Start start) {
  const Conv read = packing.read;
  const Geometry shape(read);
  const StreamedTiling streamed = streamed_tiling(read, device);
  const HaloTiling tile = streamed.tile;
  const Layer layer{shape, streamed, static_cast<int>(ceil_div(read.c, kStepDepth))};
  const PatchShares scheduler{Tiling{}, layer,
                              PixelOrder(Layout::nhwc, read.n, tile.tiles_down, tile.tiles_across),
                              Divisor(streamed.filter_tiles), static_cast<int>(streamed.count)};
  const int blocks = launched_clusters(streamed.count, device, scheduler.tiling);
  const auto convolve = [=](const Tensors& tensors, bool dependent, cudaStream_t stream) {
    const auto filter_map = [&](int depth) {
      return make_tensor_map(tensors.filters, Element::f16,
                             {{read.depth(), 1, depth}, {read.k, read.depth(), streamed.filters}});
    };
    const HaloLoader loader{
        make_patch_map(tensors.images, read, tile.rows + shape.r - 1, tile.pitch),
        filter_map(kStepDepth), filter_map(kStepDepth / 2)};
    const auto launch_as = [&]<class T>(T) {
      launch_persistent(
          Parts<PatchShares, HaloLoader, ShiftedProducts<T>, PatchEpilogue<T>>{
              streamed.layout,
              scheduler,
              loader,
              {layer},
              {layer, Divisor(tile.pitch), static_cast<T*>(tensors.out.data)}},
          blocks, dependent, stream);
    };
    read.types == Types::f16 ? launch_as(half{}) : launch_as(bfloat16{});
  };
  return plan_staged(packing.problem, device, {packing, 1, start}, convolve);
}

}  // namespace tcbench::conv_kernels
