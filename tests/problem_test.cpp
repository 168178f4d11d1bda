#include <sstream>

#include "tests/support.h"
#include "utils/shape_file.h"

namespace tcbench {
namespace {

std::string name_of_shape(const std::string& shape) { return describe(parse_shape(shape)).name(); }

std::vector<std::string> names_in(const std::string& csv) {
  std::istringstream in(csv);
  std::vector<std::string> names;
  for (const Problem& problem : read_shapes(in, "f.csv")) names.push_back(describe(problem).name());
  return names;
}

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
           {"4x4", "expected op/types/layout/sizes"}}) {
    EXPECT_CONTAINS(input_error([&, text = shape] { parse_shape(text); }), cause);
  }
}

TEST(ShapeFile, ReadsColumnsByNameAndIgnoresOthers) {
  const std::vector<std::string> expected{"gemv/f16/t/M:2/K:3/beta:1", "gemv/f32/n/M:4/K:5/lda:9"};
  EXPECT_EQ(names_in("\xEF\xBB\xBFnote,K,M,op,types,layout,lda,beta,count\r\n"
                     "\"a, b\", 3 ,2,gemv,F16,t,,1,7\r\n\r\n# comment\r\n,5,4,gemv,f32,n,9"),
            expected);
}

TEST(ShapeFile, ErrorsNameTheLine) {
  const std::string header = "op,types,layout,m,n,k\n";
  for (const auto& [csv, cause] : std::vector<std::pair<std::string, std::string>>{
           {header + "\ngemv,f16,n,4,1,0", "f.csv:3: k is '0'"},
           {header + "gemv,f16,n,4,2,4", "f.csv:2: n is '2'"},
           {header + "gemv,f16,n,4,1", "no value for k"},
           {header + "gemv,f16,n,4,096,1,4", "the row has 7 cells"},
           {header + "gemv,\"f16,n,4,1,4", "quote"},
           {"op,types,layout,m,m,k\n", "'m' twice"},
           {"gemv,f16,n,4,1,4\n", "f.csv:1: the header has no column 'op'"},
           {header, "holds no problems"}}) {
    EXPECT_CONTAINS(input_error([&, text = csv] { names_in(text); }), cause);
  }
}

}  // namespace
}  // namespace tcbench
