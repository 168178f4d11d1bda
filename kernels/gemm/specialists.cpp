// Rung 7: the pipeline, reshaped for problems that its 256 x 128 tile suits badly. Each specialist
// is one idea; the cost model settles the rest.

#include "kernels/gemm/rungs.h"
#include "kernels/registry.h"
#include "utils/text.h"

namespace tcbench::gemm_kernels {
namespace {

template <bool (*Allowed)(const Tiling&)>
MatmulKernel reshaped(const char* name, const char* niche, bool (*in_niche)(const Matmul&),
                      Refusal (*tiles_refusal)(const Matmul&) = nullptr) {
  const auto supports = [=](const Matmul& problem, const DeviceInfo& device) -> Refusal {
    if (Refusal refusal = needs_hopper(problem, device)) return refusal;
    if (!in_niche(problem)) return concat("takes ", niche, " only");
    return tiles_refusal != nullptr ? tiles_refusal(problem) : std::nullopt;
  };
  return specialist(name, niche, supports, [](const Choice& choice) {
    return choice.path == Path::wgmma && Allowed(choice.tiling);
  });
}

bool has_few_outputs(const Matmul& problem) {
  return problem.k >= 1024 && problem.m * problem.n <= 1 << 20;
}
constexpr const char* kFewOutputs = "K of 1024 or more, with at most 2^20 outputs,";

// Reading A is all the work. Narrow tiles put every SM on it, and since B takes little room, the
// ring is up to 16 stages deep.
bool is_narrow(const Tiling& tiling) { return tiling.cols == 64 && !tiling.transposed; }
const Registration kSkinny(reshaped<is_narrow>("wgmma_skinny", "N from 2 to 64",
                                               [](const Matmul& problem) {
                                                 return problem.n >= 2 && problem.n <= 64;
                                               }));

// Writing C is all the work. Shared memory goes to store buffers instead of stages, a queue hands
// out tiles in C's order, and the stores leave L2 first so that the inputs stay.
bool is_whole(const Tiling& tiling) { return tiling.splits == 1 && !tiling.transposed; }
const Registration kSmallK(reshaped<is_whole>("wgmma_small_k", "K up to 256",
                                              [](const Matmul& problem) {
                                                return problem.k <= kSmallDepth;
                                              }));

// Columns come in blocks of 64, so 300 tokens pay for 384. Transposed, the tokens take wgmma's
// other side, where two tiles of 152 cover them.
bool is_transposed(const Tiling& tiling) { return tiling.transposed; }
const YieldingRegistration kFitted(reshaped<is_transposed>(
    "wgmma_fitted", "N above 64 that is no multiple of 128",
    [](const Matmul& problem) { return problem.n > 64 && problem.n % 128 != 0; },
    transposing_refusal));

// Too few tiles to fill the card: blocks share a tile's K, and a second kernel adds their sums.
bool has_second_kernel(const Tiling& tiling) {
  return tiling.splits > 1 && tiling.summing == Summing::second_kernel;
}
const Registration kSplitK(reshaped<has_second_kernel>("wgmma_split_k", kFewOutputs,
                                                       has_few_outputs));

// The same with no second kernel: those blocks are one cluster. See cluster_sum.cuh.
bool sums_in_cluster(const Tiling& tiling) { return tiling.summing == Summing::in_cluster; }
const YieldingRegistration kClusterK(reshaped<sums_in_cluster>("wgmma_cluster_k", kFewOutputs,
                                                               has_few_outputs));

// The last wave's tiles leave SMs idle, so all share its steps. See pipeline/stream_k.h.
bool streams_k(const Tiling& tiling) { return tiling.summing == Summing::stream_k; }
const YieldingRegistration kStreamK(
    reshaped<streams_k>("wgmma_stream_k", "K of 512 or more, with large tiles in 1/4 to 32 waves,",
                        [](const Matmul& problem) { return problem.k >= 512; }));

// Many short tiles, whose stores hide behind each other's products. See pipeline/ping_pong.cuh.
bool takes_turns(const Tiling& tiling) { return tiling.ping_pong; }
const YieldingRegistration kPingPong([] {
  MatmulKernel kernel = reshaped<takes_turns>(
      "wgmma_ping_pong", "K up to 2048, with M above 64 and several waves of tiles,",
      [](const Matmul& problem) { return problem.k <= 2048; }, ping_pong_refusal);
  kernel.features.epilogue = true;
  return kernel;
}());

// A batch is one grid over the tiles of all items, which are the third axis of TMA's maps.
const YieldingRegistration kBatched(
    specialist("wgmma_batched", "a batch",
               [](const Matmul& problem, const DeviceInfo& device) -> Refusal {
                 if (problem.batch == 1 || problem.batch > kMostItems)
                   return "takes a batch of up to 2^24 only";
                 return persistent_refusal(problem, device);
               },
               is_on<Path::wgmma>, {.batch = true, .epilogue = true}));

// The epilogue is applied to the sums in their registers. See tile_fusion.cuh and
// pipeline/packet_store.cuh.
const YieldingRegistration kFused(specialist(
    "wgmma_fused", "an epilogue",
    [](const Matmul& problem, const DeviceInfo& device) -> Refusal {
      if (problem.epilogue == Fusion::none) return "takes an epilogue only";
      return persistent_refusal(problem, device);
    },
    [](const Choice& choice) { return choice.path == Path::wgmma && choice.tiling.splits == 1; },
    {.epilogue = true}));

}  // namespace
}  // namespace tcbench::gemm_kernels
