// Path 10, for any card: one kernel that reads nchw or nhwc as it lies, at any alignment. A block
// brings its tile's inputs to shared memory once, with their halo, and there they become what the
// tensor cores want: packets of eight channels, and for f32 three bf16 pieces. Since ldmatrix takes
// an address for each pixel, every tap at any stride is then the same load from another start.
//
// It suits layers whose filters are too few, or whose calls are too short, to repay a pass that
// converts the images. halo_stage.h has the layout. Blocks on one SM hide each other's loads.

#include "kernels/conv/halo_stage.h"
#include "kernels/conv/paths.h"
#include "kernels/conv/staging.h"
#include "kernels/gemm/output.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/ptx/pieces.cuh"
#include "kernels/ptx/predicated.cuh"
#include "kernels/ptx/shared.cuh"

namespace tcbench::conv_kernels {
namespace {

constexpr int kThreads = HaloTile::kWarps * kWarpSize;

struct Arguments {
  HaloStage stage;
  Types types;
  const void* sources[2];
  gemm_kernels::Output out;
};

__device__ uint32_t swizzled(uint32_t address, int swizzle) {
  return address ^ (address >> 3 & swizzle * kPacketBytes);
}

/// As a plain assignment, this sends nvcc 13.0 into an endless loop.
__device__ void store_packet(uint32_t address, const uint32_t (&words)[4]) {
  asm volatile("st.shared.v4.b32 [%0], {%1, %2, %3, %4};" ::"r"(address), "r"(words[0]),
               "r"(words[1]), "r"(words[2]), "r"(words[3])
               : "memory");
}

/// A warp loads a batch of packets, all in flight at once, and stages them.
template <class From, int Pieces, bool Aligned>
__device__ void load_batch(const Arguments& args, int tensor, int batch, int first_channel,
                           uint32_t memory) {
  constexpr int kItems = StagedTensor::kItemsPerLane, kSize = Packet<From>::kSize;
  const StagedTensor& part = args.stage.of[tensor];
  const int first = batch * StagedTensor::kBatchItems + threadIdx.x % kWarpSize;
  Packet<From> packets[kItems][8 / kSize];
  uint32_t bits[kItems][8];
  uint32_t targets[kItems];
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    const auto [line, packet] = part.item(min(first + i * kWarpSize, part.items - 1));
    const int start = shared_at<int>(memory + args.stage.line_table + 4 * (part.first_line + line));
    const int channel = first_channel + 8 * packet;
    const int count = start < 0 ? 0 : args.stage.shape.c - channel;
    const From* const source = static_cast<const From*>(args.sources[tensor]) +
                               (start + channel * static_cast<unsigned>(part.channel_stride));
    targets[i] =
        swizzled(memory + (part.start + packet * part.plane + line) * kPacketBytes, part.swizzle);
#pragma unroll
    for (int j = 0; j < 8; j += Aligned ? kSize : 1) {
      if constexpr (Aligned) packets[i][j / kSize] = load_cached_if(j < count, source + j);
      if constexpr (!Aligned)
        bits[i][j] = load_bits_if(j < count, sizeof(From) == 4, source + j * part.channel_stride);
    }
  }
#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    uint32_t staged[Pieces][4];
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      if constexpr (sizeof(From) == 2) {
        staged[0][j] = Aligned ? packets[i][0].words[j]
                               : __byte_perm(bits[i][2 * j], bits[i][2 * j + 1], 0x5410);
      } else {
        const auto value = [&](int at) {
          return Aligned ? packets[i][at / kSize][at % kSize] : __uint_as_float(bits[i][at]);
        };
        if constexpr (Pieces == 1) {
          staged[0][j] = pack_pair<half>(value(2 * j), value(2 * j + 1));
        } else {
          const auto split = split_pair<FirstPiece::rounded>(value(2 * j), value(2 * j + 1));
#pragma unroll
          for (int piece = 0; piece < Pieces; ++piece) staged[piece][j] = split.words[piece];
        }
      }
    }
#pragma unroll
    for (int piece = 0; piece < Pieces; ++piece)
      store_packet(targets[i] + piece * args.stage.piece_packets * kPacketBytes, staged[piece]);
  }
}

/// The warps take the batches in turn, so the images' and the filters' latencies overlap.
template <class From, int Pieces>
__device__ void load_stage(const Arguments& args, int warp, int first_channel, uint32_t memory) {
  const int of_images = args.stage.of[0].batches(), all = of_images + args.stage.of[1].batches();
#pragma unroll 1
  for (int batch = warp; batch < all; batch += HaloTile::kWarps) {
    const int tensor = batch >= of_images, own = batch - tensor * of_images;
    args.stage.of[tensor].is_aligned
        ? load_batch<From, Pieces, true>(args, tensor, own, first_channel, memory)
        : load_batch<From, Pieces, false>(args, tensor, own, first_channel, memory);
  }
}

/// A warp's sums: 32 pixels by all of the tile's filters.
template <int Filters, int Pieces>
struct WarpSums {
  float sums[2][Filters / 8][4] = {};
  uint32_t windows[2], filters;  ///< Where this lane's rows start.

  /// `halves` has the step's two offsets into the windows, and its two into the filters.
  template <class T>
  __device__ void add_step(const HaloStage& stage, uint2 halves) {
    constexpr int kBlocks = Filters > 8 ? 2 : 1;
    const uint32_t into_window = __byte_perm(halves.x, 0, threadIdx.x & 16 ? 0x4432 : 0x4410),
                   into_filter = __byte_perm(halves.y, 0, threadIdx.x & 8 ? 0x4432 : 0x4410);
    const int piece_bytes = stage.piece_packets * kPacketBytes;
    uint32_t a[2][Pieces][4];
#pragma unroll
    for (int i = 0; i < 2 * Pieces; ++i) {
      load_matrices<false>(a[i % 2][i / 2], swizzled(windows[i % 2] + into_window * kPacketBytes,
                                                     stage.of[0].swizzle) +
                                                i / 2 * piece_bytes);
    }
#pragma unroll
    for (int first = 0; first < Filters / 8; first += kBlocks) {
      uint32_t b[Pieces][2 * kBlocks];
#pragma unroll
      for (int piece = 0; piece < Pieces; ++piece) {
        load_matrices<false>(b[piece],
                             filters + piece * piece_bytes +
                                 (into_filter + 8 * first * stage.filter_pitch) * kPacketBytes);
      }
      if constexpr (Pieces == 1) {
#pragma unroll
        for (int i = 0; i < 2 * kBlocks; ++i)
          mma_16x8x16<T>(sums[i % 2][first + i / 2], a[i % 2][0], {b[0][i & 2], b[0][i | 1]});
      } else {
        add_products_of_pieces(a, b, [&](int i) { return sums[i % 2][first + i / 2]; });
      }
    }
  }

  template <class T>
  __device__ void add_stage(const HaloStage& stage, int warp, int steps, uint32_t memory) {
    const int lane = gemm_kernels::lane_here();
    const int pixel = (warp * HaloTile::kWarpPixels & (stage.tile.pixels - 1)) + lane % 16;
#pragma unroll
    for (int i = 0; i < 2; ++i)
      windows[i] = shared_at<uint32_t>(memory + stage.window_table + 4 * (pixel + 16 * i));
    const int filter = lane % 8 + (Filters > 8 ? lane / 16 * 8 : 0);
    filters = memory + (stage.of[1].start + filter * stage.filter_pitch) * kPacketBytes;

    const int shift = __ffs(stage.tile.pixels / HaloTile::kWarpPixels) - 1;
    const int stride = HaloTile::kWarps >> shift;
    const uint2* entry = &shared_at<uint2>(memory + stage.step_table) + (warp >> shift);
    uint2 next = *entry;
#pragma unroll 1
    for (int step = warp >> shift; step < steps; step += stride) {
      const uint2 halves = next;
      next = *(entry += stride);  // The last reads on into another table, and is not used.
      add_step<T>(stage, halves);
    }
  }
};

/// Adds up the warps that shared a pixel's steps.
__device__ void add_parts(float* staged, int pixels, int width) {
  const int shift = __ffs(pixels) - 1;
#pragma unroll 1
  for (int filter = threadIdx.x >> shift; filter < width; filter += kThreads >> shift) {
    float* const parts = staged + filter * HaloStage::kStagedPitch + (threadIdx.x & (pixels - 1));
    float sum = 0;
#pragma unroll 1
    for (int part = 0; part < HaloTile::kMostPixels; part += 2 * pixels)
      sum += parts[part] + parts[part + pixels];
    *parts = sum;
  }
  __syncthreads();
}

/// Neighbouring threads store neighbours in the output.
template <class T>
__device__ void store_staged(const Arguments& args, const float* staged, int first_filter,
                             int width, uint32_t memory) {
  const HaloStage& stage = args.stage;
  const int pixels = stage.tile.pixels, filters = min(width, stage.shape.k - first_filter);
  const int stride = static_cast<int>(stage.shape.out.c);
  T* const out = static_cast<T*>(args.out.data) + blockIdx.y * args.out.ld + first_filter * stride;
  const auto store = [&](int pixel, int filter, int target) {
    store_if(target >= 0, out + (target + filter * stride),
             T(staged[filter * HaloStage::kStagedPitch + pixel]));
  };
  const auto target_of = [&](int pixel) {
    return shared_at<int>(memory + stage.output_table + 4 * pixel);
  };
  if (stride == 1) {
    const int filter = threadIdx.x % width;
    if (filter >= filters) return;
#pragma unroll 4
    for (int pixel = threadIdx.x / width; pixel < pixels; pixel += kThreads / width)
      store(pixel, filter, target_of(pixel));
  } else {
    const int shift = __ffs(pixels) - 1, pixel = threadIdx.x & (pixels - 1);
    const int target = target_of(pixel);
#pragma unroll 4
    for (int filter = threadIdx.x >> shift; filter < filters; filter += kThreads >> shift)
      store(pixel, filter, target);
  }
}

/// Only Hopper's code for the widest tile of f32 fits the registers of two blocks.
constexpr int least_blocks(int filters, [[maybe_unused]] int pieces) {
#if __CUDA_ARCH__ != 900
  if (filters == HaloTile::kMostFilters && pieces > 1) return 1;
#endif
  return HaloTile::blocks_per_sm(filters);
}

template <int Filters, int Pieces>
__global__ void __launch_bounds__(kThreads, least_blocks(Filters, Pieces))
    halo_mma(const __grid_constant__ Arguments args) {
  extern __shared__ __align__(256) float shared[];
  const HaloStage& stage = args.stage;
  const uint32_t memory = shared_address(shared);
  // A shuffle tells the compiler that the value is the same in all lanes.
  const int warp = __shfl_sync(kFullWarp, threadIdx.x / kWarpSize, 0);
  const int tile = stage.by_filter_tiles.divide(blockIdx.x);
  const int first_filter = (blockIdx.x - tile * stage.filter_tiles) * Filters;
  const Pixel corner = stage.corner(tile);

#pragma unroll 1
  for (int line = threadIdx.x; line < stage.of[0].lines + stage.of[1].lines; line += kThreads)
    shared_at<int>(memory + stage.line_table + 4 * line) =
        stage.source_of(line, corner, first_filter);
#pragma unroll 1
  for (int half = threadIdx.x; half < 2 * stage.steps; half += kThreads) {
    const auto [image, filter] = stage.half_step(half);
    uint16_t* const entry =
        &shared_at<uint16_t>(memory + stage.step_table) + half / 2 * 4 + half % 2;
    entry[0] = image, entry[2] = filter;
  }
  if (const int pixel = threadIdx.x; pixel < stage.tile.pixels) {
    shared_at<uint32_t>(memory + stage.window_table + 4 * pixel) =
        memory + stage.window_of(pixel) * kPacketBytes;
    shared_at<int>(memory + stage.output_table + 4 * pixel) = stage.output_of(pixel, corner);
  }
  WarpSums<Filters, Pieces> own;
  __syncthreads();
  allow_next_kernel();
  wait_for_previous_kernel();

  const int depth = 8 * stage.tile.packets, begin = blockIdx.y * stage.stages_per_split * depth;
  const int end = min(begin + stage.stages_per_split * depth, stage.shape.c);
#pragma unroll 1
  for (int channel = begin; channel < end; channel += depth) {
    if (Pieces > 1 || args.types == Types::f32_as_f16) {
      load_stage<float, Pieces>(args, warp, channel, memory);
    } else {
      load_stage<uint16_t, 1>(args, warp, channel, memory);
    }
    __syncthreads();
    if (Pieces > 1 || args.types == Types::bf16) {
      own.template add_stage<bfloat16>(stage, warp, stage.steps_from(channel), memory);
    } else {
      own.template add_stage<half>(stage, warp, stage.steps_from(channel), memory);
    }
    __syncthreads();
  }

  constexpr int kWidth = Filters < HaloStage::kStagedFilters ? Filters : HaloStage::kStagedFilters;
  const int lane = threadIdx.x % kWarpSize;
  float* const place =
      shared + lane % 4 * 2 * HaloStage::kStagedPitch + warp * HaloTile::kWarpPixels + lane / 4;
#pragma unroll
  for (int first = 0; first < Filters; first += kWidth) {
    if (first > 0) __syncthreads();
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      const int block = i / 8, rows = i / 4 % 2, at = i % 4;
      place[(8 * block + at % 2) * HaloStage::kStagedPitch + 16 * rows + at / 2 * 8] =
          own.sums[rows][first / 8 + block][at];
    }
    __syncthreads();
    if (stage.tile.pixels < HaloTile::kMostPixels) add_parts(shared, stage.tile.pixels, kWidth);
    gemm_kernels::with_output_type<std::conditional_t<Pieces == 1, void, float>>(
        args.out,
        [&]<class T>(T) { store_staged<T>(args, shared, first_filter + first, kWidth, memory); });
  }
}

template <int Pieces>
auto kernel_for(int filters) {
  if (filters <= 16) return filters == 8 ? halo_mma<8, Pieces> : halo_mma<16, Pieces>;
  return filters == 32 ? halo_mma<32, Pieces> : halo_mma<64, Pieces>;
}

}  // namespace

Plan plan_halo_mma(const Conv& problem, const DeviceInfo& device, const HaloTile& tile,
                   Start start) {
  const HaloStage stage(problem, tile);
  const auto kernel =
      (problem.types == Types::f32 ? kernel_for<kPieces> : kernel_for<1>)(tile.filters);
  return plan_staged(
      problem, device, {.splits = stage.splits, .start = start},
      [=](const Tensors& tensors, bool dependent, cudaStream_t stream) {
        const Launch blocks{.grid = dim3(stage.tiles * stage.filter_tiles, stage.splits),
                            .block = kThreads,
                            .shared_bytes = stage.bytes,
                            .dependent = dependent};
        launch(kernel, blocks, stream,
               Arguments{stage, problem.types, {tensors.images, tensors.filters}, tensors.out});
      });
}

}  // namespace tcbench::conv_kernels
