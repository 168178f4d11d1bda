#include <tcbench/tcbench.h>

#include <atomic>
#include <thread>

#include "benchmarks/suites/suites.h"
#include "benchmarks/timing/burst.h"
#include "library/plans.h"
#include "tests/gpu_support.h"
#include "utils/problem/element.h"
#include "utils/problem/well_formed.h"

namespace tcbench {
namespace {

void call(const Problem& problem, const Operands& at, cudaStream_t stream,
          Workspace workspace = {}) {
  if (const auto* conv = std::get_if<Conv>(&problem))
    return conv2d(*conv, at.a, at.b, at.out, stream, workspace);
  Matmul matmul = std::get<Matmul>(problem);
  matmul.offset = 0;  // The library must see that from the pointers.
  const bool is_gemv = matmul.op == Op::gemv;
  if (matmul.experts > 0)
    return grouped_gemm(matmul, at.a, at.b, at.expert_ends, at.out, stream, workspace, at.scales);
  if (matmul.epilogue != Fusion::none) {
    return (is_gemv ? fused_gemv : fused_gemm)(matmul, at.a, at.b, at.bias, at.out, stream,
                                               workspace, at.scales);
  }
  if (matmul.batch != 1)
    return (is_gemv ? batched_gemv : batched_gemm)(matmul, at.a, at.b, at.out, stream, workspace);
  (is_gemv ? gemv : gemm)(matmul, at.a, at.b, at.out, stream, workspace, at.scales);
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

TEST(Library, RefusesWhatTheParserWould) {
  const Matmul good = matmul("gemm/e4m3_bf16/tn/5x6x7/lda:9/beta:2/offset:255");
  for (void (*spoil)(Matmul&) : std::initializer_list<void (*)(Matmul&)>{
           [](Matmul& p) { p.m = -1; }, [](Matmul& p) { p.ldb = 6; },
           [](Matmul& p) { p.ldc = kMostElements; }, [](Matmul& p) { p.alpha = NAN; },
           [](Matmul& p) { p.batch = 2; }, [](Matmul& p) { p.trans_a = false; },
           [](Matmul& p) { p.epilogue = Fusion::swiglu; },
           [](Matmul& p) { p.types = Types::f32_as_f16; }}) {
    Matmul bad = good;
    spoil(bad);
    EXPECT_THROW(require_well_formed(bad), InputError) << shape_text(bad);
    EXPECT_THROW(parse_shape(shape_text(bad)), InputError) << shape_text(bad);
  }
  EXPECT_CONTAINS(input_error([&] { most_workspace_bytes(good, 7); }), "least_n");
}

TEST(Library, NeverDropsABiasOrTheExpertsEnds) {
  alignas(16) std::array<char, 32> memory{};
  char* const p = memory.data();
  const Matmul plain = matmul("gemm/f16/tn/2x2x2"),
               biased = with_epilogue(plain, Fusion::bias_gelu);
  const Matmul grouped = matmul("gemm/f16/tn/2x2x2/experts:2");
  const Matmul biased_gemv = matmul("gemv/f16/t/2x2/epilogue:bias");
  const std::array<int32_t, 2> ends{};
  EXPECT_CONTAINS(input_error([&] { gemm(biased, p, p, p); }), "call fused_gemm");
  EXPECT_CONTAINS(input_error([&] { gemv(biased_gemv, p, p, p); }), "call fused_gemv");
  EXPECT_CONTAINS(input_error([&] { gemm(grouped, p, p, p); }), "call grouped_gemm");
  EXPECT_CONTAINS(input_error([&] { fused_gemm(grouped, p, p, nullptr, p); }), "call grouped_gemm");
  EXPECT_CONTAINS(input_error([&] { fused_gemm(biased, p, p, nullptr, p); }), "bias is null");
  EXPECT_CONTAINS(input_error([&] { fused_gemm(biased, p, p, p + 1, p); }), "bias must be aligned");
  EXPECT_CONTAINS(input_error([&] { fused_gemm(plain, p, p, p, p); }), "epilogue has none");
  EXPECT_CONTAINS(input_error([&] { grouped_gemm(grouped, p, p, nullptr, p); }), "ends is null");
  EXPECT_CONTAINS(input_error([&] { grouped_gemm(plain, p, p, ends.data(), p); }), "experts is 0");
  const Matmul both = with_epilogue(grouped, Fusion::bias);
  EXPECT_CONTAINS(input_error([&] { grouped_gemm(both, p, p, ends.data(), p); }), "not supported");
}

TEST(Library, NamesAnOddSwigluAndOutputsThatOverlap) {
  Matmul product = gemm_problem(Types::bf16, "tn", 6, 4, 8);
  EXPECT_EQ(with_epilogue(product, Fusion::swiglu).ldc, 3);
  product.ldc = 7;
  EXPECT_EQ(with_epilogue(product, Fusion::swiglu).ldc, 7);
  product.batch = 2;
  product.stride_c = 6;
  EXPECT_CONTAINS(input_error([&] { new_plan(product); }), "overlap");
  const Matmul odd = with_epilogue(gemm_problem(Types::bf16, "tn", 5, 4, 8), Fusion::swiglu);
  EXPECT_CONTAINS(input_error([&] { new_plan(odd); }), "odd");
}

TEST(Library, AnEmptyBatchOrRoutingNeedsNoPointers) {
  Matmul batch = matmul("gemm/f16/nn/4x4x4");
  batch.batch = 0;
  batched_gemm(batch, nullptr, nullptr, nullptr);
  EXPECT_EQ(most_workspace_bytes(batch), 0);
  Matmul no_rows = with_epilogue(gemm_problem(Types::f16, "nn", 0, 4, 4), Fusion::swiglu);
  no_rows.batch = 3;
  no_rows.stride_c = 0;
  fused_gemm(no_rows, nullptr, nullptr, nullptr, nullptr);
  Matmul no_tokens = gemm_problem(Types::bf16, "tn", 8, 0, 8);
  no_tokens.experts = 4;
  grouped_gemm(no_tokens, nullptr, nullptr, nullptr, nullptr);
  batch.batch = -1;
  EXPECT_CONTAINS(input_error([&] { new_plan(batch); }), "batch is '-1'");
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
  const Values biases{3, 1};
  const Buffer bias = gpu().allocate(sizeof(biases));
  gpu().copy(bias.get(), biases.data(), sizeof(biases));
  const auto result = [&](const Problem& problem, const void* inputs) {
    Values values{1, 2, 3, 4, 5, 6};
    gpu().copy(out.get(), values.data(), sizeof(values));
    Operands at{inputs, inputs, out.get()};
    if (const auto* product = std::get_if<Matmul>(&problem); product && has_bias(product->epilogue))
      at.bias = bias.get();
    call(problem, at, gpu().stream());
    gpu().copy(values.data(), out.get(), sizeof(values));
    return values;
  };
  const Matmul no_alpha = matmul("gemm/f32/nn/2x2x9/ldc:3/alpha:0/beta:2");
  EXPECT_EQ(result(no_alpha, nans.get()), (Values{2, 4, 3, 8, 10, 6}));
  EXPECT_EQ(result(matmul("gemv/f32/t/4x9/alpha:0"), nullptr), (Values{0, 0, 0, 0, 5, 6}));
  Matmul no_depth = gemm_problem(Types::f32, "tn", 2, 2, 0);
  no_depth.beta = -1;
  EXPECT_EQ(result(no_depth, nullptr), (Values{-1, -2, -3, -4, 5, 6}));
  Matmul two_items = no_depth;
  two_items.n = 1, two_items.batch = 2, two_items.stride_c = 3;
  EXPECT_EQ(result(two_items, nullptr), (Values{-1, -2, 3, -4, -5, 6}));
  EXPECT_EQ(result(with_epilogue(no_depth, Fusion::bias_relu), nullptr),
            (Values{2, 0, 0, 0, 5, 6}));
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
        "gemm/f16/nn/1001x1003x1005/offset:1", "conv/f16/nchw/4x64x20x20x64x3x3",
        "gemm/bf16/tn/197x197x64/batch:5", "gemv/f16/t/96x200/batch:7/epilogue:bias_relu",
        "gemm/f16/tn/256x100x136/epilogue:bias_gelu/offset:1",
        "gemm/bf16/nn/400x72x128/epilogue:swiglu",
        "gemm/bf16/tn/256x300x128/experts:7/routing:skewed"}) {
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
        "gemm/f16/nt/1024x1024x512", "gemm/bf16/tn/5120x7000x896/epilogue:bias_gelu",
        "gemm/f16_f32/nn/2048x2048x64", "gemm/f32/nn/1024x512x512",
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

/// Every weight of expert g is g + 1, and B is all ones, so that an output names its expert.
class GroupedLibraryOnGpu : public GpuTest {
 protected:
  static constexpr int kM = 128, kN = 200, kK = 64, kExperts = 4;
  static constexpr int kGuard = 300;  ///< Columns on either side of B, which are NaN, and of C.
  static constexpr float kUnwritten = -1;
  using Ends = std::array<int32_t, kExperts>;

  Buffer on_device(const std::vector<half>& values) const {
    const auto bytes = static_cast<int64_t>(values.size() * sizeof(half));
    Buffer buffer = gpu().allocate(bytes);
    gpu().copy(buffer.get(), values.data(), bytes);
    return buffer;
  }

  /// Replays one graph with each of `routings`, and returns each time's C with its guards.
  std::vector<std::vector<half>> outputs_with(const char* layout,
                                              const std::vector<Ends>& routings) const {
    Matmul problem = gemm_problem(Types::f16, layout, kM, kN, kK);
    problem.experts = kExperts;
    std::vector<half> weights;
    for (int expert = 0; expert < kExperts; ++expert)
      weights.insert(weights.end(), std::size_t{kM} * kK, half(expert + 1));
    std::vector<half> tokens(std::size_t{kN + 2 * kGuard} * kK, half(NAN));
    std::fill_n(&tokens[std::size_t{kGuard} * kK], kN * kK, half(1.0F));
    const std::vector<half> blank(std::size_t{kN + 2 * kGuard} * kM, half(kUnwritten));
    const auto c_bytes = static_cast<int64_t>(blank.size() * sizeof(half));
    const Buffer a = on_device(weights), b = on_device(tokens), c = on_device(blank);
    const Buffer ends = gpu().allocate(sizeof(Ends));
    gpu().copy(ends.get(), routings[0].data(), sizeof(Ends));

    const auto multiply = [&](int) {
      grouped_gemm(problem, a.get(), reinterpret_cast<const half*>(b.get()) + int64_t{kGuard} * kK,
                   reinterpret_cast<const int32_t*>(ends.get()),
                   reinterpret_cast<half*>(c.get()) + int64_t{kGuard} * kM, gpu().stream());
    };
    multiply(0);
    const Burst graph(gpu(), 1, multiply, true);
    EXPECT_FALSE(graph.is_uncaptured());
    std::vector<std::vector<half>> outputs;
    for (const Ends& routing : routings) {
      gpu().copy(c.get(), blank.data(), c_bytes);
      gpu().copy(ends.get(), routing.data(), sizeof(Ends));
      graph.launch();
      gpu().copy(outputs.emplace_back(blank).data(), c.get(), c_bytes);
    }
    return outputs;
  }

  /// How many outputs, guards included, fail `is_right(column, value)`.
  template <class IsRight>
  static int wrong_in(const std::vector<half>& output, const IsRight& is_right) {
    int wrong = 0;
    for (int i = 0; i < std::ssize(output); ++i) {
      const int col = i / kM - kGuard;
      const auto value = static_cast<float>(output[i]);
      wrong += (col < 0 || col >= kN ? value == kUnwritten : is_right(col, value)) ? 0 : 1;
    }
    return wrong;
  }
};

TEST_F(GroupedLibraryOnGpu, OneGraphServesAnyRouting) {
  const std::vector<Ends> routings{{50, 100, 150, 200}, {0, 199, 199, 200}, {200, 200, 200, 200}};
  for (const char* layout : {"tn", "nn"}) {
    const auto outputs = outputs_with(layout, routings);
    for (std::size_t i = 0; i < routings.size(); ++i) {
      const auto is_right = [&](int col, float value) {
        const auto expert = std::ranges::upper_bound(routings[i], col) - routings[i].begin();
        return value == static_cast<float>((expert + 1) * kK);
      };
      EXPECT_EQ(wrong_in(outputs[i], is_right), 0) << layout << ", routing " << i;
    }
  }
}

TEST_F(GroupedLibraryOnGpu, EndsThatDecreaseOrPassNStayInBounds) {
  const std::vector<Ends> routings{{150, 20, 180, 200},
                                   {10, 450, 300, 500},
                                   {-250, -1, 7, 3},
                                   {INT32_MAX, INT32_MIN, INT32_MAX, 0}};
  for (const char* layout : {"tn", "nn"}) {
    for (const std::vector<half>& output : outputs_with(layout, routings))
      EXPECT_EQ(wrong_in(output, [](int, float value) { return !std::isnan(value); }), 0) << layout;
  }
}

}  // namespace
}  // namespace tcbench
