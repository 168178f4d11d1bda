#pragma once

#include <random>

#include "utils/problem/problem.h"

namespace tcbench::tuner {

/// An endless series of problems to learn from, in every type: models' layers at any token count,
/// round and ragged sizes, and thin ones. Long products come less often, since they use up the
/// time.
class Draw {
 public:
  explicit Draw(uint64_t seed) : generator_(seed) {}

  Matmul next();
  /// A layer with quantised weights, more often with few tokens, and at times with experts.
  Matmul quantised();
  /// A convolution: a network's inner layer, a first one with few channels, or any.
  Conv layer();

 private:
  Matmul plain();
  Matmul batched();
  Conv any_layer();
  double uniform();
  /// Log-uniform, rounded up to a multiple.
  int64_t size(double least, double most, int64_t multiple = 1);
  int64_t power_of_two(double least, double most);
  int64_t features();
  int64_t tokens();
  template <class T>
  T one_of(std::initializer_list<T> values) {
    return values.begin()[generator_() % values.size()];
  }

  std::mt19937_64 generator_;  // Its output is standard; that of the distributions is not.
};

}  // namespace tcbench::tuner
