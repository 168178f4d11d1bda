#pragma once

#include "kernels/gemv/partition.h"
#include "kernels/kernel.h"
#include "kernels/start.h"

namespace tcbench::gemv_kernels {

Plan plan_simt(const Matmul& problem, const DeviceInfo& device, const Partition& partition,
               Start start);

}  // namespace tcbench::gemv_kernels
