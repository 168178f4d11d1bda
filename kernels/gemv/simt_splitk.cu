// Rung 4: no tensor cores. A GEMV does two operations per element of A, which CUDA cores finish
// long before memory delivers the next; what counts is enough 16-byte loads in flight.
// The lanes are template parameters because short code is worth 0.5 us a call.

#include "kernels/gemv/simt_columns.cuh"
#include "kernels/gemv/simt_rows.cuh"
#include "kernels/registry.h"

namespace tcbench::gemv_kernels {
namespace {

/// Calls `function` with the first of `Choices` that is at least `lanes`, as a constant.
template <int First, int... Choices, class Function>
Plan with_lanes(int lanes, Function function) {
  if constexpr (sizeof...(Choices) > 0) {
    if (lanes > First) return with_lanes<Choices...>(lanes, function);
  }
  return function(std::integral_constant<int, First>{});
}

template <class T>
Plan plan_rows(const Matmul& problem, const DeviceInfo& device, Partition partition, Start start) {
  const auto plan = [&](void (*kernel)(Arguments<T>), int lanes, int rows) {
    partition.threads = row_threads(lanes);
    return plan_split_k(kernel, problem, device, partition, start,
                        partition.threads / lanes * rows);
  };
  if (!is_aligned(problem)) {  // Each load of A comes with two of x, so fewer are in flight.
    return with_lanes<2, 8, 32, 128>(partition.lanes, [&](auto lanes) {
      return plan(dot_rows<T, lanes(), 1, kLoadsInFlight / 2, false>, lanes, 1);
    });
  }
  if (has_short_rows(problem)) {
    return with_lanes<2, 8>(partition.lanes, [&](auto lanes) {
      return plan(dot_rows<T, lanes(), kLoadsInFlight, 1, true>, lanes, kLoadsInFlight);
    });
  }
  return with_lanes<8, 16, 32, 64, 128, 256>(partition.lanes, [&](auto lanes) {
    return plan(dot_rows<T, lanes(), 1, kLoadsInFlight, true>, lanes, 1);
  });
}

template <class T>
Plan plan_columns(const Matmul& problem, const DeviceInfo& device, Partition partition,
                  Start start) {
  const auto plan = [&](void (*kernel)(Arguments<T>, PacketColumns), int lanes) {
    const bool aligned = is_aligned(problem);
    if (!aligned) partition.threads = std::max(partition.threads, lanes * Packet<T>::kSize);
    const int step = partition.threads / lanes * columns_in_flight(aligned);
    return plan_split_k(kernel, problem, device, partition, start, lanes * Packet<T>::kSize,
                        PacketColumns(problem, partition.splits, step));
  };
  if (!is_aligned(problem)) {
    return with_lanes<2, 4, 16, 32>(
        partition.lanes, [&](auto lanes) { return plan(sum_columns<T, lanes(), false>, lanes); });
  }
  return with_lanes<2, 4, 8, 16, 32>(
      partition.lanes, [&](auto lanes) { return plan(sum_columns<T, lanes(), true>, lanes); });
}

Plan plan(const Matmul& problem, const DeviceInfo& device) {
  return plan_simt(problem, device, simt_partition(problem, device), Start::in_order);
}

const Registration kRegistration(MatmulKernel{
    .op = Op::gemv, .name = "simt_splitk", .supports = needs_plain_types, .plan = plan});

}  // namespace

Plan plan_simt(const Matmul& problem, const DeviceInfo& device, const Partition& partition,
               Start start) {
  return with_type(problem.input(), [&]<class T>(T) {
    return problem.trans_a ? plan_rows<T>(problem, device, partition, start)
                           : plan_columns<T>(problem, device, partition, start);
  });
}

}  // namespace tcbench::gemv_kernels
