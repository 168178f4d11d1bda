// The definition of convolution. It shares no code with any kernel.

#include "benchmarks/reference/reference.h"
#include "init/parallel.cuh"
#include "utils/problem/element.h"

namespace tcbench {
namespace {

/// An input as a matrix. A row is a pixel's window, or a filter; along it the channel runs fastest,
/// then s, then r.
template <class T>
struct Windows {
  const T* data;
  Strides strides;
  int64_t height, width;
  int64_t down, across;  ///< Windows in an image; 1 and 1 for filters.
  int64_t pad_h, pad_w, stride_h, stride_w;

  /// Steps along one row.
  struct Walk {
    const Windows& input;
    const Conv& problem;
    const T* item;
    int64_t y, left;
    int s, c;
    const T* at = nullptr;  ///< Null in the padding.

    __host__ __device__ void find_tap() {
      const int64_t x = left + s;
      const bool is_inside = y >= 0 && y < input.height && x >= 0 && x < input.width;
      at = is_inside ? item + input.strides.at(0, c, y, x) : nullptr;
    }

    __host__ __device__ void step() {
      if (++c < problem.c) {
        if (at != nullptr) at += input.strides.c;
      } else {
        c = 0;
        if (++s == problem.s) s = 0, ++y;
        find_tap();
      }
    }

    __host__ __device__ double take() {
      const float value = at == nullptr ? 0 : static_cast<float>(*at);
      step();
      return value;
    }
  };

  __host__ __device__ Walk walk(const Conv& problem, int64_t row, int64_t first) const {
    const int64_t line = row / across, item = line / down, tap = first / problem.c,
                  r = tap / problem.s;
    Walk result{*this,
                problem,
                data + item * strides.n,
                (line - item * down) * stride_h - pad_h + r,
                (row - line * across) * stride_w - pad_w,
                static_cast<int>(tap - r * problem.s),
                static_cast<int>(first - tap * problem.c)};
    result.find_tap();
    return result;
  }
};

struct Taps {
  int64_t first, end;
};

/// Those of a window from `start` that are not in the padding.
__host__ __device__ Taps taps_inside(int64_t start, int64_t taps, int64_t size) {
  return {start < 0 ? -start : 0, start + taps > size ? size - start : taps};
}

/// Walking costs more than multiplying, so one walk over a window serves so many filters.
constexpr int kFiltersAtOnce = 4;

template <class T>
struct SumWindow {
  Conv problem;
  Windows<T> images, filters;
  Panel panel;

  int64_t count() const { return panel.rows * ceil_div(panel.cols, kFiltersAtOnce); }

  __host__ __device__ void operator()(int64_t index) const {
    const int64_t row = index % panel.rows, col = index / panel.rows * kFiltersAtOnce;
    const auto window = images.walk(problem, panel.first_row + row, 0);
    const T* filter[kFiltersAtOnce];  // Those past the panel's end repeat its last.
    for (int i = 0; i < kFiltersAtOnce; ++i) {
      const int64_t own = col + i < panel.cols ? col + i : panel.cols - 1;
      filter[i] = filters.data + (panel.first_col + own) * filters.strides.n;
    }
    double sums[kFiltersAtOnce] = {}, squares[kFiltersAtOnce] = {};
    const auto [first_r, end_r] = taps_inside(window.y, problem.r, problem.h);
    const auto [first_s, end_s] = taps_inside(window.left, problem.s, problem.w);
    for (int64_t r = first_r; r < end_r; ++r) {
      for (int64_t c = 0; c < problem.c; ++c) {
        int64_t pixel = images.strides.at(0, c, window.y + r, window.left + first_s),
                tap = filters.strides.at(0, c, r, first_s);
        for (int64_t s = first_s; s < end_s;
             ++s, pixel += images.strides.w, tap += filters.strides.w) {
          const double value = static_cast<float>(window.item[pixel]);
          for (int i = 0; i < kFiltersAtOnce; ++i) {
            const double product = value * static_cast<float>(filter[i][tap]);
            sums[i] += product;
            squares[i] += product * product;
          }
        }
      }
    }
    for (int i = 0; i < kFiltersAtOnce; ++i) {
      if (col + i >= panel.cols) continue;
      panel.sums[(col + i) * panel.rows + row] = sums[i];
      if (panel.squares != nullptr) panel.squares[(col + i) * panel.rows + row] = squares[i];
    }
  }
};

/// Writes `rows` x `depth` of an input, or its squares, column-major.
template <class T>
struct WidenWindows {
  static constexpr int kRun = 32;  ///< Of a row, for each index.
  Conv problem;
  Windows<T> input;
  int64_t first_row, rows, first, depth;
  bool squared;
  double* target;

  int64_t count() const { return rows * ceil_div(depth, kRun); }

  __host__ __device__ void operator()(int64_t index) const {
    const int64_t start = index / rows * kRun, row = index % rows;
    auto window = input.walk(problem, first_row + row, first + start);
    for (int64_t k = start; k < start + kRun && k < depth; ++k) {
      const double value = window.take();
      target[k * rows + row] = squared ? value * value : value;
    }
  }
};

template <class T>
void convolve(const Device& device, const Conv& problem, const Operands& operands,
              const Panel& panel) {
  const Windows<T> images{static_cast<const T*>(operands.a),
                          problem.images().strides(),
                          problem.h,
                          problem.w,
                          problem.p(),
                          problem.q(),
                          problem.pad_h,
                          problem.pad_w,
                          problem.stride_h,
                          problem.stride_w};
  const Windows<T> filters{static_cast<const T*>(operands.b),
                           problem.filters().strides(),
                           problem.r,
                           problem.s,
                           1,
                           1,
                           0,
                           0,
                           1,
                           1};
  // For a dgemm each window is walked too, and then written and read back.
  constexpr int64_t kRowsToFillAGpu = 1 << 16;
  if (!suits_dgemm(device, panel, problem.depth()) ||
      (panel.cols <= kFiltersAtOnce && panel.rows >= kRowsToFillAGpu)) {
    const SumWindow<T> job{problem, images, filters, panel};
    return for_each_index(device, job.count(), job);
  }
  const auto widen = [&](int64_t first, int64_t depth, bool squared, double* a, double* b) {
    for (const WidenWindows<T>& job :
         {WidenWindows<T>{problem, images, panel.first_row, panel.rows, first, depth, squared, a},
          {problem, filters, panel.first_col, panel.cols, first, depth, squared, b}}) {
      for_each_index(device, job.count(), job);
    }
  };
  sum_by_dgemm(device, panel, problem.depth(), false, true, widen);
}

}  // namespace

void compute_reference(const Device& device, const Conv& problem, const Operands& operands,
                       const Panel& panel) {
  with_type(info(problem.types).input,
            [&]<class T>(T) { convolve<T>(device, problem, operands, panel); });
}

}  // namespace tcbench
