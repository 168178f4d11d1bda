#pragma once

#include "kernels/gemm/product.h"

namespace tcbench::gemm {

/// The copy of a 16-bit input to lines that are aligned, and filled up to `ld` with zeros. By
/// default, nothing.
struct Repacking {
  Input source{};
  void* target = nullptr;
  int64_t ld = 0;
};

/// Does both in one launch.
void repack(const Repacking& first, const Repacking& second, bool dependent, cudaStream_t stream);

}  // namespace tcbench::gemm
