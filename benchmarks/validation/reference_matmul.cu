#include "benchmarks/validation/reference.h"
#include "init/parallel.cuh"
#include "kernels/vendor/blas.h"
#include "utils/element.h"

namespace tcbench {
namespace {

__host__ __device__ void add_to(double* total, double value) {
#ifdef __CUDA_ARCH__
  atomicAdd(total, value);
#else
  *total += value;
#endif
}

/// One of `slices` interleaved parts of one output's sum. Neighbouring indexes read neighbouring
/// elements of A.
template <class T>
struct SumSlice {
  Matmul problem;
  const T* a;
  const T* b;
  Panel panel;
  int64_t slices;

  __host__ __device__ void operator()(int64_t index) const {
    const int64_t outputs = panel.rows * panel.cols;
    const int64_t output = problem.trans_a ? index / slices : index % outputs;
    const int64_t slice = problem.trans_a ? index % slices : index / outputs;
    const int64_t row = panel.first_row + output % panel.rows;
    const int64_t col = panel.first_col + output / panel.rows;
    double sum = 0, squares = 0;
    for (int64_t k = slice; k < problem.k; k += slices) {
      const double product = static_cast<double>(static_cast<float>(a[problem.a_index(row, k)])) *
                             static_cast<float>(b[problem.b_index(k, col)]);
      sum += product;
      squares += product * product;
    }
    add_to(panel.sums + output, sum);
    if (panel.squares != nullptr) add_to(panel.squares + output, squares);
  }
};

void sum_directly(const Device& device, const Matmul& problem, const Operands& operands,
                  const Panel& panel) {
  const int64_t outputs = panel.rows * panel.cols;
  device.set_bytes(panel.sums, 0, outputs * sizeof(double));
  if (panel.squares != nullptr) device.set_bytes(panel.squares, 0, outputs * sizeof(double));

  constexpr int64_t kThreadsWanted = 1 << 19, kShortestSlice = 16;
  const int64_t wanted = std::max<int64_t>(kThreadsWanted / outputs, problem.trans_a ? 32 : 1);
  const int64_t slices =
      device.is_gpu() ? std::min(wanted, ceil_div(problem.k, kShortestSlice)) : 1;
  with_any_type(problem.input(), [&]<class T>(T) {
    for_each_index(device, outputs * slices,
                   SumSlice<T>{problem, static_cast<const T*>(operands.a),
                               static_cast<const T*>(operands.b), panel, slices});
  });
}

/// Copies a block of a stored matrix to packed fp64, or its squares.
struct Widen {
  MatrixShape shape;
  const void* source;
  int64_t first;
  int64_t rows;
  bool squared;
  double* target;

  __host__ __device__ void operator()(int64_t index) const {
    const double value =
        load_element(shape.element, source, first + index / rows * shape.ld + index % rows);
    target[index] = squared ? value * value : value;
  }
};

/// Summing output by output would take seconds on a large product.
void sum_by_dgemm(const Device& device, const Matmul& problem, const Operands& operands,
                  const Panel& panel, bool squared) {
  double* a = panel.scratch;
  double* b = a + panel.rows * panel.scratch_depth;
  for (int64_t k = 0; k < problem.k; k += panel.scratch_depth) {
    const int64_t depth = std::min(panel.scratch_depth, problem.k - k);
    const int64_t lda = problem.trans_a ? depth : panel.rows,
                  ldb = problem.trans_b ? panel.cols : depth;
    for_each_index(
        device, panel.rows * depth,
        Widen{problem.a(), operands.a, problem.a_index(panel.first_row, k), lda, squared, a});
    for_each_index(
        device, panel.cols * depth,
        Widen{problem.b(), operands.b, problem.b_index(k, panel.first_col), ldb, squared, b});
    const double one = 1, keep = k == 0 ? 0 : 1;
    vendor::check(
        cublasDgemm_64(vendor::blas_on(device.stream()), vendor::operation(problem.trans_a),
                       vendor::operation(problem.trans_b), panel.rows, panel.cols, depth, &one, a,
                       lda, b, ldb, &keep, squared ? panel.squares : panel.sums, panel.rows),
        "the reference's cublasDgemm");
  }
}

}  // namespace

void compute_reference(const Device& device, const Matmul& problem, const Operands& operands,
                       const Panel& panel) {
  constexpr double kFewProducts = 1 << 24;
  const double products = static_cast<double>(panel.rows * panel.cols) * problem.k;
  if (!device.is_gpu() || panel.scratch_depth == 0 || products < kFewProducts) {
    return sum_directly(device, problem, operands, panel);
  }
  sum_by_dgemm(device, problem, operands, panel, false);
  if (panel.squares != nullptr) sum_by_dgemm(device, problem, operands, panel, true);
}

}  // namespace tcbench
