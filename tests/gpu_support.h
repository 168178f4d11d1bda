#pragma once

#include "benchmarks/tuning.h"
#include "benchmarks/validation/independence.h"
#include "benchmarks/validation/validator.h"
#include "tests/support.h"

namespace tcbench {

class GpuTest : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_GPU();
    device_.emplace(Device::gpu(0));
  }

  const Device& gpu() const { return *device_; }

  /// Validates those of `kernels` that take the problem; at least one must.
  void expect_right(const Problem& problem, const std::vector<std::string>& kernels) const {
    int taken = 0;
    std::optional<Testbed> testbed;
    try {
      testbed.emplace(gpu(), problem, Settings{.validate_only = true});
    } catch (const TooLarge& error) {
      GTEST_SKIP() << describe(problem).name() << " is " << error.what();
    }
    for (const std::string& name : kernels) {
      if (name.find("wgmma") != std::string::npos && !gpu().info().is_hopper()) continue;
      const Kernel& kernel = find_kernel(describe(problem).op, name, Processor::gpu);
      if (refusal(kernel, problem, gpu().info())) continue;
      ++taken;
      const auto failure = failure_of(
          gpu(), [&] { validate(*testbed, tune(*testbed, kernel).value().plan, kernel.role); });
      EXPECT_FALSE(failure) << name << " on " << describe(problem).name() << ": "
                            << failure.value_or("");
    }
    EXPECT_GT(taken, 0);
  }

  /// A short check, for the many ways of one kernel: an exact probe, a random one, and repeated
  /// calls.
  std::optional<std::string> failure_of_way(Testbed& testbed, const Plan& plan) const {
    testbed.reserve_workspace(plan);
    return failure_of(gpu(), [&] {
      Trial trial(testbed, plan);
      trial.begin(exact_probes(testbed.workload(), 1, plan.transforms)[1]);
      begin_random_probe(trial);
      if (!check_repeated_calls(trial, burst_of(testbed, plan, 1)))
        throw WrongKernel("not deterministic");
    });
  }

  /// The kernel's fp32 outputs on Gaussian data.
  std::vector<float> outputs_of(const std::string& kernel, Testbed& testbed) const {
    const Plan plan =
        tune(testbed, find_kernel(testbed.workload().op, kernel, Processor::gpu))->plan;
    testbed.reserve_workspace(plan);
    testbed.prepare(plan, testbed.buffers(plan));
    plan.run(testbed.operands(0, plan), gpu().stream());
    std::vector<float> outputs(testbed.workload().out.span());
    gpu().copy(outputs.data(), testbed.operands(0).out, testbed.workload().out.span() * 4);
    return outputs;
  }

  void expect_deterministic(const std::string& shape, const std::string& kernel = "best") const {
    Testbed testbed(gpu(), parse_shape(shape), {.validate_only = true});
    fill_for_timing(testbed);
    const std::vector<float> first = outputs_of(kernel, testbed);
    for (int run = 0; run < 10; ++run) EXPECT_TRUE(outputs_of(kernel, testbed) == first) << shape;
  }

 private:
  std::optional<Device> device_;
};

}  // namespace tcbench
