#include "kernels/gemm/estimate.h"

#include <bit>

#include "kernels/gemm/shifted_tiles.h"

namespace tcbench::gemm_kernels {
namespace {

constexpr float kCycle = 1 / 1980.F;
constexpr float kPerDramByte = 1 / 2.82e6F;
constexpr float kPerL2Line = kLineBytes / 1.05e7F;

template <class Number>
float real(Number value) {
  return static_cast<float>(value);
}

/// ceil(value / divisor).
Floats whole(Floats value, Floats divisor) {
  return rounded_down((value + divisor - 0.5F) / divisor);
}
Floats whole(int64_t value, Floats divisor) { return whole(in_all_lanes(real(value)), divisor); }

/// The longest of times that overlap, and somewhat more where they are close.
template <class... Times>
Floats overlapped(Times... times) {
  return square_root(square_root((... + (times * times * times * times))));
}

Side side_of(const Input& input, int element_bytes) {
  const int64_t pitch = input.ld * element_bytes;
  const bool lines = pitch % kLineBytes != 0, sectors = pitch % 32 != 0;
  return {input, sectors ? 2 : lines ? 1.6F : 1};
}

/// A kernel other than the pipeline.
struct Engine {
  int blocks_per_sm;
  float products_per_cycle;  ///< In an SM.
  float step_latency;
  float storing_per_sum = 6e-5F;
};

/// The lines of A that one load of a `simt_direct` warp touches, if A does not lie along its lanes.
float scattered_lines(const Matmul& problem) {
  if (!problem.trans_a) return 0;
  const float rows = real(problem.n == 1 ? 32 : std::min<int64_t>(problem.m, 32));
  return rows * std::min(real(problem.lda * size_of(problem.input())) / kLineBytes, 1.F);
}

Engine engine_of(const Matmul& problem, const Choice& choice) {
  switch (choice.path) {
    case Path::simt_direct:
      return {8, 10 / (1 + scattered_lines(problem) / 5), 0.4F};
    case Path::simt_thin:
      return {4, 75, 0.3F};
    case Path::simt_dots:
      return {3, 55, 0.7F};
    case Path::mma_unaligned:
      return choice.tiling.rows > kUnalignedTile.rows ? Engine{1, 900, 1.1F}
                                                      : Engine{kUnalignedBlocksPerSm, 620, 1.1F};
    case Path::mma_shifted: {
      const ShiftedTile& tile = *shifted_tile(choice.tiling);
      return {
          tile.blocks_per_sm(),
          12.5F * real(tile.warp_wide * tile.warp_narrow) / real(tile.warp_wide + tile.warp_narrow),
          0.6F, 1.5e-4F};
    }
    case Path::mma_skinny:
      return {4, 400, 0.7F};
    case Path::mma_small:
      return {16, 400, 0.8F};
    case Path::mma_pipelined:
      return {1, 2200, 0.3F};
    default:
      return {2, 75, 0.8F};
  }
}

/// The first choices that can share the lanes: all are on the pipeline, or none is.
std::span<const Choice> leading_group(std::span<const Choice> choices) {
  const bool on_pipeline = choices.front().path == Path::wgmma;
  std::size_t count = 1;
  while (count < std::min<std::size_t>(choices.size(), kLanes) &&
         (choices[count].path == Path::wgmma) == on_pipeline)
    ++count;
  return choices.first(count);
}

/// Choices that are estimated together, one in each lane. A lone one would spend its time waiting
/// for divisions and square roots.
class Group {
 public:
  /// The last choice fills the spare lanes.
  Group(const Estimator& estimator, std::span<const Choice> choices);

  bool on_pipeline() const { return choices_[0]->path == Path::wgmma; }

  // Stages, each of which builds on the last. The pipeline has three where the others have one.
  void count_waves();
  void time_step(float sharing);
  void time_waves();
  void time_other();
  const Terms<Floats>& add_up();

 private:
  template <class Fact>
  auto each(Fact fact) const {
    return in_lanes([&](int lane) { return fact(*choices_[lane]); });
  }
  template <class Value>
  auto each(Value Tiling::* member) const {
    return in_lanes([&](int lane) { return choices_[lane]->tiling.*member; });
  }
  Ints sums_by(Summing summing) const { return summing_ == real(summing); }

  const Estimator& estimator_;
  const Matmul& problem_;
  std::array<const Choice*, kLanes> choices_;
  std::array<const Side*, kLanes> sides_;
  Floats rows_, cols_, cluster_m_, cluster_n_, splits_, summing_;
  Ints has_partials_;
  Floats count_;       ///< Pieces of work, each for one cluster.
  Floats wave_share_;  ///< The waves, of which stream-K shortens the last.
  Terms<Floats> terms_;
};

Group::Group(const Estimator& estimator, std::span<const Choice> choices)
    : estimator_(estimator), problem_(estimator.problem) {
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    choices_[lane] = &choices[std::min(lane, choices.size() - 1)];
    sides_[lane] = estimator.sides(*choices_[lane]).data();
  }
  rows_ = each(&Tiling::rows), cols_ = each(&Tiling::cols), splits_ = each(&Tiling::splits);
  cluster_m_ = each(&Tiling::cluster_m), cluster_n_ = each(&Tiling::cluster_n);
  summing_ = each([](const Choice& choice) { return static_cast<int>(choice.tiling.summing); });
  has_partials_ = each([&](const Choice& choice) { return has_partials(problem_, choice); });
  const auto extent = [&](int side) {
    return in_lanes([&](int lane) { return real(sides_[lane][side].input.extent); });
  };
  terms_.tiles_m = whole(extent(0), rows_ * cluster_m_);
  terms_.tiles_n = whole(extent(1), cols_ * cluster_n_);
  count_ = terms_.tiles_m * terms_.tiles_n * (splits_ * real(problem_.batch));
}

void Group::count_waves() {
  const Ints in_cluster = sums_by(Summing::in_cluster), stream_k = sums_by(Summing::stream_k);
  const Floats cluster = cluster_m_ * cluster_n_, sums = rows_ * cols_;
  const Floats stacked = in_cluster ? splits_ : 1, joined = stacked * cluster;
  const Floats resident =
      stacked * in_lanes([&](int lane) {
        return estimator_.device.resident_clusters(static_cast<int>(joined[lane]));
      });
  terms_.waves = whole(count_, resident);
  terms_.steps = whole(estimator_.steps, splits_);
  terms_.blocks = (stream_k ? resident : count_ / terms_.waves) * cluster;
  const Floats last_wave = larger(count_ / resident - (terms_.waves - 1), in_all_lanes(0.25F));
  wave_share_ = terms_.waves + (stream_k ? last_wave - 1 : 0);
  terms_.adding = in_cluster ? 1.66F + 1.60e-4F * sums + 0.0451F * joined
                  : stream_k ? 2.01F + sums * (6.37e-5F + 8.82e-5F / last_wave)
                             : 0;
}

void Group::time_step(float sharing) {
  const Floats a_lines = in_lanes([&](int lane) {
    const Tiling& tiling = choices_[lane]->tiling;
    return lines_in_stage(sides_[lane][0].input, tiling.rows, tiling.cluster_n);
  });
  const Floats b_lines = in_lanes([&](int lane) {
    const Tiling& tiling = choices_[lane]->tiling;
    return lines_in_stage(sides_[lane][1].input, tiling.cols, tiling.cluster_m);
  });
  terms_.lines = a_lines + b_lines;
  // A step waits for the tensor cores, for shared memory, or for its own chain of instructions.
  // That of fp8 includes its additions.
  Floats products = cols_ / real(kConsumerCols);
  if (problem_.types == Types::f32) products *= 0.852F * real(kPieceProducts) / kPieces;
  Floats cycles =
      larger(2.73F * products * rows_, 0.457F * products * (rows_ + 64) + 0.625F * terms_.lines);
  cycles = larger(cycles, in_all_lanes(184));
  if (problem_.types == Types::e4m3_bf16)
    cycles = larger(1.1F * cycles, rows_ <= 128 ? 2.38F * rows_ + 131 : 3.8F * rows_ + 128);
  terms_.multiplying = cycles * kCycle;
  terms_.receiving = 2 * terms_.lines * kCycle;
  const auto requests = [&](int side) {
    return in_lanes([&](int lane) { return sides_[lane][side].requests; });
  };
  terms_.serving = sharing * terms_.blocks * kPerL2Line *
                   (a_lines * requests(0) / cluster_n_ + b_lines * requests(1) / cluster_m_);
  terms_.step = overlapped(terms_.multiplying, terms_.receiving, terms_.serving);
}

void Group::time_waves() {
  const Ints transposed = each(&Tiling::transposed), ping_pong = each(&Tiling::ping_pong);
  const Floats sums = rows_ * cols_;
  const Floats size = has_partials_ ? 4.F : real(size_of(problem_.output()));
  const Ints by_tma = (has_partials_ | int{estimator_.tma_can_store}) && !(transposed && size == 4);
  Floats per_sum = by_tma ? 2.01e-5F * size : 8.78e-5F;
  if (has_bias(problem_.epilogue)) per_sum += has_partials_ || transposed ? 0.F : 6e-6F;
  if (has_gelu(problem_.epilogue))
    per_sum += has_partials_ ? 0.F : transposed ? 2.16e-5F : 4.46e-5F;
  // Blocks that take their tiles from a queue do not all store at once.
  const Ints queued = in_lanes([&](int lane) {
    return queues_tiles(estimator_.steps, static_cast<int64_t>(count_[lane]), estimator_.device,
                        choices_[lane]->tiling);
  });
  terms_.storing =
      sums_by(Summing::in_cluster) && splits_ > 1 ? 0 : (queued ? 0.1F : 0.67F) + per_sum * sums;
  // See held_rows.cuh.
  const Ints holds_rows = by_tma && size == 2 && cols_ < real(kWideTileCols) &&
                          terms_.steps >= real(kLeastStepsToPause);
  const float exposed_if_held = size_of(problem_.input()) == 2 ? 1 : 1.24F;
  const Floats together =
      wave_share_ * terms_.steps * terms_.step +
      (holds_rows ? exposed_if_held : 1.24F) * (terms_.waves - 1) * terms_.storing;
  // In ping-pong one consumer stores all of a tile, which shows only if it outlasts the other's
  // steps.
  terms_.storing += ping_pong ? 0.863F * per_sum * sums : 0;
  const Floats turn = terms_.steps * terms_.step;
  terms_.busy = ping_pong ? turn + (terms_.waves - 1) * overlapped(turn, terms_.storing) : together;
  terms_.ends = 1.56e-3F * terms_.lines + 0.0383F * (cluster_m_ * cluster_n_) + terms_.storing;
  // A queue's last tiles end unevenly.
  terms_.ends += queued ? 0.5F * estimator_.memory / terms_.waves : 0;
  terms_.copying = transposed ? estimator_.copying(true) : estimator_.copying(false);
}

void Group::time_other() {
  std::array<Engine, kLanes> engines{};
  for (int lane = 0; lane < kLanes; ++lane) engines[lane] = engine_of(problem_, *choices_[lane]);
  const auto engine = [&](auto member) {
    return in_lanes([&](int lane) { return engines[lane].*member; });
  };
  const Floats sums = rows_ * cols_;
  const Floats depth = each([&](const Choice& choice) { return step_depth(problem_, choice); });
  const Ints is_direct =
      each([](const Choice& choice) { return choice.path == Path::simt_direct; });
  const Floats count = is_direct ? whole(outputs_of(problem_), sums) : count_;
  const Floats per_sm = whole(count, in_all_lanes(real(estimator_.device.sm_count)));
  terms_.waves = whole(per_sm, engine(&Engine::blocks_per_sm));
  terms_.blocks = count / terms_.waves;
  terms_.steps = whole(problem_.k, depth * splits_);
  terms_.lines =
      depth * real(size_of(problem_.input())) / real(kLineBytes) * (is_direct ? 16 : rows_ + cols_);
  // A step's latency is paid once a wave, its instructions once a block.
  const Floats together = per_sm / terms_.waves;
  terms_.multiplying = together * sums * depth / engine(&Engine::products_per_cycle) * kCycle;
  terms_.receiving = engine(&Engine::step_latency);
  terms_.serving = together * terms_.lines * 1.5F * kCycle;
  terms_.step = overlapped(terms_.multiplying, terms_.receiving, terms_.serving);
  terms_.storing = 0.5F + together * sums * engine(&Engine::storing_per_sum);
  terms_.busy = terms_.waves * (terms_.steps * terms_.step + terms_.storing);
  terms_.ends = terms_.copying = terms_.adding = in_all_lanes(0);
}

const Terms<Floats>& Group::add_up() {
  const Floats layers = sums_by(Summing::second_kernel) ? splits_ : 1;
  terms_.adding += has_partials_ ? 1.47F + 1.36e-6F * layers * real(outputs_of(problem_)) : 0;
  terms_.total = 1.5F + terms_.copying + overlapped(terms_.busy, estimator_.memory) + terms_.ends +
                 terms_.adding;
  return terms_;
}

}  // namespace

Estimator::Estimator(const Matmul& product, const DeviceInfo& card)
    : problem(product),
      device(card),
      steps(steps_of(problem)),
      memory(real(problem.a().bytes() + problem.b().bytes() + problem.c().bytes()) * kPerDramByte),
      tma_can_store(has_aligned_output(problem) && problem.beta == 0) {
  const int size = size_of(problem.input()), read_size = size_of(element_as_read(problem.types));
  for (int form = 0; form < 2; ++form) {
    const std::array<Input, 2> inputs = tiled_inputs(problem, {.transposed = form == 1});
    float copied = 0;
    for (int i = 0; i < 2; ++i) {
      sides_[form][i] = side_of(inputs[i], read_size);
      if (inputs[i].padded)
        copied += real(inputs[i].items * inputs[i].extent *
                       (problem.k * size + inputs[i].depth * read_size));
    }
    copying_[form] = copied == 0 ? 0 : 1.25F + 1.03F * copied * kPerDramByte;
    sides_[2][form] = side_of(inputs_of(problem)[form], size);
  }
}

Estimates Estimator::operator()(std::span<const Choice> choices, float sharing) const {
  Estimates estimates;
  estimates.lanes_.reserve(choices.size());
  std::vector<Group> groups;
  groups.reserve(choices.size() / kLanes + 2);
  while (!choices.empty()) {
    const std::span<const Choice> leaders = leading_group(choices);
    for (std::size_t lane = 0; lane < leaders.size(); ++lane)
      estimates.lanes_.push_back(groups.size() * kLanes + lane);
    groups.emplace_back(*this, leaders);
    choices = choices.subspan(leaders.size());
  }
  // Stage by stage, so that one group's work fills another's waits.
  for (Group& group : groups) group.on_pipeline() ? group.count_waves() : group.time_other();
  for (Group& group : groups) {
    if (group.on_pipeline()) group.time_step(sharing);
  }
  for (Group& group : groups) {
    if (group.on_pipeline()) group.time_waves();
  }
  estimates.groups_.reserve(groups.size());
  for (Group& group : groups) estimates.groups_.push_back(group.add_up());
  return estimates;
}

Estimate Estimates::operator[](std::size_t choice) const {
  std::array<float, sizeof(Estimate) / sizeof(float)> terms{};
  const std::size_t lane = lanes_[choice];
  const auto group = std::bit_cast<std::array<Floats, terms.size()>>(groups_[lane / kLanes]);
  std::ranges::transform(group, terms.begin(), [&](Floats term) { return term[lane % kLanes]; });
  return std::bit_cast<Estimate>(terms);
}

std::vector<float> Estimates::totals() const {
  std::vector<float> totals(lanes_.size());
  std::ranges::transform(lanes_, totals.begin(), [&](std::size_t lane) {
    return groups_[lane / kLanes].total[lane % kLanes];
  });
  return totals;
}

}  // namespace tcbench::gemm_kernels
