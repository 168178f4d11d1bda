#pragma once

// What the streaming kernel's readers have in common. Each kind of weights has one, with:
//
// - stage_bytes(strips, tokens), which hold a chunk of 128 along K for a whole team;
// - weight_bytes(strips), which is how far apart its members' parts of a stage lie;
// - start<Strips>(product, share), which gives a lane what it needs for every chunk;
// - fetch<Strips, Blocks>(...), to copy a chunk into a stage of the warp's;
// - multiply(share, stage, sums), from there. A block is eight tokens.

#include "kernels/gemm/product.h"

namespace tcbench::quantised_kernels {

/// A warp's part of the problem. Strips and tokens past the end repeat the last.
struct Share {
  int expert;
  int64_t first_strip, first_token;
  int tokens;
  int member, team;
};

}  // namespace tcbench::quantised_kernels
