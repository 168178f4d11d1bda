// Batches, experts and epilogues.

#include "benchmarks/suites/generators.h"
#include "utils/problem/problem_parser.h"
#include "utils/text.h"

namespace tcbench {
namespace {

void add_batches(Problems& problems) {
  constexpr std::array kTypes{"bf16", "f16", "f32", "tf32", "f16_f32", "bf16_f32"};
  std::size_t turn = 0;
  for (const char* sizes : {"197x37x24/batch:3", "72x40x88/batch:4", "5x3x7/batch:37"}) {
    for (const char* layout : {"nn", "nt", "tn", "tt"}) {
      problems.push_back(
          parse_shape(concat("gemm/", kTypes[turn++ % kTypes.size()], "/", layout, "/", sizes)));
    }
  }
  add_shapes(problems,
             {"gemm/bf16/tn/197x197x64/batch:5", "gemm/f16/nn/64x197x197/batch:3",
              "gemm/bf16/tn/264x136x72/batch:3", "gemm/f16/tt/136x200x136/batch:2",
              "gemm/bf16/nn/32x32x32/batch:31", "gemm/bf16/tn/520x4x128/batch:3",
              "gemm/f16/nn/128x4x1032/batch:2", "gemm/bf16/nn/2x1x3/batch:66001",
              "gemm/f16/tn/8x8x8/batch:65537", "gemm/f32/tn/1x1x1031/batch:3",
              "gemm/bf16/tt/9x7x1031/batch:200",  // Unaligned, and too many to share K.
              // Shared, overlapping, spaced and interleaved items.
              "gemm/bf16/tn/64x48x64/batch:3/stride_a:0", "gemm/f32/nt/33x17x9/batch:4/stride_b:0",
              "gemm/f16/nn/24x16x40/batch:3/stride_a:8/stride_b:16",
              "gemm/f16/tn/24x16x40/batch:3/stride_a:963/stride_b:645/stride_c:391",
              "gemm/bf16/tn/72x40x32/lda:96/ldb:96/batch:3/stride_a:32/stride_b:32",
              "gemm/f16/nn/32x40x56/lda:128/ldc:128/batch:3/stride_a:32/stride_c:32",
              "gemm/bf16/nt/40x24x72/alpha:1.7/beta:-0.3/batch:3",
              "gemm/f16/tn/64x40x64/lda:72/ldc:80/beta:1/offset:1/batch:2",
              "gemm/f32/nn/24x16x32/alpha:0/beta:2/batch:2", "gemv/bf16/t/67x520/batch:5",
              "gemv/f16/n/136x77/beta:1/batch:3/stride_a:0", "gemv/tf32/n/33x65/offset:1/batch:4",
              "gemv/f32/t/3x5/batch:65600/stride_c:4"});
}

void add_experts(Problems& problems) {
  add_shapes(problems, {"gemm/bf16/tn/72x40x88/experts:1",
                        "gemm/f16/nn/72x136x72/experts:3",
                        "gemm/bf16/tn/136x75x64/experts:8/routing:skewed",
                        "gemm/f16/tn/264x700x136/experts:5/routing:skewed",
                        "gemm/bf16/nn/200x333x200/experts:4/routing:skewed",
                        "gemm/bf16/nn/37x61x45/experts:7",
                        "gemm/f16/tn/197x29x33/experts:4/routing:skewed",
                        "gemm/bf16/tn/128x5x520/experts:32",
                        "gemm/f16/nn/8x1x8/experts:2",
                        "gemm/bf16/tn/16x1500x16/experts:1024/routing:skewed",
                        "gemm/f16/nn/8x90x8/experts:1024",
                        "gemm/f16/tn/64x50x64/alpha:-0.5/beta:2/experts:3",
                        "gemm/bf16/tn/64x50x64/lda:72/ldb:80/ldc:88/stride_a:4800/experts:3",
                        "gemm/bf16/nn/40x50x24/offset:1/experts:3",
                        "gemm/f16/tn/40x50x24/stride_a:0/experts:3",
                        "gemm/bf16/tn/144x90x72/experts:6/routing:skewed/epilogue:swiglu",
                        "gemm/f16/nn/272x400x136/experts:3/epilogue:swiglu",
                        "gemm/f16/tn/38x9x45/experts:12/epilogue:swiglu",
                        "gemm/bf16/nn/72x90x40/experts:4/epilogue:gelu",
                        "gemm/f16/tn/72x90x40/experts:4/epilogue:relu"});
}

void add_epilogues(Problems& problems) {
  // Few columns, many, ragged and unaligned sizes, and long sums with few outputs.
  constexpr std::array kSizes{"144x5x136", "272x200x72", "38x67x29", "16x8x4104"};
  constexpr std::array kLayouts{"tn", "nn", "tn", "nt", "tt"};
  std::size_t turn = 0;
  for (const Fusion epilogue : kFusions) {
    if (epilogue == Fusion::none) continue;
    const auto add = [&](const char* op, Types types, const std::string& layout,
                         const char* sizes) {
      const std::string has = types != Types::e4m3_bf16 ? layout : layout.size() == 1 ? "t" : "tn";
      problems.push_back(parse_shape(concat(op, "/", info(types).name, "/", has, "/", sizes,
                                            "/epilogue:", name_of(epilogue))));
    };
    add("gemm", Types::bf16, "tn", kSizes[turn % 2]);
    for (const char* sizes : kSizes) {
      // 8 types and 5 layouts, in steps that meet them all.
      add("gemm", kMatmulTypes[turn * 3 % kMatmulTypes.size()], kLayouts[turn % kLayouts.size()],
          sizes);
      ++turn;
    }
    add("gemv", kMatmulTypes[turn % kMatmulTypes.size()], "t", "134x520");
    add("gemv", kPlainTypes[turn / 5 % kPlainTypes.size()], "n", "18x5003");
    ++turn;
  }
  add_shapes(problems, {"gemm/bf16/tn/776x650x264/epilogue:bias_gelu",
                        "gemm/f16/tn/784x650x264/epilogue:swiglu",
                        "gemm/f16/tn/3080x1500x136/epilogue:bias_gelu",  // For ping-pong.
                        "gemm/bf16/tn/3088x1500x72/epilogue:swiglu",
                        "gemm/f16/nn/72x40x64/alpha:1.7/beta:-0.3/epilogue:bias_relu",
                        "gemm/bf16/tn/64x40x64/ldc:72/beta:1/offset:1/epilogue:bias_gelu",
                        "gemm/f32/nt/24x16x32/alpha:0/beta:2/epilogue:bias",
                        "gemm/bf16/tn/80x40x64/ldc:43/alpha:-0.5/offset:1/epilogue:swiglu",
                        "gemm/bf16/tn/72x40x64/batch:3/epilogue:bias_gelu",
                        "gemm/f32/nn/38x17x9/batch:3/epilogue:swiglu",
                        "gemv/f16/t/66x129/batch:3/epilogue:bias_relu"});
}

}  // namespace

void add_fused_quick(Problems& problems) {
  add_shapes(problems, {"gemm/bf16/tn/512x512x64/batch:96", "gemm/bf16/nn/32x32x32/batch:2048",
                        "gemm/bf16/tn/3072x1024x768/epilogue:bias_gelu",
                        "gemm/bf16/tn/1536x512x2048/experts:16/routing:skewed",
                        "gemm/bf16/tn/1536x512x2048/experts:16/routing:skewed/epilogue:swiglu",
                        "gemv/bf16/t/4096x128/batch:32", "gemv/bf16/t/8192x4096/epilogue:swiglu"});
}

void add_fused_edge(Problems& problems) {
  add_batches(problems);
  add_experts(problems);
  add_epilogues(problems);
}

}  // namespace tcbench
