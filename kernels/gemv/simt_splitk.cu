// Rung 4: no tensor cores. A GEMV does two operations per element of A, which CUDA cores finish
// long before memory delivers the next; what counts is enough 16-byte loads in flight.

#include "kernels/gemv/simt_columns.cuh"
#include "kernels/gemv/simt_rows.cuh"
#include "kernels/registry.h"

namespace tcbench::gemv {
namespace {

template <class T>
Plan plan_rows(const Matmul& problem, const DeviceInfo& device, const Partition& partition,
               Start start) {
  const int r = partition.rows_per_lane, d = partition.depth;
  const auto kernel = !is_aligned(problem) ? (d == 2 ? dot_rows<T, 1, 2, false> : dot_rows<T, 1, 4, false>)
                      : r == 4 ? (d == 1 ? dot_rows<T, 4, 1, true> : dot_rows<T, 4, 2, true>)
                      : r == 2 ? (d == 2 ? dot_rows<T, 2, 2, true> : dot_rows<T, 2, 4, true>)
                               : (d == 2 ? dot_rows<T, 1, 2, true> : dot_rows<T, 1, 4, true>);
  const int rows = partition.threads / partition.lanes * partition.rows_per_lane;
  return plan_split_k(kernel, problem, device, partition, start, rows,
                      rows * static_cast<int>(ceil_div(partition.lanes, kWarpSize)));
}

template <class T>
Plan plan_columns(const Matmul& problem, const DeviceInfo& device, const Partition& partition,
                  Start start) {
  const bool aligned = is_aligned(problem);
  const int rows = partition.lanes * Packet<T>::kSize;
  const int groups = partition.threads / std::max(partition.lanes, kWarpSize);
  const int d = partition.depth;
  return plan_split_k(aligned ? (d == 8 ? sum_columns<T, 8, true> : sum_columns<T, 4, true>) : (d == 2 ? sum_columns<T, 2, false> : sum_columns<T, 4, false>), problem, device,
                      partition, start, rows, rows * groups, packet_columns(problem, aligned));
}

const Registration kRegistration(MatmulKernel{
    .op = Op::gemv, .name = "simt_splitk", .plan = [](const Matmul& problem, const DeviceInfo& device) {
      return plan_simt(problem, device, simt_partition(problem, device), Start::in_order);
    }});

}  // namespace

Plan plan_simt(const Matmul& problem, const DeviceInfo& device, const Partition& partition,
               Start start) {
  return with_type(problem.input(), [&]<class T>(T) {
    return problem.trans_a ? plan_rows<T>(problem, device, partition, start)
                           : plan_columns<T>(problem, device, partition, start);
  });
}

}  // namespace tcbench::gemv
