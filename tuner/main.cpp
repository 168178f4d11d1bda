#include <iostream>

#include "benchmarks/suites/suites.h"
#include "kernels/best.h"
#include "kernels/conv/cost_model.h"
#include "kernels/gemm/cost_model.h"
#include "tuner/draw.h"
#include "tuner/fit.h"
#include "tuner/layers.h"
#include "tuner/meter.h"
#include "tuner/quantised.h"
#include "tuner/regret.h"
#include "utils/errors.h"
#include "utils/numbers.h"
#include "utils/problem/problem_parser.h"
#include "utils/stopwatch.h"

namespace tcbench::tuner {
namespace {

constexpr const char* kUsage = R"(usage: tuner COMMAND. scripts/tune.sh runs the usual series.
  measure SEED SECONDS [TEXT]
                        Times the choices of random GEMMs on GPU 0, and prints the measurements.
                        With TEXT, such as e4m3 or mma_shifted, only of those that have it in
                        their shape or in the name of a choice.
  measure SUITE         The same for a suite's GEMMs.
  fit [EPOCHS]          Reads measurements, and prints a file for kernels/gemm/cards.
  check [EPOCHS]        Fits to four in five of them, and prints what its choices lose on the rest.
  judge                 Prints what this build's choices lose on all of them.
  measure-conv, fit-conv, check-conv, judge-conv
                        The same for convolutions, and kernels/conv/correction.inc.
  measure-quantised, fit-quantised, check-quantised, judge-quantised
                        The same for quantised types, and kernels/quantised/correction.inc.)";

using Words = std::vector<std::string>;

/// It gives the problems, and then nothing.
template <class Kind>
using Source = std::function<std::optional<Kind>()>;

Device hopper() {
  Device device = Device::gpu(0);
  if (!device.info().is_hopper())
    throw DeviceUnusable("it needs sm_90 (Hopper), in both the card and the build");
  return device;
}

bool mentions(const Problem& problem, const std::string& text) {
  const auto has_text = [&](const std::string& name) {
    return name.find(text) != std::string::npos;
  };
  if (has_text(shape_text(problem))) return true;
  if (const auto* const layer = std::get_if<Conv>(&problem)) {
    return std::ranges::any_of(conv_kernels::ranked_ways(widened(*layer), {}),
                               [&](const auto& entry) { return has_text(name_of(entry.way)); });
  }
  const auto& product = std::get<Matmul>(problem);
  return product.experts == 0 && !is_quantised(product.types) &&
         std::ranges::any_of(gemm_kernels::ranked_choices(product, {}),
                             [&](const auto& entry) { return has_text(name_of(entry.choice)); });
}

/// By the command's arguments: a seed and seconds to draw for, or a suite.
template <class Kind>
Source<Kind> source_of(const Words& words, Kind (Draw::*next)(), bool quantised = false) {
  if (words.size() == 3 || words.size() == 4) {
    const std::string wanted = words.size() == 4 ? words[3] : "";
    Draw draw(parse_integer("the seed", words[1], 0, INT64_MAX));
    const auto seconds = static_cast<double>(parse_integer("the seconds", words[2], 1, 1'000'000));
    return [=, stopwatch = Stopwatch()]() mutable -> std::optional<Kind> {
      while (stopwatch.seconds() < seconds) {
        const Kind problem = (draw.*next)();
        if (mentions(problem, wanted)) return problem;
      }
      return std::nullopt;
    };
  }
  if (words.size() != 2) throw InputError(kUsage);
  std::vector<Problem> problems = suite_problems(words[1], Processor::gpu);
  std::erase_if(problems, [&](const Problem& problem) {
    const Workload workload = describe(problem);
    return !std::holds_alternative<Kind>(problem) || workload.op == Op::gemv ||
           is_quantised(workload.types) != quantised;
  });
  return [problems, at = std::size_t{0}]() mutable {
    return at == problems.size() ? std::nullopt : std::optional(std::get<Kind>(problems[at++]));
  };
}

void measure_gemms(const Source<Matmul>& next) {
  const Device device = hopper();
  Meter meter(device);
  write_card(std::cout, device.info());
  while (const std::optional<Matmul> problem = next())
    write_record(std::cout, meter.measure(*problem));
}

void measure_quantised(const Source<Matmul>& next) {
  const Device device = hopper();
  while (const std::optional<Matmul> problem = next()) measure_ways(device, *problem, std::cout);
}

void measure_layers(const Source<Conv>& next) {
  const Device device = hopper();
  Meter meter(device);
  while (const std::optional<Conv> layer = next())
    measure_layer(meter, device.info(), widened(*layer), std::cout);
}

/// Four in five, and the rest.
template <class All>
std::pair<All, All> seen_and_unseen(const All& all) {
  std::pair<All, All> parts;
  int count = 0;
  for (const auto& one : all) {
    All& part = ++count % 5 == 0 ? parts.second : parts.first;
    part.insert(part.end(), one);
  }
  return parts;
}

int epochs_of(const Words& words) {
  constexpr int kEpochs = 600;
  if (words.size() > 2) throw InputError(kUsage);
  return words.size() == 2 ? static_cast<int>(parse_integer("the epochs", words[1], 1, 100'000))
                           : kEpochs;
}

void fit_gemms(bool checks, int epochs) {
  const std::vector<Record> records = read_records(std::cin);
  if (!checks) return write_correction(std::cout, records.front().card.name, fit(records, epochs));
  const auto [seen, unseen] = seen_and_unseen(records);
  const gemm_kernels::Correction correction = fit(seen, epochs);
  print_regret(std::cout, unseen, &correction);
}

/// Runs fit, check or judge with the functions of convolution, or of the quantised types.
void on_ways(const std::string& verb, const Words& words, decltype(fit_layers) fit_correction,
             decltype(print_layers_regret) print) {
  const int epochs = epochs_of(words);
  if (verb == "judge" ? words.size() != 1 : verb != "fit" && verb != "check")
    throw InputError(kUsage);
  const WayTimes times = read_way_times(std::cin);
  if (verb == "judge") return print(std::cout, times, {});
  const auto [seen, unseen] = seen_and_unseen(times);
  const Networks networks = fit_correction(verb == "check" ? seen : times, epochs);
  if (verb == "check") return print(std::cout, unseen, networks);
  std::cout << "// Written by scripts/tune.sh: the layers of gemm/correction.h, in order.";
  for (const gemm_kernels::Correction& network : networks) write_parameters(std::cout, network);
}

void run(const Words& words) {
  const std::string command = words.empty() ? "" : words[0];
  if (command == "measure") return measure_gemms(source_of(words, &Draw::next));
  if (command == "measure-quantised")
    return measure_quantised(source_of(words, &Draw::quantised, true));
  if (command == "measure-conv") return measure_layers(source_of(words, &Draw::layer));
  if (command == "fit" || command == "check")
    return fit_gemms(command == "check", epochs_of(words));
  const std::string verb = command.substr(0, command.find('-'));
  if (command == verb + "-conv") return on_ways(verb, words, fit_layers, print_layers_regret);
  if (command == verb + "-quantised")
    return on_ways(verb, words, fit_quantised, print_quantised_regret);
  if (words != Words{"judge"}) throw InputError(kUsage);
  print_regret(std::cout, read_records(std::cin), nullptr);
}

}  // namespace
}  // namespace tcbench::tuner

int main(int argc, char** argv) {
  using tcbench::ExitStatus;
  try {
    tcbench::tuner::run({argv + 1, argv + argc});
    if (!std::cout.flush()) throw tcbench::InputError("could not write all of the standard output");
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "tuner: " << error.what() << "\n";
    const bool is_input = dynamic_cast<const tcbench::InputError*>(&error) != nullptr;
    return static_cast<int>(is_input ? ExitStatus::bad_input : ExitStatus::no_gpu);
  }
}
