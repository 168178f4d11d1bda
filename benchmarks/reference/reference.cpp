#include "benchmarks/reference/reference.h"

#include <algorithm>

#include "kernels/vendor/blas.h"

namespace tcbench {
namespace {

constexpr int64_t kPanelSide = 4096;
constexpr int64_t kPanelElements = kPanelSide * kPanelSide;
constexpr int64_t kThinnestForDgemm = 4;

/// As square as the output allows. A thin one is summed straight from the inputs; any other leaves
/// room for enough of them that the sums are not read again too often.
Panel largest_panel(const ProductView& view) {
  const bool is_thin = std::min(view.rows, view.cols) < kThinnestForDgemm;
  const int64_t longest =
      is_thin ? kPanelElements : std::max(32 * kPanelSide, kPanelElements / (view.depth + 1));
  const int64_t outputs = kPanelElements / view.parts();
  const int64_t rows = std::min({view.rows, longest, outputs / std::min(view.cols, kPanelSide)});
  const int64_t cols = std::min({view.cols, longest, outputs / rows});
  const int64_t depth = std::min(view.depth, kPanelElements / (rows + cols));
  return {.rows = rows, .cols = cols, .scratch_depth = is_thin ? 0 : depth};
}

int64_t doubles_in(const Panel& panel, int64_t parts) {
  return 2 * parts * panel.rows * panel.cols + (panel.rows + panel.cols) * panel.scratch_depth;
}

}  // namespace

int64_t ReferenceMemory::bytes_for(const ProductView& view) {
  return doubles_in(largest_panel(view), view.parts()) * int64_t{sizeof(double)} +
         view.parts() * view.outputs() * int64_t{sizeof(Interval)};
}

ReferenceMemory::ReferenceMemory(const ProductView& view, double* memory)
    : whole_{.rows = view.rows, .cols = view.cols},
      largest_(largest_panel(view)),
      intervals_(reinterpret_cast<Interval*>(memory + doubles_in(largest_, view.parts()))) {
  const int64_t sums = view.parts() * largest_.rows * largest_.cols;
  largest_.sums = memory;
  largest_.squares = memory + sums;
  largest_.scratch = memory + 2 * sums;
}

std::vector<Panel> ReferenceMemory::panels(const std::optional<Panel>& area) const {
  const Panel covered = area.value_or(whole_);
  std::vector<Panel> panels;
  Panel panel = largest_;
  int64_t most_rows = largest_.rows;
  if (covered.cols == 1) most_rows *= largest_.cols;  // It needs no scratch.
  for (int64_t col = 0; col < covered.cols; col += largest_.cols) {
    for (int64_t row = 0; row < covered.rows; row += most_rows) {
      panel.first_row = covered.first_row + row;
      panel.first_col = covered.first_col + col;
      panel.rows = std::min(most_rows, covered.rows - row);
      panel.cols = std::min(largest_.cols, covered.cols - col);
      panels.push_back(panel);
    }
  }
  return panels;
}

bool suits_dgemm(const Device& device, const Panel& panel, int64_t depth) {
  constexpr double kFewProducts = 1 << 24;
  return device.is_gpu() && panel.scratch_depth > 0 &&
         std::min(panel.rows, panel.cols) >= kThinnestForDgemm &&
         static_cast<double>(panel.rows * panel.cols) * static_cast<double>(depth) >= kFewProducts;
}

void sum_by_dgemm(const Device& device, const Panel& panel, int64_t depth, bool trans_a,
                  bool trans_b, const Widen& widen) {
  double* const a = panel.scratch;
  double* const b = a + panel.rows * panel.scratch_depth;
  for (double* const totals : {panel.sums, panel.squares}) {
    for (int64_t first = 0; totals != nullptr && first < depth; first += panel.scratch_depth) {
      const int64_t part = std::min(panel.scratch_depth, depth - first);
      widen(first, part, totals == panel.squares, a, b);
      const double one = 1, keep = first == 0 ? 0 : 1;
      vendor::check(cublasDgemm_64(vendor::blas_on(device.stream()), vendor::operation(trans_a),
                                   vendor::operation(trans_b), panel.rows, panel.cols, part, &one,
                                   a, trans_a ? part : panel.rows, b, trans_b ? panel.cols : part,
                                   &keep, totals, panel.rows),
                    "the reference's cublasDgemm");
    }
  }
}

}  // namespace tcbench
