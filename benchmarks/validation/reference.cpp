#include "benchmarks/validation/reference.h"

#include <algorithm>

namespace tcbench {
namespace {

constexpr int64_t kPanelSide = 4096;
constexpr int64_t kPanelElements = kPanelSide * kPanelSide;

/// As square as the output allows. A thin one is summed straight from the inputs.
Panel largest_panel(const Workload& workload) {
  const MatrixShape& out = workload.out;
  const int64_t rows = std::min(out.rows, kPanelElements / std::min(out.cols, kPanelSide));
  const int64_t cols = std::min(out.cols, kPanelElements / rows);
  const int64_t depth = std::min(workload.depth, kPanelElements / (rows + cols));
  return {.rows = rows, .cols = cols, .scratch_depth = std::min(rows, cols) < 8 ? 0 : depth};
}

}  // namespace

int64_t ReferenceMemory::bytes_for(const Workload& workload) {
  const Panel panel = largest_panel(workload);
  return (2 * panel.rows * panel.cols + (panel.rows + panel.cols) * panel.scratch_depth) *
         int64_t{sizeof(double)};
}

ReferenceMemory::ReferenceMemory(const Workload& workload, double* memory)
    : out_(workload.out), largest_(largest_panel(workload)) {
  largest_.sums = memory;
  largest_.squares = memory + largest_.rows * largest_.cols;
  largest_.scratch = memory + 2 * largest_.rows * largest_.cols;
}

std::vector<Panel> ReferenceMemory::panels() const {
  std::vector<Panel> panels;
  Panel panel = largest_;
  for (panel.first_col = 0; panel.first_col < out_.cols; panel.first_col += largest_.cols) {
    for (panel.first_row = 0; panel.first_row < out_.rows; panel.first_row += largest_.rows) {
      panel.rows = std::min(largest_.rows, out_.rows - panel.first_row);
      panel.cols = std::min(largest_.cols, out_.cols - panel.first_col);
      panels.push_back(panel);
    }
  }
  return panels;
}

}  // namespace tcbench
