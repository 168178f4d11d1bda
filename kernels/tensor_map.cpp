#include "kernels/tensor_map.h"

#include <array>

#include "utils/cuda_check.h"

namespace tcbench {
namespace {

/// Looked up at run time, so that the program starts on a machine with no driver.
auto* find_encoder() {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000,
                                         cudaEnableDefault),
        "looking up cuTensorMapEncodeTiled");
  if (function == nullptr) throw CudaError("the driver has no cuTensorMapEncodeTiled");
  return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
}

}  // namespace

CUtensorMap make_tensor_map(const void* data, int element_bytes,
                            const std::vector<TensorAxis>& axes) {
  static auto* const encode = find_encoder();
  std::array<cuuint64_t, 5> sizes{}, strides{};
  std::array<cuuint32_t, 5> box{}, steps{};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    sizes.at(i) = axes[i].size;
    // An axis of size 1 never uses its stride, but the driver checks it all the same.
    strides[i] = axes[i].size == 1 ? 16 : axes[i].stride * element_bytes;
    box[i] = axes[i].box;
    steps[i] = 1;
  }
  // Fetching ahead helps DRAM, but costs up to 15% where the lines straddle what is fetched.
  const auto promotion = strides[1] % 256 == 0 ? CU_TENSOR_MAP_L2_PROMOTION_L2_256B
                                               : CU_TENSOR_MAP_L2_PROMOTION_L2_128B;
  CUtensorMap map{};
  const CUresult status = encode(
      &map, element_bytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_UINT32 : CU_TENSOR_MAP_DATA_TYPE_UINT16,
      axes.size(), const_cast<void*>(data), sizes.data(), strides.data() + 1, box.data(),
      steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, promotion,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS)
    throw CudaError("cuTensorMapEncodeTiled: error " + std::to_string(status));
  return map;
}

}  // namespace tcbench
