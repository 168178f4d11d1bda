#include "kernels/conv/packing.h"

#include "kernels/gemm/restage.h"

namespace tcbench::conv_kernels {
namespace {

/// 1 x 1 filters are stored alike in nchw and nhwc.
int64_t bytes_to_convert(const TensorShape& from, const TensorShape& to, bool folds) {
  const bool same_order =
      from.layout == to.layout || (from.layout == Layout::nchw && from.h * from.w == 1);
  return same_order && from.element == to.element && from.c == to.c && !folds
             ? 0
             : round_up(to.bytes(), 256);
}

}  // namespace

Packing::Packing(const Conv& layer, const std::optional<Folding>& corner)
    : problem(layer), folding(corner), read(corner ? folded(layer, *corner) : layer) {
  const bool has_pieces = layer.types == Types::f32;
  read.types = has_pieces || layer.types == Types::bf16 ? Types::bf16 : Types::f16;
  read.layout = Layout::nhwc;
  read.c = has_pieces ? gemm_kernels::sliced_pieces_length(read.c) : round_up(read.c, 8);
  // The pieces are a copy anyway, which can leave out the pixels that no window has.
  if (has_pieces && layer.r == 1 && layer.pad_h == 0) read.h = layer.p(), read.stride_h = 1;
  if (has_pieces && layer.s == 1 && layer.pad_w == 0) read.w = layer.q(), read.stride_w = 1;
}

Geometry Packing::geometry() const {
  Geometry result(read);
  result.out = problem.outputs().strides();
  return result;
}

int64_t Packing::image_bytes() const {
  return bytes_to_convert(problem.images(), read.images(), folding.has_value());
}

int64_t Packing::filter_bytes() const {
  return bytes_to_convert(problem.filters(), read.filters(), folding.has_value());
}

}  // namespace tcbench::conv_kernels
