#include <map>
#include <set>

#include "benchmarks/suites/generators.h"
#include "kernels/gemm/cost_model.h"
#include "kernels/gemm/experts.h"
#include "kernels/gemm/rungs.h"
#include "kernels/gemm/shifted_tiles.h"
#include "kernels/gemm/store_way.h"
#include "kernels/pipeline/stream_k.h"
#include "tests/support.h"
#include "utils/text.h"

namespace tcbench::gemm_kernels {
namespace {

const DeviceInfo kAmpere{.compute_capability = 80, .arch = 80, .sm_count = 108};
const DeviceInfo kTuring{.compute_capability = 75, .arch = 75, .sm_count = 40};

Choice choice_for(const std::string& shape, const DeviceInfo& device = {}) {
  return choose(matmul("gemm/" + shape), device);
}

std::vector<Tiling> candidate_tilings(const Matmul& problem, const DeviceInfo& device) {
  std::vector<Tiling> tilings;
  const Search all{9999, 9999, [](const Choice& choice) { return choice.path == Path::wgmma; }};
  for (const Ranked& entry : ranked_choices(problem, device, all))
    tilings.push_back(entry.choice.tiling);
  return tilings;
}

TEST(Divisor, DividesExactlyUpTo2To31) {
  for (const int divisor : {1, 2, 3, 7, 64, 132, 65537, 1'000'000'007, INT32_MAX}) {
    const int last_multiple = INT32_MAX / divisor * divisor;
    for (const int value :
         {0, 1, divisor - 1, divisor, last_multiple - 1, last_multiple, INT32_MAX}) {
      EXPECT_EQ(Divisor(divisor).divide(value), value / divisor) << value << " / " << divisor;
    }
  }
}

TEST(Schedule, CoversEveryStepOfEveryTileOnce) {
  for (const Schedule& schedule : {Schedule(1, 1, 8, 1), Schedule(19, 7, 8, 10, 4),
                                   Schedule(5, 3, INT32_MAX, 9, 8), Schedule(16, 4, 8, 3, 100)}) {
    std::set<std::tuple<int, int, int>> seen;
    for (int index = 0; index < schedule.count(); ++index) {
      const Work work = schedule[index];
      EXPECT_GT(work.steps, 0);
      EXPECT_TRUE(work.tile_m < schedule.tiles_m && work.tile_n >= 0 &&
                  work.tile_n < schedule.tiles_n);
      EXPECT_LE(work.first_step + work.steps, schedule.steps);
      for (int step = 0; step < work.steps; ++step) {
        EXPECT_TRUE(seen.insert({work.tile_m, work.tile_n, work.first_step + step}).second);
      }
    }
    EXPECT_EQ(seen.size(), schedule.tiles_m * schedule.tiles_n * schedule.steps);
  }
}

TEST(Schedule, AWaveSharesFewInputs) {
  const Schedule schedule = tile_schedule(matmul("gemm/f16/nn/16384x16384x4096"), {256, 128, 64});
  std::set<int> rows, cols;
  for (int index = 0; index < 132; ++index) {
    rows.insert(schedule[index].tile_m);
    cols.insert(schedule[index].tile_n);
  }
  EXPECT_LE(rows.size() * 256 + cols.size() * 128, 4400);
}

TEST(StreamK, CoversEveryStepOnceAndOwnersFindTheirHelpers) {
  for (const auto [tiles, steps, clusters, group] : {std::array{116, 64, 132, 1},
                                                     {133, 9, 132, 1},
                                                     {40, 30, 66, 3},
                                                     {331, 7, 30, 1},
                                                     {2, 8, 132, 1}}) {
    const StreamK stream(Schedule(tiles, 1, 8, steps), clusters, group);
    std::map<int, int> reached, first_share;
    for (int share = 0; share < clusters; ++share) {
      for (const int turn : {1, 0}) {
        const StreamK::Part part = stream.part(share, turn);
        if (part.steps <= 0) continue;
        EXPECT_EQ(part.first_step, reached[part.tile]);
        EXPECT_EQ(part.steps % group, 0);
        first_share.emplace(part.tile, share);
        reached[part.tile] += part.steps;
        if (reached[part.tile] < steps) {
          EXPECT_EQ(turn, 0) << "it hands over before it waits";
        } else {
          EXPECT_EQ(stream.first_helper(share, part.first_step), first_share[part.tile]);
        }
      }
    }
    EXPECT_EQ(stream.first_tile + std::ssize(reached), tiles);
    for (const auto& [tile, end] : reached) EXPECT_EQ(end, steps) << tile;
  }
}

TEST(Tiling, EveryCandidateFitsTheCard) {
  const DeviceInfo device;
  Problems problems = random_gemms(60, 3);
  add_gemm_edge(problems);
  add_fused_edge(problems);
  for (const Problem& any : problems) {
    const auto& problem = std::get<Matmul>(any);
    if (problem.experts > 0 || problem.op != Op::gemm) continue;
    for (const Tiling& tiling : candidate_tilings(problem, device)) {
      const SharedLayout layout = shared_layout(problem, device, tiling);
      const Schedule schedule = cluster_schedule(problem, tiling);
      ASSERT_LE(layout.bytes, device.shared_bytes_per_block);
      ASSERT_TRUE(has_tile(problem, tiling));
      ASSERT_EQ(schedule.splits, tiling.splits);
      const int cluster =
          tiling.cluster() * (tiling.summing == Summing::in_cluster ? tiling.splits : 1);
      ASSERT_LE(cluster, 8);
      ASSERT_LE(launched_clusters(schedule.count(), device, tiling) * tiling.cluster(),
                cluster > 2 ? 120 : device.sm_count);
      // A consumer frees a stage only once it has the next.
      ASSERT_GE(layout.stages, std::min(schedule.steps_per_split, 2));
      ASSERT_LE(layout.stages, (SharedLayout::kMailSlots - 4) * schedule.steps_per_split);
      // wgmma reads whole tiles, however thin the inputs are.
      const int last_stage = (layout.stages - 1) * layout.stage_bytes();
      ASSERT_LE(last_stage + std::max(layout.b_lines +
                                          static_cast<int>(round_up(
                                              tiling.rows,
                                              tiled_inputs(problem, tiling)[0].along_k ? 8 : 64)),
                                      tiling.cols) *
                                 kLineBytes,
                layout.bytes);
      ASSERT_EQ(parse_choice(name_of({Path::wgmma, tiling})), (Choice{Path::wgmma, tiling}));
    }
  }
}

TEST(Tiling, FollowsTheCardsLimitsAndNotTheBuilds) {
  const DeviceInfo hopper_ptx_on_sm120{.compute_capability = 120,
                                       .shared_bytes_per_block = 99 << 10};
  EXPECT_LE(pipelined_tile(hopper_ptx_on_sm120).shared_bytes(), 99 << 10);
  EXPECT_EQ(pipelined_tile({}).rows, 256);

  const Matmul problem = matmul("gemm/f16/nn/16384x15872x64");
  const Tiling quads{.cluster_m = 2, .cluster_n = 2};
  EXPECT_EQ(
      launched_clusters(cluster_schedule(problem, quads).count(), {.resident_quads = 31}, quads),
      31);
}

TEST(Tiling, AsksForNoMoreClustersThanTheDriverSaysFit) {
  const Matmul problem = matmul("gemm/bf16/tn/320x256x8192");
  for (const int sixes : {17, 20}) {
    int most = 0;
    for (const Tiling& tiling : candidate_tilings(problem, {.resident_sixes = sixes})) {
      if (tiling.summing == Summing::in_cluster && tiling.cluster() * tiling.splits == 6)
        most = std::max(most, cluster_schedule(problem, tiling).count() / tiling.splits);
    }
    EXPECT_LE(most, sixes);
    EXPECT_GT(most, sixes - 3);
  }
}

TEST(Tiling, ASecondProducerTakesSmallStepsAndThoseOfManyBoxes) {
  const auto warps = [](const std::string& shape, const Tiling& tiling) {
    const Matmul problem = matmul("gemm/" + shape);
    return producer_warps(problem, tiling, shared_layout(problem, {}, tiling));
  };
  EXPECT_EQ(warps("bf16/tn/1280x1280x3008", {.rows = 128}), 1);
  EXPECT_EQ(warps("bf16/nt/1280x1280x3008", {.rows = 128}), 2);
  EXPECT_EQ(warps("bf16/tn/1280x1280x3008", {.rows = 64}), 2);
  EXPECT_EQ(warps("bf16/tn/128x128x64", {.rows = 64}), 1);  // One step in all.
}

TEST(Tiling, NoSplitPartsAGroupOfPieces) {
  const Matmul problem = matmul("gemm/f32/nn/100x100x1000");
  EXPECT_EQ(steps_of(problem), 3 * 16);
  for (const Tiling& tiling : candidate_tilings(problem, {}))
    EXPECT_EQ(cluster_schedule(problem, tiling).steps_per_split % 3, 0);
}

TEST(CostModel, TakesLargeTilesForLargeProblemsAndSmallOnesToFillTheCard) {
  const Tiling large = choice_for("bf16/tn/6000x6000x6000").tiling;
  EXPECT_GE(large.rows * large.cols, 192 * 128);
  EXPECT_EQ(large.splits, 1);
  const Tiling small = choice_for("bf16/tn/768x768x768").tiling;
  EXPECT_LE(small.rows * small.cols, 128 * 64);
}

TEST(CostModel, PadsNoTokenCountByMuch) {
  for (int tokens = 130; tokens < 3000; tokens += 71) {
    const Tiling tiling = choice_for(concat("bf16/tn/24576x", tokens, "x5120")).tiling;
    EXPECT_LE(round_up(tokens, tiling.transposed ? tiling.rows : tiling.cols), 1.15 * tokens + 32)
        << tokens;
  }
}

TEST(AsRead, CopiesASmallInputWhoseLinesAlongKStraddleSectors) {
  const auto copied = [](const std::string& shape, Reader reader = Reader::tma) {
    const Matmul problem = matmul("gemm/" + shape);
    const auto [a, b] = inputs_of(problem);
    return std::pair(as_read(problem, a, reader).padded, as_read(problem, b, reader).padded);
  };
  EXPECT_EQ(copied("f16/tn/200x6000x3000"), std::pair(true, false));
  EXPECT_EQ(copied("f16/nn/6000x200x3000"), std::pair(false, true));
  for (const char* shape :
       {"f16/tn/200x6000x3008", "f16/nt/200x6000x3000", "f16/tn/3000x3000x3000"})
    EXPECT_EQ(copied(shape), std::pair(false, false)) << shape;
  EXPECT_EQ(copied("f16/tn/200x6000x3000", Reader::threads), std::pair(false, false));
}

TEST(CostModel, QueuesTheTilesOfALargeOutputWithASmallK) {
  const auto queues = [](const std::string& shape) {
    return queues_tiles(matmul("gemm/" + shape), {}, choice_for(shape).tiling);
  };
  EXPECT_TRUE(queues("f16_f32/nn/9000x12000x96"));
  EXPECT_FALSE(queues("f16_f32/nn/1000x1000x96"));
  EXPECT_FALSE(queues("f16_f32/nn/9000x12000x4096"));
}

TEST(CostModel, HidesTheActivationOfShortTilesByPingPong) {
  EXPECT_TRUE(choice_for("bf16/tn/5120x7000x896/epilogue:bias_gelu").tiling.ping_pong);
  EXPECT_FALSE(choice_for("bf16/tn/1024x500x896/epilogue:bias_gelu").tiling.ping_pong);
}

TEST(Tiling, PingPongIsOfferedOnlyWithAStoreThatItsKernelHas) {
  int offered = 0;
  for (const char* types : {"f16", "bf16_f32", "tf32", "f16_acc16"}) {
    for (const char* sizes : {"tn/3072x3000x512", "tn/3070x3000x512", "nn/3072x3000x512",
                              "tn/3072x3000x512/ldc:3075", "tn/3072x3000x512/offset:1"}) {
      for (const Fusion epilogue : kFusions) {
        Matmul problem = matmul(concat("gemm/", types, "/", sizes));
        problem.epilogue = epilogue;
        for (const Tiling& tiling : candidate_tilings(problem, {})) {
          if (!tiling.ping_pong) continue;
          ++offered;
          ASSERT_FALSE(defers_epilogue(problem, {Path::wgmma, tiling}) || has_relu(epilogue));
          ASSERT_TRUE(
              is_among(store_way(output_of(problem), tiling, cluster_schedule(problem, tiling),
                                 shared_layout(problem, {}, tiling)),
                       StoreWay::lean))
              << shape_text(problem);
        }
      }
    }
  }
  EXPECT_GT(offered, 0);
}

TEST(CostModel, SplitsALongKOnlyWhereTilesAreFew) {
  EXPECT_GE(choice_for("f16/nn/128x128x65536").tiling.splits, 16);
  EXPECT_EQ(choice_for("f16/nn/5120x5120x65536").tiling.splits, 1);
}

TEST(CostModel, RepacksUnalignedInputsUnlessThatCostsAsMuchAsTheProduct) {
  EXPECT_EQ(choice_for("f16/nn/3001x3003x3005").path, Path::wgmma);
  EXPECT_EQ(choice_for("f16/nn/15001x24x9001").path, Path::mma_shifted);
}

TEST(CostModel, OffersShiftedTilesOnlyWhereTheirIndicesAndStagesFit) {
  const auto offered = [](const char* shape, const DeviceInfo& card) {
    return ranked_choices(matmul(concat("gemm/", shape)), card,
                          {.choices = 999, .allows = is_on<Path::mma_shifted>});
  };
  EXPECT_TRUE(offered("f16/tn/24x24x4200001", {}).empty());
  EXPECT_TRUE(offered("f16/nn/4200001x24x24", {}).empty());
  DeviceInfo small;
  small.shared_bytes_per_block = 99 << 10;
  const std::vector<Ranked> ranked = offered("f16/tn/9001x90x2001", small);
  EXPECT_FALSE(ranked.empty());
  for (const Ranked& entry : ranked) {
    EXPECT_LE(shifted_tile(entry.choice.tiling)->shared_bytes(true, true),
              small.shared_bytes_per_block);
  }
}

TEST(CostModel, StoresALargeFp32OutputByTmaOnEveryCard) {
  for (const char* card : {"NVIDIA H100 80GB HBM3", "NVIDIA H200"}) {
    for (const char* shape : {"f16_f32/nn/10000x10000x100", "bf16_f32/tn/8000x6001x36"})
      EXPECT_FALSE(choose(matmul(concat("gemm/", shape)), {.name = card}).tiling.transposed);
  }
}

TEST(Specialists, NameWhatKeepsThemFromAProblem) {
  const auto cause = [](const char* kernel, const char* shape) {
    return refusal(find_kernel(Op::gemm, kernel, Processor::gpu), matmul(concat("gemm/", shape)),
                   {})
        .value_or("none");
  };
  EXPECT_CONTAINS(cause("wgmma_fitted", "f16_f32/nn/10000x10000x100"), "a large fp32 C");
  EXPECT_EQ(cause("wgmma_fitted", "f16_f32/nn/100000x1000x100"), "none");
  for (const auto& [shape, word] : {std::pair{"f16_f32/nn/10000x10000x100", "K above 256"},
                                    {"f16_acc16/nn/8192x8192x512", "fp32 sums"},
                                    {"bf16/tn/8192x8192x512/beta:1", "beta = 0"},
                                    {"bf16/tn/8192x8192x512/epilogue:relu", "relu"},
                                    {"bf16/nn/8192x8192x512/epilogue:swiglu", "A transposed"},
                                    {"bf16/tn/8191x8192x512", "aligned"},
                                    {"bf16/tn/64x80000x512", "M above 64"},
                                    {"bf16/tn/8192x8192x512", "none"}})
    EXPECT_CONTAINS(cause("wgmma_ping_pong", shape), word);
}

TEST(CostModel, CountsABatchsItemsAsTiles) {
  EXPECT_GT(choice_for("f16/nn/256x256x16384").tiling.splits, 1);
  EXPECT_EQ(choice_for("f16/nn/256x256x16384/batch:264").tiling.splits, 1);
  EXPECT_EQ(choice_for("bf16/nt/24x24x24/batch:30000").path, Path::mma_small);
  for (const char* shape : {"f16/nn/64x181x181/batch:900", "bf16/tt/41x47x35/batch:9000"})
    EXPECT_NE(choice_for(shape).path, Path::mma_small) << shape;
}

TEST(CostModel, KeepsSwigluInTheKernelWhereASecondPassWouldCost) {
  const std::string shape = "bf16/tn/11008x3000x2560/epilogue:swiglu";
  EXPECT_FALSE(defers_epilogue(matmul("gemm/" + shape), choice_for(shape)));
}

TEST(ExpertTiling, FollowsTheTokensThatAnExpertCanExpect) {
  const auto tiling = [](const std::string& shape) {
    return expert_tiling(matmul("gemm/bf16/tn/" + shape), {});
  };
  EXPECT_EQ(tiling("2048x256x2048/experts:64"), (Tiling{.rows = 64, .transposed = true}));
  EXPECT_EQ(tiling("2048x32768x2048/experts:64"), (Tiling{.cluster_n = 2, .transposed = true}));
  EXPECT_EQ(tiling("2048x2x2048/experts:64").cols, 64);  // Two experts must fill the card.
}

TEST(Choice, HasAPathForEveryTypeAndCard) {
  EXPECT_EQ(choice_for("f32/tt/500x500x500").path, Path::wgmma);
  EXPECT_EQ(choice_for("f32/tt/500x500x500", kAmpere).path, Path::simt);
  EXPECT_EQ(choice_for("f32/nn/9000x4x9000").path, Path::simt_thin);
  EXPECT_EQ(choice_for("f32/tn/4000x4x4000").path, Path::simt_dots);
  EXPECT_EQ(choice_for("f32/nn/3x500000x3").path, Path::simt_direct);
  EXPECT_EQ(choice_for("f32/nn/1x9000x9000").path, Path::gemv);
  EXPECT_NE(choice_for("f32/nn/1x9000x9000/ldc:2").path, Path::gemv);
  EXPECT_TRUE(choice_for("tf32/nt/2000x2000x2000").tiling.transposed);  // A needs no copy then.
  EXPECT_EQ(choice_for("tf32/tt/2000x2000x2000").path, Path::wgmma);
  EXPECT_NE(choice_for("e4m3_bf16/tn/8192x1x8192").path, Path::gemv);
  EXPECT_EQ(choice_for("e4m3_bf16/tn/2000x2000x2000", kAmpere).path, Path::simt);
  EXPECT_EQ(choice_for("f16_acc16/nn/2048x2048x2048", kAmpere).path, Path::mma_pipelined);
  EXPECT_EQ(choice_for("f16/nn/500x1x500").path, Path::gemv);
  EXPECT_NE(choice_for("f16/nt/500x1x500/ldb:8").path, Path::gemv);  // x is not contiguous.
  EXPECT_EQ(choice_for("bf16/tn/8192x4x8192").path, Path::mma_skinny);
  EXPECT_EQ(choice_for("bf16/nn/2048x2048x2048", kAmpere).path, Path::mma_pipelined);
  EXPECT_EQ(choice_for("f16/nn/2048x2048x2048", kTuring).path, Path::mma_unaligned);
  EXPECT_EQ(choice_for("bf16/nn/2048x2048x2048", kTuring).path, Path::simt);
  EXPECT_EQ(choice_for("f16/nn/3000000000x2x2").path, Path::mma_unaligned);  // Past TMA's reach.
}

TEST(Suites, EdgeReachesEveryKernelAndEveryWayToShareK) {
  Problems problems;
  add_gemm_edge(problems);
  add_fused_edge(problems);
  add_quantised_edge(problems);
  std::string algorithms;
  for (const Kernel& kernel : registered_kernels()) {
    const bool is_rung = kernel.name.starts_with("simt_") || kernel.name.starts_with("wgmma_");
    if (kernel.op != Op::gemm || !is_rung) continue;
    int taken = 0;
    for (const Problem& problem : problems) {
      if (refusal(kernel, problem, {})) continue;
      ++taken;
      algorithms += kernel.plan(problem, {}).front().algorithm + "\n";
    }
    EXPECT_GT(taken, 0) << kernel.name;
  }
  for (const char* word :
       {"transposed", "cluster:", "splits:", "in_cluster:", "stream_k", "ping_pong"})
    EXPECT_CONTAINS(algorithms, word);
}

TEST(Suites, EdgeReachesEveryWayToStore) {
  Problems problems;
  add_gemm_edge(problems);
  add_fused_edge(problems);
  std::set<StoreWay> ways;
  for (const Kernel& kernel : registered_kernels()) {
    if (kernel.op != Op::gemm || !kernel.name.starts_with("wgmma_")) continue;
    for (const Problem& any : problems) {
      if (refusal(kernel, any, {})) continue;
      const auto& problem = std::get<Matmul>(any);
      const auto choice = parse_choice(kernel.plan(any, {}).front().algorithm);
      if (!choice || problem.experts > 0) continue;
      const Schedule schedule = cluster_schedule(problem, choice->tiling);
      const bool has_partials =
          workspace_splits(choice->tiling, schedule) > 1 || defers_epilogue(problem, *choice);
      ways.insert(store_way(has_partials ? partials_of(problem) : output_of(problem),
                            choice->tiling, schedule, shared_layout(problem, {}, choice->tiling)));
    }
  }
  for (int way = 1; way < static_cast<int>(StoreWay::fuse_first); way *= 2)
    EXPECT_TRUE(ways.contains(static_cast<StoreWay>(way))) << way;
}

TEST(Suites, TheRandomProblemsAreAsDocumented) {
  Problems problems;
  add_gemm_random(problems);
  std::set<std::string> families;
  int aligned = 0;
  for (const Problem& any : problems) {
    const auto& problem = std::get<Matmul>(any);
    families.insert(describe(problem).family);
    aligned += static_cast<int>((problem.m | problem.n | problem.k) % 8 == 0);
    EXPECT_GE(std::min({problem.m, problem.n, problem.k}), 16);
    EXPECT_LE(std::max({problem.m, problem.n, problem.k}), 16384);
  }
  EXPECT_EQ(problems.size(), 200);
  EXPECT_EQ(families.size(), 8);
  EXPECT_NEAR(aligned, 100, 2);
}

}  // namespace
}  // namespace tcbench::gemm_kernels
