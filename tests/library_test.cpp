#include <tcbench/tcbench.h>

#include <atomic>
#include <thread>

#include "benchmarks/suites/suites.h"
#include "tests/gpu_support.h"

namespace tcbench {
namespace {

void call(const Problem& problem, const Operands& at, cudaStream_t stream,
          Workspace workspace = {}) {
  if (const auto* conv = std::get_if<Conv>(&problem))
    return conv2d(*conv, at.a, at.b, at.out, stream, workspace);
  Matmul matmul = std::get<Matmul>(problem);
  matmul.offset = 0;  // The library must see that from the pointers.
  (matmul.op == Op::gemv ? gemv : gemm)(matmul, at.a, at.b, at.out, stream, workspace, at.scales);
}

TEST(ShapeText, ReadsBackAsTheSameProblem) {
  for (const Problem& problem : suite_problems("edge"))
    EXPECT_TRUE(parse_shape(shape_text(problem)) == problem) << shape_text(problem);
}

TEST(Library, RefusesBadPointersBeforeItTouchesTheGpu) {
  alignas(16) std::array<char, 32> memory{};
  char* const data = memory.data();
  const Matmul product = matmul("gemm/f32/nn/1x1x1");
  EXPECT_CONTAINS(input_error([&] { gemm(product, nullptr, data, data); }), "A is null");
  EXPECT_CONTAINS(input_error([&] { gemm(product, data, data + 2, data); }), "B must be aligned");
  EXPECT_CONTAINS(input_error([&] { gemv(product, data, data, data); }), "gemv_problem");
  EXPECT_CONTAINS(input_error([&] { conv2d({}, data, data, data + 4); }), "16 bytes");
  EXPECT_CONTAINS(input_error([&] { gemm_problem(Types::f16, "x", 1, 1, 1); }), "layout");
}

TEST(Library, AnEmptyOutputNeedsNoPointersButIsStillChecked) {
  gemm(gemm_problem(Types::f16, "nn", 0, 5, 7), nullptr, nullptr, nullptr);
  gemm(gemm_problem(Types::bf16, "tt", 5, 0, 7), nullptr, nullptr, nullptr);
  gemv(gemv_problem(Types::f32, 't', 0, 0), nullptr, nullptr, nullptr);
  conv2d({.n = 0, .h = 5, .w = 5, .r = 3, .s = 3}, nullptr, nullptr, nullptr);
  conv2d({.h = 0, .w = 5, .r = 3, .s = 3}, nullptr, nullptr, nullptr);
  EXPECT_EQ(workspace_bytes(gemm_problem(Types::f32, "nn", 0, 8, 16384)), 0);
  EXPECT_EQ(workspace_bytes(Conv{.k = 0}), 0);
  const Matmul negative = gemm_problem(Types::f16, "nn", 0, -1, 7);
  EXPECT_CONTAINS(input_error([&] { gemm(negative, nullptr, nullptr, nullptr); }), "n is '-1'");
}

TEST(Library, ItsQuickCheckPassesOnlyWhatTheParserReadsBack) {
  const Matmul good = matmul("gemm/e4m3_bf16/tn/5x6x7/lda:9/beta:2/offset:255");
  EXPECT_TRUE(is_well_formed(good));
  EXPECT_TRUE(is_well_formed(matmul("gemv/f32/n/5x7")));
  for (void (*spoil)(Matmul&) : std::initializer_list<void (*)(Matmul&)>{
           [](Matmul& p) { p.m = -1; }, [](Matmul& p) { p.ldb = 6; },
           [](Matmul& p) { p.ldc = kMostElements; }, [](Matmul& p) { p.alpha = NAN; },
           [](Matmul& p) { p.offset = 256; }, [](Matmul& p) { p.trans_a = false; },
           [](Matmul& p) { p.types = Types::f32_as_f16; }}) {
    Matmul bad = good;
    spoil(bad);
    EXPECT_FALSE(is_well_formed(bad)) << shape_text(bad);
    EXPECT_THROW(parse_shape(shape_text(bad)), InputError) << shape_text(bad);
  }
  EXPECT_CONTAINS(input_error([&] { most_workspace_bytes(good, 7); }), "least_n");
}

class LibraryOnGpu : public GpuTest {
 protected:
  void expect_valid(const Problem& problem, const Plan& plan) const {
    Testbed testbed(gpu(), problem, {.validate_only = true});
    const auto failure = failure_of(gpu(), [&] { validate(testbed, plan); });
    EXPECT_FALSE(failure) << shape_text(problem) << ": " << failure.value_or("");
  }
};

TEST_F(LibraryOnGpu, NamesABadProblemOrWorkspace) {
  const Buffer memory = gpu().allocate(1 << 20);
  const Operands at{memory.get(), memory.get(), memory.get()};
  Matmul short_columns = matmul("gemm/f16/nn/64x64x64");
  short_columns.lda = 63;
  EXPECT_CONTAINS(input_error([&] { call(short_columns, at, nullptr); }), "lda");
  EXPECT_CONTAINS(input_error([&] { call(Conv{.stride_h = 0}, at, nullptr); }), "stride");
  const Matmul split = matmul("gemm/f32/nn/8x8x1000000");
  ASSERT_GT(workspace_bytes(split), 1);
  EXPECT_CONTAINS(input_error([&] { call(split, at, nullptr, {memory.get(), 1}); }), "needs");
}

TEST_F(LibraryOnGpu, WithNoProductsItScalesTheOutputAndReadsNoInput) {
  const Buffer nans = gpu().allocate(1 << 10), out = gpu().allocate(1 << 10);
  gpu().set_bytes(nans.get(), kPoisonByte, 1 << 10);
  using Values = std::array<float, 6>;
  const auto result = [&](const Problem& problem, const void* inputs) {
    Values values{1, 2, 3, 4, 5, 6};
    gpu().copy(out.get(), values.data(), sizeof(values));
    call(problem, {inputs, inputs, out.get()}, gpu().stream());
    gpu().copy(values.data(), out.get(), sizeof(values));
    return values;
  };
  const Matmul no_alpha = matmul("gemm/f32/nn/2x2x9/ldc:3/alpha:0/beta:2");
  EXPECT_EQ(result(no_alpha, nans.get()), (Values{2, 4, 3, 8, 10, 6}));
  EXPECT_EQ(result(matmul("gemv/f32/t/4x9/alpha:0"), nullptr), (Values{0, 0, 0, 0, 5, 6}));
  Matmul no_depth = gemm_problem(Types::f32, "tn", 2, 2, 0);
  no_depth.beta = -1;
  EXPECT_EQ(result(no_depth, nullptr), (Values{-1, -2, -3, -4, 5, 6}));
  EXPECT_EQ(result(Conv{.c = 0, .h = 2, .w = 2}, nullptr), (Values{0, 0, 0, 0, 5, 6}));
}

TEST_F(LibraryOnGpu, OneWorkspaceServesARangeOfNLongerThanItsCache) {
  for (const char* layout : {"tn", "nt"}) {
    constexpr int64_t kMostTokens = 5000;
    const auto layer = [&](int64_t tokens) {
      return gemm_problem(Types::bf16, layout, 512, tokens, 32768);
    };
    int64_t most = 0;
    for (int64_t tokens = 0; tokens <= kMostTokens; ++tokens)
      most = std::max(most, workspace_bytes(layer(tokens)));
    EXPECT_GT(most, 0);
    EXPECT_EQ(most_workspace_bytes(layer(kMostTokens)), most) << layout;
  }
}

/// The two problems run one kernel with different amounts of shared memory.
TEST_F(LibraryOnGpu, ThreadsDoNotSpoilEachOthersLaunches) {
  std::atomic<int> failures = 0;
  const auto multiply = [&](const char* shape) {
    const Buffer inputs = gpu().allocate(1 << 20), out = gpu().allocate(1 << 20);
    const Problem problem = parse_shape(shape);
    for (int i = 0; i < 3000; ++i) {
      try {
        call(problem, {inputs.get(), inputs.get(), out.get()}, cudaStreamPerThread);
      } catch (const CudaError&) {
        ++failures;
      }
    }
    gpu().synchronize();
  };
  std::thread other(multiply, "gemm/bf16/tn/512x512x512");
  multiply("gemm/bf16/tn/512x512x128");
  other.join();
  EXPECT_EQ(failures, 0);
}

TEST_F(LibraryOnGpu, WorksInAGraphWithThePoolsWorkspaceOrItsOwn) {
  for (const char* shape :
       {"gemv/bf16/n/64x100000", "gemm/e4m3_bf16/tn/300x200x500",
        "gemm/f16/nn/1001x1003x1005/offset:1", "conv/f16/nchw/4x64x20x20x64x3x3"}) {
    const Problem problem = parse_shape(shape);
    expect_valid(problem,
                 {[=](const Operands& at, cudaStream_t stream) { call(problem, at, stream); }});
  }
  const Matmul product = matmul("gemm/f16/nn/1001x1003x1005");
  const int64_t bytes = workspace_bytes(product);
  expect_valid(product, {[=](const Operands& at, cudaStream_t stream) {
                           call(product, at, stream, {at.workspace, bytes});
                         },
                         bytes});
}

/// The harness shifts all operands alike, but a caller may shift any one.
TEST_F(LibraryOnGpu, TakesOneShiftedOperand) {
  for (const char* shape :
       {"gemv/f16/n/512x1024", "gemv/f32/t/512x1024", "gemm/bf16/tn/2048x8x1024",
        "gemm/f16/nt/1024x1024x512", "gemm/f16_f32/nn/2048x2048x64", "gemm/f32/nn/1024x512x512",
        "conv/f32/nchw/32x4x40x40x16x7x7", "conv/f32/nchw/32x64x28x28x64x3x3/pad:1",
        "conv/f16/nhwc/8x64x28x28x64x3x3/pad:1", "conv/bf16/nhwc/8x256x14x14x256x3x3/pad:1"}) {
    const Problem problem = parse_shape(shape);
    const Workload workload = describe(problem);
    for (int which = 0; which < 3; ++which) {
      const MatrixShape operand = std::array{workload.a, workload.b, workload.out}[which];
      const auto bytes = static_cast<int64_t>(operand.bytes());
      const int shift = workload.op == Op::conv ? 16 : size_of(operand.element);
      const auto run = [=](Operands at, cudaStream_t stream) {
        void* const shifted = static_cast<char*>(at.workspace) + shift;
        void* const out = at.out;
        if (which == 2) {
          at.out = shifted;
        } else {
          cudaMemcpyAsync(shifted, std::exchange(which == 0 ? at.a : at.b, shifted), bytes,
                          cudaMemcpyDefault, stream);
        }
        call(problem, at, stream);
        if (which == 2) cudaMemcpyAsync(out, shifted, bytes, cudaMemcpyDefault, stream);
      };
      expect_valid(problem, {run, bytes + shift, workload.op == Op::conv});
    }
  }
}

}  // namespace
}  // namespace tcbench
