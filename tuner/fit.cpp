// Gradient descent (Adam) on the time that is lost by choosing as the model ranks. A smaller term
// keeps the predictions near the times themselves.

#include "tuner/fit.h"

#include <bit>
#include <cmath>
#include <future>
#include <iomanip>
#include <numbers>
#include <random>

#include "utils/errors.h"
#include "utils/text.h"

namespace tcbench::tuner {
namespace {

using namespace gemm_kernels;

using Parameters = std::array<float, sizeof(Correction) / sizeof(float)>;

Samples samples_of(const Record& record) {
  const Estimator estimator(record.problem, record.card);
  Samples samples;
  for (const auto& [choice, microseconds] : record.timings) {
    const Estimate estimate = estimator(choice);
    samples.push_back({traits_of(estimator, choice, estimate), std::log2(estimate.total),
                       std::log2(microseconds)});
  }
  return samples;
}

/// The loss's slope by each of one problem's predictions.
std::vector<float> slopes_of(const Samples& samples, const std::vector<float>& predicted) {
  constexpr float kTemperature = 0.03F;  // Choices this close count as nearly tied.
  constexpr float kNear = 0.25F, kOutlier = 0.06F, kLevelWeight = 0.1F, kRegretWeight = 0.5F;
  const std::size_t count = samples.size();
  const float fastest = std::ranges::min(samples, {}, &Sample::measured).measured,
              first = std::ranges::min(predicted);
  std::vector<float> weights(count), chances(count), slopes(count);
  float all_weights = 0, all_chances = 0, level = 0, expected = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const float behind = std::min(samples[i].measured - fastest, predicted[i] - first);
    all_weights += weights[i] = 1 / (1 + behind * behind / (kNear * kNear));
    all_chances += chances[i] = std::exp((first - predicted[i]) / kTemperature);
    level += weights[i] * (predicted[i] - samples[i].measured);
    expected += chances[i] * samples[i].measured;
  }
  level /= all_weights, expected /= all_chances;
  for (std::size_t i = 0; i < count; ++i) {
    // An error that all of a problem's choices share changes no ranking.
    const float error = predicted[i] - samples[i].measured - level + kLevelWeight * level;
    const float regret = chances[i] / all_chances * (expected - samples[i].measured) / kTemperature;
    slopes[i] =
        weights[i] / all_weights * std::clamp(error / kOutlier, -1.F, 1.F) + kRegretWeight * regret;
  }
  return slopes;
}

/// Adds to the layer's `gradient`, and returns the slopes by its inputs, if they were rectified.
template <int Inputs, int Outputs>
std::array<float, Inputs> propagate(const Layer<Inputs, Outputs>& layer,
                                    Layer<Inputs, Outputs>& gradient,
                                    const std::array<float, std::size_t{Inputs}>& inputs,
                                    const std::array<float, std::size_t{Outputs}> slopes,
                                    bool is_first = false) {
  std::array<float, Inputs> earlier{};
  for (int j = 0; j < Outputs; ++j) gradient.biases[j] += slopes[j];
  for (int i = 0; i < Inputs; ++i) {
    const float input = inputs[i];
    if (input == 0) continue;
    for (int j = 0; j < Outputs; ++j) gradient.weights[i][j] += input * slopes[j];
    if (!is_first)
      earlier[i] = std::inner_product(slopes.begin(), slopes.end(), layer.weights[i].begin(), 0.F);
  }
  return earlier;
}

void add_gradient(const Correction& model, const Samples& samples, Correction& gradient) {
  std::vector<decltype(model.first.biases)> first;
  std::vector<decltype(model.second.biases)> second;
  std::vector<float> predicted;
  for (const Sample& sample : samples) {
    second.push_back(model.second(first.emplace_back(model.first(sample.traits))));
    predicted.push_back(sample.estimated + model.last(second.back(), false)[0]);
  }
  const std::vector<float> slopes = slopes_of(samples, predicted);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const auto by_second = propagate(model.last, gradient.last, second[i], {slopes[i]});
    const auto by_first = propagate(model.second, gradient.second, first[i], by_second);
    propagate(model.first, gradient.first, samples[i].traits, by_first, true);
  }
}

}  // namespace

Correction fit(const std::vector<Samples>& problems, const Training& training) {
  const auto [epochs, seed, decay, start] = training;
  constexpr std::size_t kBatch = 8;
  constexpr double kRate = 4e-3;
  std::mt19937 generator(seed);
  Parameters parameters{}, mean{}, square{};
  for (float& parameter : parameters)
    parameter = 0.4F * (static_cast<float>(generator()) * 0x1p-32F - 0.5F);
  if (start != nullptr) parameters = std::bit_cast<Parameters>(*start);
  const double top_rate = start != nullptr ? kRate / 8 : kRate;
  const std::size_t steps = epochs * ((problems.size() + kBatch - 1) / kBatch);
  for (std::size_t step = 0; step < steps; ++step) {
    const auto model = std::bit_cast<Correction>(parameters);
    Correction sum{};
    for (std::size_t i = 0; i < kBatch; ++i)
      add_gradient(model, problems[generator() % problems.size()], sum);
    const auto gradient = std::bit_cast<Parameters>(sum);
    const double done = static_cast<double>(step) / static_cast<double>(steps);
    const auto rate = static_cast<float>(top_rate * std::min(20 * done, 1.) *
                                         (1 + std::cos(std::numbers::pi * done)) / 2);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      // The small terms keep an unused parameter's numbers from becoming denormal, and slow.
      mean[i] += 0.1F * (gradient[i] + 1e-12F - mean[i]);
      square[i] += 0.01F * (gradient[i] * gradient[i] + 1e-12F - square[i]);
      parameters[i] -= rate * (mean[i] / std::sqrt(square[i]) + decay * parameters[i]);
    }
  }
  for (float& parameter : parameters) parameter = std::round(parameter * 1e4F) / 1e4F;
  return std::bit_cast<Correction>(parameters);
}

Correction fit(const std::vector<Record>& records, int epochs) {
  std::vector<Samples> problems(records.size());
  std::ranges::transform(records, problems.begin(), samples_of);
  // Another card starts from what the default card has taught, and so needs fewer measurements.
  const bool adapts = records.front().card.name != default_card();
  return fit(problems, {.epochs = epochs, .start = adapts ? &correction_for({}) : nullptr});
}

Networks fit_ways(const WayTimes& measurements, Training training, int count,
                  const std::function<std::vector<Described>(const std::string&)>& ways_of) {
  std::vector<Samples> problems;
  for (const auto& [shape, times] : measurements) {
    Samples samples;
    for (const Described& way : ways_of(shape)) {
      const auto timed = times.find(way.name);
      if (timed == times.end()) continue;
      samples.push_back({way.traits, static_cast<float>(std::log2(way.microseconds)),
                         static_cast<float>(std::log2(timed->second))});
    }
    if (!samples.empty()) problems.push_back(samples);
  }
  if (problems.empty()) throw InputError("no measurement is of a way that this build has");
  std::vector<std::future<Correction>> fits;
  for (int i = 0; i < count; ++i, ++training.seed)
    fits.push_back(
        std::async(std::launch::async, [&problems, training] { return fit(problems, training); }));
  Networks networks(count);
  std::ranges::transform(fits, networks.begin(), &std::future<Correction>::get);
  return networks;
}

void write_parameters(std::ostream& out, const Correction& correction) {
  constexpr int kPerLine = 12;
  int count = 0;
  for (const float parameter : std::bit_cast<Parameters>(correction))
    out << (count++ % kPerLine == 0 ? "\n" : "") << with_decimals(parameter, 4) << ',';
  out << '\n';
}

void write_correction(std::ostream& out, const std::string& card, const Correction& correction) {
  out << "// Written by scripts/tune.sh: the layers of correction.h, in order.\nCard{"
      << std::quoted(card) << ", {";
  write_parameters(out, correction);
  out << "}},\n";
}

}  // namespace tcbench::tuner
