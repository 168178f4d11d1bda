#include "benchmarks/validation/reference.h"

#include <algorithm>

namespace tcbench {
namespace {

constexpr int64_t kPanelSide = 4096;
constexpr int64_t kPanelElements = kPanelSide * kPanelSide;

/// As square as the output allows.
Panel largest_panel(const MatrixShape& out) {
  const int64_t rows = std::min(out.rows, kPanelElements / std::min(out.cols, kPanelSide));
  return {.rows = rows, .cols = std::min(out.cols, kPanelElements / rows)};
}

}  // namespace

int64_t ReferenceMemory::bytes_for(const Workload& workload) {
  const Panel panel = largest_panel(workload.out);
  return 2 * panel.rows * panel.cols * int64_t{sizeof(double)};
}

ReferenceMemory::ReferenceMemory(const Workload& workload, double* memory)
    : out_(workload.out), memory_(memory) {}

std::vector<Panel> ReferenceMemory::panels() const {
  const Panel largest = largest_panel(out_);
  std::vector<Panel> panels;
  for (int64_t col = 0; col < out_.cols; col += largest.cols) {
    for (int64_t row = 0; row < out_.rows; row += largest.rows) {
      panels.push_back({.first_row = row,
                        .first_col = col,
                        .rows = std::min(largest.rows, out_.rows - row),
                        .cols = std::min(largest.cols, out_.cols - col),
                        .sums = memory_,
                        .squares = memory_ + largest.rows * largest.cols});
    }
  }
  return panels;
}

}  // namespace tcbench
