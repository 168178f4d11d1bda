#include "kernels/conv/fold.h"
#include "kernels/conv/geometry.h"
#include "kernels/each.cuh"
#include "kernels/ptx/predicated.cuh"

namespace tcbench::conv_kernels {
namespace {

/// A thread writes eight channels of one folded pixel. Filters fold as images that have one window.
template <class From, class To>
struct FoldPacket {
  Geometry shape;
  PixelOrder pixels;  ///< Of the folded tensor.
  PixelOrder taps;    ///< A folded pixel's channels, as the source's channel, row and column.
  int packets;        ///< In a folded pixel.
  Divisor by_packets;
  const From* source;
  To* target;

  __device__ void operator()(int64_t index) const {
    const int pixel = by_packets.divide(index), first = 8 * (index - pixel * packets);
    const Pixel at = pixels[pixel];
    const int top = shape.top(at.p), left = shape.left(at.q);
    const From* next = source + shape.image.at(at.n, 0, top, left);
    auto [c, r, s] = taps[first];
    next += shape.image.at(0, c, r, s);
    struct alignas(16) {
      To values[8];
    } packet;
#pragma unroll
    for (To& value : packet.values) {
      value = To(
          load_if(r < shape.stride_h && shape.has_row(top + r) && shape.has_col(left + s), next));
      next += shape.image.c;
      if (++c == shape.c) c = 0, ++s, next += shape.image.at(0, -shape.c, 0, 1);
      if (s == shape.s) s = 0, ++r, next += shape.image.at(0, 0, 1, -shape.s);
    }
    reinterpret_cast<decltype(packet)*>(target)[index] = packet;
  }
};

void fold_images(const Conv& problem, const TensorShape& to, const void* source, void* target,
                 bool dependent, cudaStream_t stream) {
  const int packets = to.c / 8;
  const auto convert = [&]<class From, class To>(From, To) {
    launch_each(to.count() / 8, stream,
                FoldPacket<From, To>{
                    Geometry(problem), PixelOrder(Layout::nhwc, to.n, to.h, to.w),
                    PixelOrder(Layout::chwn, problem.c, problem.stride_h, problem.s), packets,
                    Divisor(packets), static_cast<const From*>(source), static_cast<To*>(target)},
                dependent);
  };
  problem.types == Types::f32_as_f16 ? convert(float{}, half{}) : convert(uint16_t{}, uint16_t{});
}

}  // namespace

Conv folded(const Conv& problem) {
  const bool pays = problem.c <= 16 && problem.s > 1 && problem.s <= 16 &&
                    problem.stride_h <= std::min<int64_t>(problem.r, 4);
  if (!pays) return problem;
  const int64_t rows = ceil_div(problem.r, problem.stride_h);
  const Conv result{
      problem.types,          problem.layout, problem.n, problem.c * problem.s * problem.stride_h,
      problem.p() + rows - 1, problem.q(),    problem.k, rows};
  // The packets are numbered in 32 bits.
  const int64_t most_pixels = INT32_MAX / ceil_div(result.c, 8);
  return result.n <= most_pixels / (result.h * result.w) && result.k <= most_pixels / rows
             ? result
             : problem;
}

void fold(const Conv& problem, const Conv& target, const void* images, const void* filters,
          void* folded_images, void* folded_filters, bool dependent, cudaStream_t stream) {
  Conv as_images = problem;
  as_images.n = problem.k, as_images.h = problem.r, as_images.w = problem.s;
  as_images.pad_h = as_images.pad_w = 0;
  fold_images(as_images, target.filters(), filters, folded_filters, dependent, stream);
  fold_images(problem, target.images(), images, folded_images, dependent, stream);
}

}  // namespace tcbench::conv_kernels
