// What a GEMM call costs the host, beside cuBLAS's, in a server whose N changes with every call.
// The GPU is idle at the start of each call, and its own work is not timed.

#include <benchmark/benchmark.h>
#include <cublas_v2.h>
#include <tcbench/tcbench.h>

#include <iostream>

#include "benchmarks/report/version.h"
#include "init/device.h"
#include "utils/stopwatch.h"

namespace tcbench {
namespace {

constexpr int kSide = 4096, kCalls = 2000;

class Server {
 public:
  Server() {
    if (cublasCreate(&handle_) != CUBLAS_STATUS_SUCCESS) throw CudaError("cublasCreate failed");
    cublasSetStream(handle_, device_.stream());
    device_.set_bytes(inputs_.get(), 0, kMatrixBytes);
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { cublasDestroy(handle_); }

  const Device& device() const { return device_; }

  void call_ours(const Matmul& problem, bool gives_workspace) const {
    gemm(problem, inputs_.get(), inputs_.get(), output_.get(), device_.stream(),
         gives_workspace ? Workspace{workspace_.get(), kWorkspaceBytes} : Workspace{});
  }

  void call_cublas(const Matmul& problem) const {
    const float one = 1, zero = 0;
    const auto m = static_cast<int>(problem.m), n = static_cast<int>(problem.n),
               k = static_cast<int>(problem.k);
    if (cublasGemmEx(handle_, CUBLAS_OP_T, CUBLAS_OP_N, m, n, k, &one, inputs_.get(), CUDA_R_16BF,
                     k, inputs_.get(), CUDA_R_16BF, k, &zero, output_.get(), CUDA_R_16BF, m,
                     CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT) != CUBLAS_STATUS_SUCCESS)
      throw CudaError("cublasGemmEx failed");
  }

 private:
  static constexpr int64_t kMatrixBytes = int64_t{2} * kSide * kSide, kWorkspaceBytes = 128 << 20;

  Device device_ = Device::gpu(0);
  Buffer inputs_ = device_.allocate(kMatrixBytes), output_ = device_.allocate(kMatrixBytes),
         workspace_ = device_.allocate(kWorkspaceBytes);
  cublasHandle_t handle_ = nullptr;
};

using Call = std::function<void(const Matmul&)>;

/// `problem_of(i)` is call number i's. Negative numbers warm up: they load the kernels.
void add(const std::string& name, const Device& device,
         const std::function<Matmul(int)>& problem_of, const Call& call) {
  const auto run = [=, &device](benchmark::State& state) {
    for (int i = -kCalls; i < 0; ++i) call(problem_of(i));
    int i = 0;
    while (state.KeepRunning()) {
      const Matmul problem = problem_of(i++);
      device.synchronize();
      const Stopwatch stopwatch;
      call(problem);
      state.SetIterationTime(stopwatch.seconds());
    }
    device.synchronize();
  };
  benchmark::RegisterBenchmark(name.c_str(), run)
      ->UseManualTime()
      ->Iterations(kCalls)
      ->Unit(benchmark::kMicrosecond);
}

void run_all() {
  const Server server;
  const Device& device = server.device();
  const Call ours = [&](const Matmul& problem) { server.call_ours(problem, true); };
  const Call cublas = [&](const Matmul& problem) { server.call_cublas(problem); };
  const auto unseen = [](int i) {
    return gemm_problem(Types::bf16, "tn", kSide, 2 + std::abs(i), i < 0 ? kSide - 64 : kSide);
  };
  const auto seen = [](int /*i*/) { return gemm_problem(Types::bf16, "tn", kSide, 300, kSide); };
  // Its columns are not aligned, so it is repacked into the workspace.
  const auto ragged = [](int /*i*/) { return gemm_problem(Types::bf16, "tn", 2048, 2048, 2047); };
  add("new_shape/tcbench", device, unseen, ours);
  add("new_shape/cublas", device, unseen, cublas);
  add("same_shape/tcbench", device, seen, ours);
  add("same_shape/cublas", device, seen, cublas);
  add("workspace/given", device, ragged, ours);
  add("workspace/pooled", device, ragged,
      [&](const Matmul& problem) { server.call_ours(problem, false); });
  benchmark::AddCustomContext("device_name", device.info().name);
  benchmark::AddCustomContext("git_commit", git_commit());
  benchmark::RunSpecifiedBenchmarks();
}

}  // namespace
}  // namespace tcbench

int main(int argc, char** argv) {
  using tcbench::ExitStatus;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv))
    return static_cast<int>(ExitStatus::bad_input);
  try {
    tcbench::run_all();
  } catch (const std::exception& error) {
    std::cerr << "host_cost: " << error.what() << "\n";
    return static_cast<int>(ExitStatus::no_gpu);
  }
}
