#include "tcbench/tcbench.h"

#include <algorithm>
#include <list>

#include "init/device.h"
#include "kernels/best.h"
#include "utils/problem_parser.h"
#include "utils/text.h"

namespace tcbench {
namespace {

int64_t address(const void* pointer) { return reinterpret_cast<intptr_t>(pointer); }

void require_aligned(const char* name, const void* pointer, int bytes) {
  if (pointer == nullptr) throw InputError(concat(name, " is null"));
  if (address(pointer) % bytes != 0)
    throw InputError(concat(name, " must be aligned to ", bytes, " bytes"));
}

/// The problem, with the offset that tells the kernels of the worse aligned input.
Matmul aligned_as(Matmul problem, const void* a, const void* b) {
  const int64_t alignment = std::gcd<int64_t>(256, address(a) | address(b));
  problem.offset = alignment % 256 / size_of(problem.input());
  if (problem.op == Op::gemv) {
    if (problem.n != 1) throw InputError(concat("n is ", problem.n, ", but must be 1 for gemv"));
    problem.ldb = problem.k;
    problem.ldc = problem.m;
  }
  return problem;
}

/// The parser checks every field.
Problem checked(const Problem& problem) { return parse_shape(shape_text(problem)); }

/// The problem with 1 for each size of 0. An empty sum becomes one that alpha = 0 drops.
Matmul without_zeros(Matmul problem) {
  if (problem.k == 0) problem.alpha = 0;
  if (problem.m != 0 && problem.n != 0 && problem.k != 0) return problem;
  for (int64_t* size :
       {&problem.m, &problem.n, &problem.k, &problem.lda, &problem.ldb, &problem.ldc})
    *size = *size == 0 ? 1 : *size;
  return problem;
}

/// The number of outputs of a convolution with a size of 0; nothing for any other.
std::optional<int64_t> outputs_if_empty(const Conv& problem) {
  Conv whole = problem;
  for (int64_t* size : {&whole.n, &whole.c, &whole.k, &whole.r, &whole.s})
    *size = *size == 0 ? 1 : *size;
  if (whole.h == 0) whole.h = whole.r;
  if (whole.w == 0) whole.w = whole.s;
  if (whole == problem) return std::nullopt;
  checked(whole);
  const bool has_windows =
      problem.h + 2 * problem.pad_h >= problem.r && problem.w + 2 * problem.pad_w >= problem.s;
  return has_windows ? problem.outputs().count() : 0;
}

Plan make_plan(const Problem& unchecked, const DeviceInfo& device) {
  const Problem problem = checked(unchecked);
  if (const auto* conv = std::get_if<Conv>(&problem)) return plan_best_conv(*conv, device);
  const auto& matmul = std::get<Matmul>(problem);
  return matmul.op == Op::gemv ? plan_best_gemv(matmul, device) : plan_best_gemm(matmul, device);
}

/// Choosing a tiling takes longer than a launch, so each thread keeps its latest plans.
const Plan& cached_plan(const Problem& problem) {
  constexpr std::size_t kMostPlans = 256;
  struct Entry {
    int gpu;
    Problem problem;
    Plan plan;
  };
  thread_local std::list<Entry> latest_first;
  thread_local std::map<int, DeviceInfo> gpus;

  int gpu = 0;
  check(cudaGetDevice(&gpu), "finding the current GPU");
  const auto found = std::find_if(
      latest_first.begin(), latest_first.end(),
      [&](const Entry& entry) { return entry.gpu == gpu && entry.problem == problem; });
  if (found != latest_first.end()) {
    latest_first.splice(latest_first.begin(), latest_first, found);
  } else {
    if (!gpus.contains(gpu)) gpus.emplace(gpu, describe_gpu(gpu));
    latest_first.push_front({gpu, problem, make_plan(problem, gpus.at(gpu))});
    if (latest_first.size() > kMostPlans) latest_first.pop_back();
  }
  return latest_first.front().plan;
}

void run(const Problem& problem, Operands operands, cudaStream_t stream, Workspace workspace) {
  const Plan& plan = cached_plan(problem);
  const auto release = [stream](void* memory) { cudaFreeAsync(memory, stream); };
  std::unique_ptr<void, decltype(release)> pooled(nullptr, release);
  if (workspace.data != nullptr) {
    require_aligned("the workspace", workspace.data, 256);
    if (workspace.bytes < plan.workspace_bytes) {
      throw InputError(concat("the workspace has ", workspace.bytes, " bytes, but needs ",
                              plan.workspace_bytes));
    }
  } else if (plan.workspace_bytes > 0) {
    check(cudaMallocAsync(&workspace.data, plan.workspace_bytes, stream), "allocating a workspace");
    pooled.reset(workspace.data);
  }
  operands.workspace = workspace.data;
  plan.run(operands, stream);
}

void multiply(Op op, const Matmul& problem, const Operands& operands, cudaStream_t stream,
              Workspace workspace) {
  if (problem.op != op) {
    throw InputError(op == Op::gemv ? "gemv takes a problem from gemv_problem"
                                    : "gemm takes a problem from gemm_problem");
  }
  if (problem.input() != Element::e4m3 &&
      (operands.scales.a != nullptr || operands.scales.b != nullptr))
    throw InputError("only e4m3_bf16 has scales");
  const Matmul whole = aligned_as(without_zeros(problem), operands.a, operands.b);
  if (problem.m == 0 || problem.n == 0) {
    checked(whole);
    return;
  }
  if (whole.alpha != 0) {
    require_aligned("A", operands.a, size_of(problem.input()));
    require_aligned(op == Op::gemv ? "x" : "B", operands.b, size_of(problem.input()));
  }
  require_aligned("the output", operands.out, size_of(problem.output()));
  run(whole, operands, stream, workspace);
}

}  // namespace

void gemv(const Matmul& problem, const void* a, const void* x, void* y, cudaStream_t stream,
          Workspace workspace, Scales scales) {
  multiply(Op::gemv, problem, {a, x, y, nullptr, scales}, stream, workspace);
}

void gemm(const Matmul& problem, const void* a, const void* b, void* c, cudaStream_t stream,
          Workspace workspace, Scales scales) {
  multiply(Op::gemm, problem, {a, b, c, nullptr, scales}, stream, workspace);
}

void conv2d(const Conv& problem, const void* images, const void* filters, void* outputs,
            cudaStream_t stream, Workspace workspace) {
  if (const std::optional<int64_t> count = outputs_if_empty(problem)) {
    if (*count == 0) return;
    require_aligned("the outputs' pointer", outputs, 16);
    check(cudaMemsetAsync(outputs, 0, problem.outputs().bytes(), stream), "zeroing the outputs");
    return;
  }
  require_aligned("the images' pointer", images, 16);
  require_aligned("the filters' pointer", filters, 16);
  require_aligned("the outputs' pointer", outputs, 16);
  run(problem, {images, filters, outputs}, stream, workspace);
}

int64_t workspace_bytes(const Matmul& problem, const void* a, const void* b) {
  if (problem.m == 0 || problem.n == 0) return 0;
  return cached_plan(aligned_as(without_zeros(problem), a, b)).workspace_bytes;
}

int64_t workspace_bytes(const Conv& problem) {
  return outputs_if_empty(problem) ? 0 : cached_plan(problem).workspace_bytes;
}

}  // namespace tcbench
