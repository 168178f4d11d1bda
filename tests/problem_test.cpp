#include "tests/support.h"

namespace tcbench {
namespace {

std::string name_of_shape(const std::string& shape) { return describe(parse_shape(shape)).name(); }

TEST(Problem, NamesHoldOnlyParametersThatDiffer) {
  EXPECT_EQ(name_of_shape("gemv/f16_f32/n/3x5/lda:3/alpha:1/beta:0"), "gemv/f16_f32/n/M:3/K:5");
  EXPECT_EQ(name_of_shape("gemv/bf16/t/3x5/beta:0.1/lda:8/alpha:-2/offset:1"),
            "gemv/bf16/t/M:3/K:5/lda:8/alpha:-2/beta:0.1/offset:1");
}

TEST(Problem, GemmShapesAreMByNByK) {
  EXPECT_EQ(name_of_shape("gemm/bf16/tn/4096x16x14336"), "gemm/bf16/tn/M:4096/N:16/K:14336");
  EXPECT_EQ(name_of_shape("gemm/f32/nt/2x3x4/lda:2/ldb:4/ldc:5"),
            "gemm/f32/nt/M:2/N:3/K:4/ldb:4/ldc:5");
}

TEST(Problem, ConvNamesAlwaysHoldPaddingAndStride) {
  EXPECT_EQ(name_of_shape("conv/f32/nchw/5000x1x86x86x4x7x7"),
            "conv/f32/nchw/N:5000/C:1/H:86/W:86/K:4/R:7/S:7/pad:0x0/stride:1x1");
  EXPECT_EQ(name_of_shape("conv/bf16/nhwc/1x2x3x4x5x6x7/stride:2x1/pad:2"),
            "conv/bf16/nhwc/N:1/C:2/H:3/W:4/K:5/R:6/S:7/pad:2x2/stride:2x1");
}

TEST(Problem, ConvCountsTheOperationsOfTheDefinition) {
  const Conv stem = convolution("f16/nhwc/2x3x224x200x64x7x5/pad:3x0/stride:2x3");
  EXPECT_EQ(std::pair(stem.p(), stem.q()), std::pair(int64_t{112}, int64_t{66}));
  EXPECT_EQ(describe(stem).flops(), 2.0 * 2 * 64 * 112 * 66 * 3 * 7 * 5);
  EXPECT_EQ(describe(stem).bytes(), 2.0 * (2 * 3 * 224 * 200 + 64 * 3 * 7 * 5 + 2 * 64 * 112 * 66));
}

TEST(Problem, MIsTheOutputLengthInBothLayouts) {
  EXPECT_EQ(matmul("gemv/f32/n/3x5").a().rows, 3);
  EXPECT_EQ(matmul("gemv/f32/t/3x5").a().rows, 5);
  EXPECT_EQ(matmul("gemv/f32/t/3x5").c().rows, 3);
}

TEST(Problem, AlignmentCountsTheOffsetAndTheStride) {
  const Matmul padded = matmul("gemv/f16/n/64x5/lda:68");
  EXPECT_EQ(padded.pointer_alignment(padded.a()), 256);
  EXPECT_EQ(padded.column_alignment(padded.a()), 8);
  const Matmul shifted = matmul("gemv/f32/n/64x5/offset:1");
  EXPECT_EQ(shifted.column_alignment(shifted.a()), 4);
}

TEST(Problem, BadShapesNameTheirCause) {
  for (const auto& [shape, cause] : std::vector<std::pair<std::string, std::string>>{
           {"gemv/f16/n/0x4", "m is '0', but must be at least 1"},
           {"gemv/f16/n/4x-4", "k is '-4', but must be at least 1"},
           {"gemv/f16/n/4xfour", "k is 'four', but must be a whole number"},
           {"gemv/f16/n/4x", "k is ''"},
           {"gemv/f16/n/99999999999999999999x4", "must be at most"},
           {"gemv/f16/n/4294967296x4294967296", "overflows"},
           {"gemv/f16/n/4x4x4", "gemv takes m x k"},
           {"gemm/f16/nn/4x4", "gemm takes m x n x k"},
           {"gemm/f16/n/4x4x4", "unknown gemm layout 'n'"},
           {"gemm/f16/nt/4x9x4/ldb:8", "ldb is '8', but must be at least 9"},
           {"gemv/f17/n/4x4", "unknown type 'f17'"},
           {"gemv/f16/nn/4x4", "layout 'nn'"},
           {"fft/f16/n/4x4", "unknown operation 'fft'"},
           {"gemv/f16/n/8x4/lda:7", "lda is '7', but must be at least 8"},
           {"gemv/f16/n/4x4/alpha:nan", "alpha is 'nan'"},
           {"gemv/f16/n/4x4/gamma:1", "unknown parameter 'gamma:1'"},
           {"gemv/f16/n/4x4/beta:1/beta:2", "beta is given twice"},
           {"gemm/f32_as_f16/nn/4x4x4", "unknown type 'f32_as_f16' for gemm"},
           {"conv/f16_f32/nchw/1x1x4x4x1x3x3", "unknown type 'f16_f32' for conv"},
           {"conv/f16/hwcn/1x1x4x4x1x3x3", "unknown conv layout 'hwcn'"},
           {"conv/f16/nchw/1x1x4x4", "conv takes n x c x h x w x k x r x s"},
           {"conv/f16/nchw/1x1x4x4x1x7x3/pad:1",
            "the filter of 7 x 3 is larger than the padded image of 6 x 6"},
           {"conv/f16/nchw/1x1x4x4x1x3x3/stride:0", "stride is '0'"},
           {"conv/f16/nchw/1x1x4x4x1x3x3/pad:-1", "pad is '-1'"},
           {"conv/f16/nchw/1x1x4x4x1x3x3/pad:1x1x1", "must be like 2 or 2x1"},
           {"conv/f16/nchw/1x1x4x4x1x3x3/beta:1", "unknown parameter 'beta:1'"},
           {"conv/f16/nchw/99999x99999x99999x99999x1x1x1", "overflows"},
           {"4x4", "expected op/types/layout/sizes"}}) {
    EXPECT_CONTAINS(input_error([&, text = shape] { parse_shape(text); }), cause);
  }
}

}  // namespace
}  // namespace tcbench
