#pragma once

#include "kernels/gemm/product.h"

namespace tcbench::gemm_kernels {

/// The copy of an input to lines that are aligned, and filled up to `ld` with zeros. By
/// default, nothing.
struct Repacking {
  Input source{};
  void* target = nullptr;
  int64_t ld = 0;
};

/// Does both in one launch, for elements of 8 or 16 bits.
void repack(Element element, const Repacking& first, const Repacking& second, bool dependent,
            cudaStream_t stream);

}  // namespace tcbench::gemm_kernels
