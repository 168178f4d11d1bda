// `fine_slowed` is `best`, made 5% slower on the device. The gate's study compares the two.

#include "kernels/launch.cuh"
#include "kernels/ptx/clock.cuh"
#include "kernels/registry.h"

namespace tcbench {
namespace {

/// What the two kernels around the call add by being there, on an H100.
constexpr int64_t kOverheadNanoseconds = 500;

__global__ void note_start(uint64_t* start) {
  allow_next_kernel();
  wait_for_previous_kernel();
  *start = nanoseconds();
}

__global__ void delay(const uint64_t* start) {
  allow_next_kernel();
  wait_for_previous_kernel();
  const uint64_t end = nanoseconds();
  const int64_t wanted = static_cast<int64_t>(end - *start) / 20 - kOverheadNanoseconds;
  while (static_cast<int64_t>(nanoseconds() - end) < wanted) {
  }
}

Plan slowed(const Plan& plan, bool dependent) {
  constexpr int kOwnBytes = 256;
  const auto run = [=](Operands operands, cudaStream_t stream) {
    auto* const start = static_cast<uint64_t*>(operands.workspace);
    operands.workspace = static_cast<std::byte*>(operands.workspace) + kOwnBytes;
    launch(note_start, {.grid = 1, .block = 1, .dependent = dependent}, stream, start);
    plan.run(operands, stream);
    launch(delay, {.grid = 1, .block = 1, .dependent = dependent}, stream, start);
  };
  return {run, kOwnBytes + plan.workspace_bytes, plan.transforms};
}

const bool kRegistered = [] {
  for (const Op op : {Op::gemv, Op::gemm, Op::conv}) {
    const auto plan = [op](const Problem& problem, const DeviceInfo& device) -> Candidates {
      for (const Kernel& kernel : registered_kernels()) {
        if (kernel.op == op && kernel.name == "best" && kernel.processor == Processor::gpu)
          return slowed(kernel.plan(problem, device).at(0), device.arch >= 90);
      }
      return {};
    };
    Registration(Kernel{.op = op, .name = "fine_slowed", .plan = plan});
  }
  return true;
}();

}  // namespace
}  // namespace tcbench
