#include "kernels/tensor_map.h"

#include <array>

#include "utils/driver.h"

namespace tcbench {
namespace {

CUtensorMapDataType data_type(Element element) {
  if (element == Element::tf32) return CU_TENSOR_MAP_DATA_TYPE_TFLOAT32;
  if (element == Element::f32) return CU_TENSOR_MAP_DATA_TYPE_UINT32;
  return element == Element::e4m3 ? CU_TENSOR_MAP_DATA_TYPE_UINT8 : CU_TENSOR_MAP_DATA_TYPE_UINT16;
}

CUtensorMapSwizzle swizzle_for(int line_bytes) {
  if (line_bytes == 128) return CU_TENSOR_MAP_SWIZZLE_128B;
  return line_bytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B : CU_TENSOR_MAP_SWIZZLE_32B;
}

}  // namespace

CUtensorMap make_tensor_map(const void* data, Element element, const std::vector<TensorAxis>& axes,
                            bool swizzled) {
  auto* const encode = TCBENCH_DRIVER(cuTensorMapEncodeTiled);
  std::array<cuuint64_t, 5> sizes{}, strides{};
  std::array<cuuint32_t, 5> box{}, steps{};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    sizes.at(i) = axes[i].size;
    // An axis of size 1 never uses its stride, but the driver checks it all the same.
    strides[i] = axes[i].size == 1 ? 16 : axes[i].stride * size_of(element);
    box[i] = axes[i].box;
    steps[i] = 1;
  }
  // Fetching ahead helps DRAM, but costs up to 15% where the lines straddle what is fetched.
  const auto promotion = strides[1] % 256 == 0 ? CU_TENSOR_MAP_L2_PROMOTION_L2_256B
                                               : CU_TENSOR_MAP_L2_PROMOTION_L2_128B;
  CUtensorMap map{};
  const CUresult status =
      encode(&map, data_type(element), axes.size(), const_cast<void*>(data), sizes.data(),
             strides.data() + 1, box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
             swizzled ? swizzle_for(axes[0].box * size_of(element)) : CU_TENSOR_MAP_SWIZZLE_NONE,
             promotion, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  check(status, "cuTensorMapEncodeTiled");
  return map;
}

CUtensorMap make_patch_map(const void* images, const Conv& problem, int rows, int cols) {
  const Strides stride = problem.images().strides();
  return make_tensor_map(images, Element::f16,
                         {{problem.c, 1, 64},
                          {problem.w, stride.w, cols},
                          {problem.h, stride.h, rows},
                          {problem.n, stride.n, 1}});
}

CUtensorMap make_window_map(const void* images, const Conv& problem, int pixels, int channels) {
  auto* const encode = TCBENCH_DRIVER(cuTensorMapEncodeIm2col);
  const auto wide = [](int64_t value) { return static_cast<cuuint64_t>(value); };
  const auto narrow = [](int64_t value) { return static_cast<int>(value); };
  const Strides stride = problem.images().strides();
  const std::array sizes{wide(problem.c), wide(problem.w), wide(problem.h), wide(problem.n)};
  const std::array strides{wide(2 * stride.w), wide(2 * stride.h), wide(2 * stride.n)};
  // How far the first and the last window's corner lie from the image's first and last pixel.
  const std::array first{narrow(-problem.pad_w), narrow(-problem.pad_h)};
  const std::array last{narrow(problem.pad_w - problem.s + 1),
                        narrow(problem.pad_h - problem.r + 1)};
  const std::array<cuuint32_t, 4> steps{1, static_cast<cuuint32_t>(problem.stride_w),
                                        static_cast<cuuint32_t>(problem.stride_h), 1};
  CUtensorMap map{};
  const CUresult status =
      encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT16, sizes.size(), const_cast<void*>(images),
             sizes.data(), strides.data(), first.data(), last.data(), channels, pixels,
             steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle_for(2 * channels),
             CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  check(status, "cuTensorMapEncodeIm2col");
  return map;
}

}  // namespace tcbench
