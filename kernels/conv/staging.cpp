#include "kernels/conv/staging.h"

#include "kernels/conv/fold.h"
#include "kernels/conv/layout.h"
#include "kernels/gemm/restage.h"
#include "kernels/gemm/split_k.h"

namespace tcbench::conv_kernels {
namespace {

/// Nothing where the tensor is already stored so, as 1 x 1 filters are in nchw.
int64_t bytes_to_convert(const TensorShape& from, const TensorShape& to, bool folds) {
  const bool same_order =
      from.layout == to.layout || (from.layout == Layout::nchw && from.h * from.w == 1);
  return same_order && from.element == to.element && from.c == to.c && !folds
             ? 0
             : round_up(to.bytes(), 256);
}

/// A tensor's channels as the lines, one a pixel, that are split into pieces.
gemm_kernels::Restaging splitting(const TensorShape& tensor, const void* source, void* target) {
  const Strides stride = tensor.strides();
  const int64_t pixels = tensor.h * tensor.w;
  return {static_cast<const float*>(source),
          tensor.n * pixels,
          tensor.c,
          stride.c,
          pixels,
          stride.w,
          stride.n,
          target,
          gemm_kernels::pieces_length(tensor.c)};
}

}  // namespace

Conv packed(const Conv& problem) {
  if (problem.types == Types::f32) {
    Conv pieces = problem;
    pieces.types = Types::bf16;
    pieces.layout = Layout::nhwc;
    pieces.c = gemm_kernels::pieces_length(problem.c);
    return pieces;
  }
  Conv result = folded(problem);
  result.types = problem.types == Types::bf16 ? Types::bf16 : Types::f16;
  result.layout = Layout::nhwc;
  result.c = round_up(result.c, 8);
  return result;
}

Geometry packed_geometry(const Conv& problem) {
  Geometry geometry(packed(problem));
  geometry.out = problem.outputs().strides();
  return geometry;
}

Plan plan_staged(const Conv& problem, const DeviceInfo& device, const Needs& needs,
                 Convolve convolve) {
  const Conv read = needs.packed_inputs ? packed(problem) : problem;
  const bool folds = read.s != problem.s;
  const int64_t image_bytes = bytes_to_convert(problem.images(), read.images(), folds);
  const int64_t filter_bytes = bytes_to_convert(problem.filters(), read.filters(), folds);
  const int64_t outputs = problem.outputs().count(), partial_ld = round_up(outputs, 4);
  const int64_t partial_bytes = needs.splits > 1 ? needs.splits * partial_ld * 4 : 0;
  const bool can_overlap = device.arch >= 90;

  const auto run = [=, convolve = std::move(convolve)](const Operands& operands,
                                                       cudaStream_t stream) {
    auto* const workspace = static_cast<std::byte*>(operands.workspace);
    bool dependent = can_overlap && needs.start == Start::dependent;
    void *const filters = workspace, *const images = workspace + filter_bytes;
    if (needs.packed_inputs && problem.types == Types::f32) {
      gemm_kernels::restage(Element::bf16, splitting(problem.images(), operands.a, images),
                            splitting(problem.filters(), operands.b, filters), dependent, stream);
    } else if (folds) {
      fold(problem, read, operands.a, operands.b, images, filters, dependent, stream);
    } else {
      if (filter_bytes > 0)
        convert_layout({problem.filters(), read.filters(), operands.b, filters}, Processor::gpu,
                       stream, dependent);
      if (image_bytes > 0)
        convert_layout({problem.images(), read.images(), operands.a, images}, Processor::gpu,
                       stream, dependent);
    }
    if (filter_bytes + image_bytes > 0) dependent = can_overlap;

    const gemm_kernels::Output out{operands.out, problem.outputs().element, 1, 0, outputs, 1,
                                   outputs};
    Tensors tensors{image_bytes > 0 ? images : operands.a, filter_bytes > 0 ? filters : operands.b,
                    out};
    if (needs.splits > 1)
      tensors.out = {
          workspace + filter_bytes + image_bytes, Element::f32, 1, 0, outputs, 1, partial_ld};
    convolve(tensors, dependent, stream);
    if (needs.splits > 1)
      gemm_kernels::add_partials(tensors.out, needs.splits, out, can_overlap, stream);
  };
  return {run, filter_bytes + image_bytes + partial_bytes};
}

}  // namespace tcbench::conv_kernels
