#pragma once

namespace tcbench {

/// Even and odd registers lie in two banks, and each delivers one operand a cycle. Sums and factors
/// that both move as float4 would meet in one bank, at half the rate of FMAs. Storing the factors
/// with each pair swapped parts them.
__device__ constexpr int other_bank(int index) { return index ^ 1; }

}  // namespace tcbench
