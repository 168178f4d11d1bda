// 4-bit weights on the pipeline. wgmma takes its narrow operand from registers, so a consumer
// decodes 64 of the weight's rows there, and multiplies them by up to 256 tokens in shared memory.
// Each step is decoded while the one before it is multiplied.

#include "kernels/quantised/decoders.cuh"
#include "kernels/quantised/on_pipeline.cuh"

namespace tcbench::quantised_kernels {
namespace {

/// A stage has the codes of its strips, and then their scale words: one set each, or two for groups
/// of 32.
struct StageOfFragments {
  int strips, shift;

  StageOfFragments(const Matmul& problem, int cols)
      : strips(cols / kStripRows), shift(FragmentLayout(problem).shift) {}

  __host__ __device__ int code_bytes() const { return strips * kStripStepBytes; }
  __host__ __device__ int strip_scale_bytes() const {
    return shift == 0 ? 2 * kStripScaleBytes : kStripScaleBytes;
  }
};

class FragmentFeed {
 public:
  static constexpr int kDepth = kStepDepth, kWarps = 2;
  struct Nothing {};

  static int lines_for(int cols) { return cols / kStripRows * kStripStepBytes / kLineBytes + 8; }

  FragmentFeed(const Matmul& problem, const Product& product, int cols) : stage_(problem, cols) {
    const FragmentLayout layout(problem);
    const auto map_of = [&](int64_t start, int chunk_bytes, int box_bytes) {
      const int64_t words = layout.chunks * chunk_bytes / 4, strips = layout.strips.count();
      return make_tensor_map(static_cast<const std::byte*>(product.a.data) + start, Element::f32,
                             {{words, 1, box_bytes / 4},
                              {strips, words, stage_.strips},
                              {layout.experts, strips * words, 1}},
                             false);
    };
    codes_ = map_of(0, kStripChunkBytes, kStripStepBytes);
    scales_ = map_of(layout.code_bytes(), layout.chunk_scale_bytes(), stage_.strip_scale_bytes());
  }

  __device__ void prefetch(int warp) const {
    if (warp == 2) prefetch_tensor_map(codes_);
    if (warp == 3) prefetch_tensor_map(scales_);
  }

  __device__ Nothing read_ahead(const Span& /*span*/, int /*step*/) const { return {}; }

  /// Scales that stayed in L2 while the codes streamed past would flatter a benchmark, so both have
  /// the same policy.
  __device__ void load(const Span& span, int step, uint32_t target, Barrier full) const {
    full.arrive_expecting(span.lines * kLineBytes + stage_.code_bytes() +
                          stage_.strips * stage_.strip_scale_bytes());
    const int strip = span.col / kStripRows;
    const MatrixPoint codes{step * (kStripStepBytes / 4), strip, span.expert},
        scales{(2 * step >> stage_.shift) * (kStripScaleBytes / 4), strip, span.expert};
    if (span.reads_once) {
      tma_load_once(target, codes_, codes, full);
      tma_load_once(target + stage_.code_bytes(), scales_, scales, full);
    } else {
      tma_load(target, codes_, codes, full);
      tma_load(target + stage_.code_bytes(), scales_, scales, full);
    }
  }

  __device__ void finish(Nothing, const Span& /*span*/, uint32_t /*target*/,
                         Barrier /*full*/) const {}

 private:
  StageOfFragments stage_;
  CUtensorMap codes_, scales_;
};

template <class Decoder>
struct DecodingSteps : StageOfFragments {
  using Output = typename Decoder::Factor;
  static constexpr bool kTransposed = true;
  static constexpr StageUse kStageUse = StageUse::shared;
  using StageOfFragments::StageOfFragments;

  /// No product is in flight from one turn of the loop to the next. The assembler would keep its
  /// registers from the kernel's start, for every height, and run out.
  template <int Count>
  __device__ __forceinline__ void add(Consumer& consumer, int first_step, int steps,
                                      float (&sums)[Count]) const {
    // A short product leaves no time to read the next step during it.
    constexpr bool kReadsFirst = Count <= 32;
    Ring& ring = consumer.ring;
    const int lane = lane_here();
    const uint32_t own_codes = consumer.warp * kStripStepBytes + lane * kPacketBytes,
                   own_scales = code_bytes() + consumer.warp * strip_scale_bytes() + lane / 4 * 8;
    const auto read = [&] {
      const uint32_t stage = ring.tiles(ring.stage);
      ring.full(ring.stage).wait(ring.parity);
      return Coded{shared_at<Packet<half>>(stage + own_codes),
                   {shared_at<uint2>(stage + own_scales),
                    shared_at<uint2>(stage + own_scales + strip_scale_bytes() - kStripScaleBytes)}};
    };
    const Stagger stagger(consumer, steps);
    Coded coded = read();
    int step = 0;
    const auto multiply = [&](Fragments& present, Fragments& next) TCBENCH_INLINE {
      const int stage = ring.stage;
      const uint64_t tokens = wgmma_descriptor(consumer.a_tile());
      if constexpr (Count >= 96) stagger.before(step);
      ring.advance();
      const bool goes_on = ++step < steps;
      if (kReadsFirst && goes_on) coded = read();
      wgmma_fence();
#pragma unroll
      for (int i = 0; i < 4; ++i)
        wgmma_from_registers<Output>(sums, present[i], tokens + 2 * i, true);
      wgmma_commit();
      if (goes_on) {  // With no branch between them, the assembler moves this behind the wait.
        if (!kReadsFirst) coded = read();
        decode(coded, first_step + step, next);
      }
      wgmma_wait<0>();
      ring.release(stage);
      return goes_on;
    };
    Fragments even, odd = {};
    decode(coded, first_step, even);
#pragma unroll 1
    while (multiply(even, odd) && multiply(odd, even)) {
    }
    pin_registers(sums);
  }

 private:
  struct Coded {
    Packet<half> codes;
    uint2 scale_words[2];
  };
  using Fragments = uint32_t[4][4];

  __device__ static void decode(const Coded& coded, unsigned step, Fragments& fragments) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      Decoder(coded.scale_words[i / 2], step % 2 * 2 + i / 2)(coded.codes.words[i], fragments[i]);
      pin_registers(fragments[i]);
    }
  }
};

template <class T>
struct TransposedEpilogue : MatrixEpilogue<T, true> {
  TransposedEpilogue(const Matmul& /*problem*/, const Product& product, const Tiling& tiling,
                     const Schedule& schedule, const SharedLayout& layout)
      : MatrixEpilogue<T, true>(product.c, tiling, schedule, layout, true) {}
};

}  // namespace

Plan plan_4_bit_pipeline(const Matmul& problem, const DeviceInfo& device, const Tiling& tiling,
                         Start start) {
  return with_decoder(problem.types, [&]<class Decoder>(std::type_identity<Decoder>) {
    using Epilogue = TransposedEpilogue<typename Decoder::Factor>;
    return QuantisedPipeline<FragmentFeed, DecodingSteps<Decoder>, Epilogue>(problem, device,
                                                                             tiling)
        .plan(device, start);
  });
}

}  // namespace tcbench::quantised_kernels
