#include "init/fill.h"

#include "init/parallel.cuh"
#include "init/random.cuh"

namespace tcbench {
namespace {

/// A place in an operand, which steps through its memory with no further division.
struct Cursor {
  const MatrixShape& shape;
  int64_t row, col;

  /// `at` may lie a little before the start.
  __host__ __device__ Cursor(const MatrixShape& operand, int64_t at)
      : shape(operand), row(at), col(at < operand.ld ? 0 : at / operand.ld) {
    row -= col * shape.ld;
  }
  __host__ __device__ bool is_inside() const {
    return row >= 0 && row < shape.rows && col < shape.cols;
  }
  __host__ __device__ void step() {
    if (++row == shape.ld) row = 0, ++col;
  }
  __host__ __device__ bool is_negative(const Scaling& scaling, int copy) const {
    return scaling.rows.is_negative(row, copy) != scaling.cols.is_negative(col, copy);
  }
};

__host__ __device__ float scaled(float value, const Scaling& scaling, int64_t row, int64_t col) {
  return value * (scaling.rows.magnitude(row) * scaling.cols.magnitude(col) * scaling.all);
}

/// Zeros stay positive.
__host__ __device__ float signed_as(float value, bool negative) {
  return value == 0 ? 0 : negative ? -value : value;
}

/// Writes the operand's elements among four neighbouring positions, in every copy.
template <class T>
struct FillGroup {
  struct alignas(Draws::kCount * sizeof(T)) Group {
    T values[Draws::kCount];
  };
  Arena arena;
  Pattern pattern;
  Scaling scaling;
  int64_t plain_groups;  ///< These need neither their rows nor their columns.

  __host__ __device__ Group* group_at(int copy, int64_t group) const {
    return reinterpret_cast<Group*>(reinterpret_cast<T*>(arena.base) + arena.start(copy)) + group;
  }

  __host__ __device__ void operator()(int64_t group) const {
    const bool is_random =
        pattern.kind != Pattern::Kind::one_hot && pattern.kind != Pattern::Kind::zeros;
    Draws draws = is_random ? draw(pattern, group) : Draws{};
    Group values;
    if (group < plain_groups) {
      const float factor = scaled(1, scaling, 0, 0);
      for (int i = 0; i < Draws::kCount; ++i)
        values.values[i] = T(signed_as(draws.values[i] * factor, false));
      for (int copy = 0; copy < arena.copies; ++copy) *group_at(copy, group) = values;
      return;
    }
    const Cursor first(arena.shape, group * Draws::kCount);
    Cursor at = first;
    bool is_whole = arena.lead % Draws::kCount == 0;
    for (int i = 0; i < Draws::kCount; ++i, at.step()) {
      draws.values[i] = scaled(draws.values[i], scaling, at.row, at.col);
      is_whole = is_whole && at.is_inside();
    }
    for (int copy = 0; copy < arena.copies; ++copy) {
      T* const target =
          reinterpret_cast<T*>(arena.base) + arena.start(copy) + group * Draws::kCount;
      Cursor next = first;
      for (int i = 0; i < Draws::kCount; ++i, next.step()) {
        values.values[i] = T(signed_as(draws.values[i], next.is_negative(scaling, copy)));
        if (!is_whole && next.is_inside()) target[i] = values.values[i];
      }
      if (is_whole) *group_at(copy, group) = values;
    }
  }
};

struct SetElement {
  Arena arena;
  int64_t row, col;
  float value;

  __host__ __device__ void operator()(int64_t copy) const {
    store_element(arena.shape.element, arena.base, arena.start(copy) + col * arena.shape.ld + row,
                  value);
  }
};

struct SetHotElement {
  Arena arena;
  Pattern pattern;
  Scaling scaling;

  __host__ __device__ void operator()(int64_t line) const {
    const bool along_rows = pattern.axis == SumAxis::rows;
    const int64_t hot =
        hot_position(pattern.seed, line, along_rows ? arena.shape.rows : arena.shape.cols);
    const Cursor at(arena.shape,
                    along_rows ? line * arena.shape.ld + hot : hot * arena.shape.ld + line);
    const float value = scaled(1, scaling, at.row, at.col);
    for (int copy = 0; copy < arena.copies; ++copy)
      SetElement{arena, at.row, at.col, signed_as(value, at.is_negative(scaling, copy))}(copy);
  }
};

/// Flips the operand's signs within 16 aligned bytes of the arena. `Bits` is as wide as an element.
template <class Bits>
struct FlipPacket {
  static constexpr int kCount = 16 / sizeof(Bits);
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
  struct alignas(16) Packet {
    Bits values[kCount];
  };
  Arena arena;
  Scaling scaling;
  int64_t per_copy;

  __host__ __device__ void operator()(int64_t index) const {
    const int copy = arena.copies == 1 ? 0 : static_cast<int>(index / per_copy);
    const int64_t first = (index - copy * per_copy) * kCount - arena.lead % kCount;
    Bits* const target = reinterpret_cast<Bits*>(arena.base) + arena.start(copy) + first;
    Cursor at(arena.shape, first);
    if (at.row < 0 || at.row + kCount > arena.shape.rows) {
      for (int i = 0; i < kCount; ++i, at.step()) {
        if (at.is_inside() && at.is_negative(scaling, copy)) target[i] ^= kSign;
      }
      return;
    }
    Packet packet = *reinterpret_cast<Packet*>(target);
    const bool flips_column = scaling.cols.is_negative(at.col, copy);
    for (int i = 0; i < kCount; ++i)
      packet.values[i] ^= scaling.rows.is_negative(at.row + i, copy) != flips_column ? kSign : 0;
    *reinterpret_cast<Packet*>(target) = packet;
  }
};

template <class Bits>
void flip_as(const Device& device, const Arena& arena, const Scaling& scaling) {
  constexpr int kCount = FlipPacket<Bits>::kCount;
  const int64_t per_copy = ceil_div(arena.lead % kCount + arena.shape.span(), kCount);
  for_each_index(device, per_copy * arena.copies, FlipPacket<Bits>{arena, scaling, per_copy});
}

}  // namespace

void fill(const Device& device, const Arena& arena, const Pattern& pattern,
          const Scaling& scaling) {
  device.set_bytes(arena.base, kPoisonByte, arena.bytes());
  if (pattern.kind == Pattern::Kind::poison) return;
  const MatrixShape& shape = arena.shape;
  const bool is_plain = scaling.rows.is_uniform() && scaling.cols.is_uniform() &&
                        (scaling.rows.signs | scaling.cols.signs) == 0 &&
                        (shape.ld == shape.rows || shape.cols == 1) &&
                        arena.lead % Draws::kCount == 0;
  with_any_type(shape.element, [&]<class T>(T) {
    for_each_index(
        device, ceil_div(shape.span(), Draws::kCount),
        FillGroup<T>{arena, pattern, scaling, is_plain ? shape.span() / Draws::kCount : 0});
  });
  if (pattern.kind == Pattern::Kind::one_hot) {
    const int64_t lines = pattern.axis == SumAxis::rows ? shape.cols : shape.rows;
    for_each_index(device, lines, SetHotElement{arena, pattern, scaling});
  }
}

void flip_signs(const Device& device, const Arena& arena, const Scaling& scaling) {
  const int size = size_of(arena.shape.element);
  (size == 1   ? flip_as<uint8_t>
   : size == 2 ? flip_as<uint16_t>
               : flip_as<uint32_t>)(device, arena, scaling);
}

void set_element(const Device& device, const Arena& arena, int64_t row, int64_t col, float value) {
  for_each_index(device, arena.copies, SetElement{arena, row, col, value});
}

}  // namespace tcbench
