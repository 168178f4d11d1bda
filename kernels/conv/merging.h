#pragma once

// In nhwc, neighbouring pixels of a row lie as one pixel of more channels would. A layer with few
// channels or filters is therefore also one of fewer, fuller pixels, on the same images and
// outputs. Only its filters differ: each merged output gets a shifted copy, with zeros around it.
//
//     inputs            | . . | . . | . . |     Merged in pairs, a filter a b c on 32 channels
//     first output's      0 a   b c   0 0       becomes two filters of three taps on 64. That is
//     second output's     0 0   a b   c 0       half as many steps, and all of them full.

#include <vector>

#include "kernels/kernel.h"

namespace tcbench::conv_kernels {

struct Merging {
  int64_t inputs, outputs;  ///< The pixels that become one.

  bool operator==(const Merging&) const = default;
};

/// Those that divide the problem's rows, which must be in nhwc.
std::vector<Merging> mergings_of(const Conv& problem);

Conv merged(const Conv& problem, const Merging& merging);

/// Writes the merged layer's filters from the problem's, which are 16-bit.
void merge_filters(const Conv& problem, const Merging& merging, const void* filters, void* target,
                   Processor processor, cudaStream_t stream = nullptr, bool dependent = false);

}  // namespace tcbench::conv_kernels
