#include "kernels/conv/staging.h"

#include "kernels/conv/layout.h"
#include "kernels/gemm/restage.h"
#include "kernels/gemm/split_k.h"

namespace tcbench::conv_kernels {
namespace {

/// A tensor's channels as the lines, one a pixel, that are split into pieces. `kept` has every so
/// manieth of its rows and columns.
gemm_kernels::Restaging splitting(const TensorShape& tensor, const TensorShape& kept,
                                  const void* source, void* target, int64_t every_row = 1,
                                  int64_t every_col = 1) {
  const Strides stride = tensor.strides();
  return {.source = static_cast<const float*>(source),
          .extent = kept.n * kept.h * kept.w,
          .depth = tensor.c,
          .depth_stride = stride.c,
          .run = kept.h * kept.w,
          .stride = every_col * stride.w,
          .run_stride = stride.n,
          .target = target,
          .ld = kept.c,
          .row = every_row * every_col > 1 ? kept.w : kept.h * kept.w,
          .row_stride = every_row * stride.h};
}

void pack(const Packing& packing, const Operands& operands, void* images, void* filters,
          bool dependent, cudaStream_t stream) {
  const auto& [problem, folding, read] = packing;
  if (problem.types == Types::f32) {
    return gemm_kernels::restage(
        Element::bf16,
        splitting(problem.images(), read.images(), operands.a, images,
                  problem.stride_h / read.stride_h, problem.stride_w / read.stride_w),
        splitting(problem.filters(), read.filters(), operands.b, filters), dependent, stream);
  }
  if (folding) {
    return fold(problem, *folding, read, {operands.a, operands.b, images, filters}, Processor::gpu,
                stream, dependent);
  }
  if (packing.filter_bytes() > 0)
    convert_layout({problem.filters(), read.filters(), operands.b, filters}, Processor::gpu, stream,
                   dependent);
  if (packing.image_bytes() > 0)
    convert_layout({problem.images(), read.images(), operands.a, images}, Processor::gpu, stream,
                   dependent);
}

}  // namespace

Plan plan_staged(const Conv& problem, const DeviceInfo& device, const Needs& needs,
                 Convolve convolve) {
  const int64_t image_bytes = needs.packing ? needs.packing->image_bytes() : 0;
  const int64_t filter_bytes = needs.packing ? needs.packing->filter_bytes() : 0;
  const int64_t outputs = problem.outputs().count(), partial_ld = round_up(outputs, 4);
  const int64_t partial_bytes = needs.splits > 1 ? needs.splits * partial_ld * 4 : 0;
  const bool can_overlap = device.arch >= 90;

  const auto run = [=, convolve = std::move(convolve)](const Operands& operands,
                                                       cudaStream_t stream) {
    auto* const workspace = static_cast<std::byte*>(operands.workspace);
    bool dependent = can_overlap && needs.start == Start::dependent;
    void *const filters = workspace, *const images = workspace + filter_bytes;
    if (needs.packing) pack(*needs.packing, operands, images, filters, dependent, stream);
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
