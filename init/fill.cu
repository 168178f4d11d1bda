#include "init/fill.h"

#include "init/parallel.cuh"
#include "init/random.cuh"

namespace tcbench {
namespace {

/// Writes the operand's elements among four neighbouring positions, in every copy.
struct FillGroup {
  Arena arena;
  Pattern pattern;

  __host__ __device__ void operator()(int64_t index) const {
    const MatrixShape& shape = arena.shape;
    const int64_t group = arena.lead / Draws::kCount + index;
    const Draws draws = pattern.kind == Pattern::Kind::one_hot ? Draws{} : draw(pattern, group);
    const int64_t first = group * Draws::kCount - arena.lead;
    int64_t row = shape.ld == shape.rows ? 0 : first % shape.ld;
    for (int i = 0; i < Draws::kCount; ++i) {
      const int64_t at = first + i;
      if (at >= 0 && at < shape.span() && row < shape.rows) {
        for (int64_t copy = 0; copy < arena.copies; ++copy) {
          store_element(shape.element, arena.base, arena.start(copy) + at, draws.values[i]);
        }
      }
      if (++row == shape.ld) row = 0;
    }
  }
};

struct SetHotElement {
  Arena arena;
  Pattern pattern;

  __host__ __device__ void operator()(int64_t line) const {
    const MatrixShape& shape = arena.shape;
    const int64_t at = pattern.axis == SumAxis::rows
                           ? line * shape.ld + hot_position(pattern.seed, line, shape.rows)
                           : hot_position(pattern.seed, line, shape.cols) * shape.ld + line;
    for (int64_t copy = 0; copy < arena.copies; ++copy) {
      store_element(shape.element, arena.base, arena.start(copy) + at, 1);
    }
  }
};

}  // namespace

void fill(const Device& device, const Arena& arena, const Pattern& pattern) {
  device.set_bytes(arena.base, kPoisonByte, arena.bytes());
  if (pattern.kind == Pattern::Kind::poison) return;
  const MatrixShape& shape = arena.shape;
  const int64_t groups = ceil_div(arena.lead % Draws::kCount + shape.span(), Draws::kCount);
  for_each_index(device, groups, FillGroup{arena, pattern});
  if (pattern.kind == Pattern::Kind::one_hot) {
    const int64_t lines = pattern.axis == SumAxis::rows ? shape.cols : shape.rows;
    for_each_index(device, lines, SetHotElement{arena, pattern});
  }
}

}  // namespace tcbench
