#pragma once

#include "init/device.h"
#include "kernels/kernel.h"

namespace tcbench {

/// A rectangle of the output, and for each element in it the fp64 sums of its products and of
/// their squares, column by column.
struct Panel {
  int64_t first_row = 0, first_col = 0;
  int64_t rows = 0, cols = 0;
  double* sums = nullptr;
  double* squares = nullptr;  ///< Null where they are not needed.
  /// Room for `scratch_depth` fp64 elements of the inputs for each row and each column.
  double* scratch = nullptr;
  int64_t scratch_depth = 0;
};

/// The reference's memory, which is bounded whatever the problem's size.
class ReferenceMemory {
 public:
  static int64_t bytes_for(const Workload& workload);
  ReferenceMemory(const Workload& workload, double* memory);

  /// Panels that tile the output. They all use the same memory.
  std::vector<Panel> panels() const;

 private:
  MatrixShape out_;
  Panel largest_;
};

/// Fills `panel` from the inputs, as they are stored. Each operation has an overload.
void compute_reference(const Device& device, const Matmul& problem, const Operands& operands,
                       const Panel& panel);
void compute_reference(const Device& device, const Conv& problem, const Operands& operands,
                       const Panel& panel);

}  // namespace tcbench
