#pragma once

#include "kernels/gemv/partition.h"
#include "kernels/kernel.h"

namespace tcbench::gemv {

/// How a call starts: after the stream's previous kernel, or set up while that one drains.
enum class Start { in_order, dependent };

Plan plan_simt(const Matmul& problem, const DeviceInfo& device, const Partition& partition,
               Start start);

}  // namespace tcbench::gemv
