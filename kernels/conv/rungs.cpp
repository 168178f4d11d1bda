// The paths that have a choice of form or tile, under their own names. Each takes the first of its
// ways in the cost model's order, and starts its calls in order.

#include "kernels/conv/cost_model.h"
#include "kernels/conv/paths.h"
#include "kernels/registry.h"

namespace tcbench::conv_kernels {
namespace {

ConvKernel rung(std::string_view name, decltype(ConvKernel::supports) refusal,
                const std::function<bool(const Way&)>& allows) {
  return {.op = Op::conv,
          .name = std::string(name),
          .supports = std::move(refusal),
          .plan = [=](const Conv& problem, const DeviceInfo& device) {
            const Way way = ranked_ways(problem, device, {allows}).at(0).way;
            Plan plan = plan_way(problem, device, way, Start::in_order);
            plan.algorithm = name_of(way);
            return plan;
          }};
}

ConvKernel rung(Path path, decltype(ConvKernel::supports) refusal) {
  return rung(name_of(path), std::move(refusal),
              [=](const Way& way) { return way.path == path && !way.merging; });
}

const Registration kImplicitMma(rung(Path::implicit_mma, implicit_mma_refusal));
const Registration kImplicitWgmma(rung(Path::implicit_wgmma, implicit_wgmma_refusal));
const Registration kHaloWgmma(rung(Path::halo_wgmma, halo_wgmma_refusal));
const YieldingRegistration kMergedPixels(rung("merged_pixels", merged_pixels_refusal,
                                              [](const Way& way) {
                                                return way.merging.has_value();
                                              }));
const YieldingRegistration kHaloMma(rung(Path::halo_mma, halo_mma_refusal));
const YieldingRegistration kMmaPointwise(rung(Path::mma_pointwise, mma_pointwise_refusal));
const YieldingRegistration kHaloStreamed(rung(Path::halo_streamed, halo_streamed_refusal));

}  // namespace
}  // namespace tcbench::conv_kernels
