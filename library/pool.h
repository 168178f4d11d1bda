#pragma once

#include <cuda_runtime_api.h>

#include "utils/integers.h"

namespace tcbench {

/// Scratch memory in stream order, for cudaFreeAsync. It comes from a pool of the library's own,
/// which keeps its memory: CUDA's default one gives it back at every synchronisation.
void* allocate_on(cudaStream_t stream, int64_t bytes);

}  // namespace tcbench
