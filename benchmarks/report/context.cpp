#include "benchmarks/report/context.h"

#include <cmath>
#include <regex>

#include "benchmarks/report/version.h"
#include "init/attached_tool.h"
#include "kernels/vendor/blas.h"
#include "kernels/vendor/cudnn.h"
#include "utils/text.h"

namespace tcbench {
namespace {

constexpr const char* kNoPeak =
    "this card's fastest multiply instruction is not measured, so rows that arithmetic may bound "
    "have no roofline";

/// A rate that is not the card's limit must not pass for a ceiling.
std::string flops_key(Element element, bool is_peak) {
  return concat(is_peak ? "ceiling_" : "measured_", name_of(element), "_TFLOPS");
}

}  // namespace

Context describe_run(const Device& device, const Settings& settings, const Runner& runner) {
  const DeviceInfo& card = device.info();
  const int capability = card.compute_capability;
  Context context{
      {"tcbench_format", "1"},
      {"tcbench_version", version()},
      {"git_commit", git_commit()},
      {"device_name", printable(card.name)},
      {"compute_capability",
       device.is_gpu() ? concat(capability / 10, ".", capability % 10) : "none"},
      {"code_architecture", device.is_gpu() ? concat("sm_", card.arch) : "none"},
      {"driver_version", runner.monitor().driver_version()},
      {"cuda_version", concat(CUDART_VERSION / 1000, ".", CUDART_VERSION % 1000 / 10)},
      {"cublas_version", vendor::blas_version()},
      {"cudnn_version", vendor::cudnn_version()},
      {"cache", settings.cache == Cache::cold ? "cold" : "warm"},
      {"load", settings.load == Load::burst ? "burst" : "sustained"},
      {"seed", std::to_string(settings.seed)},
      {"validate_only", settings.times() ? "false" : "true"},
  };
  if (const std::optional<Ceilings>& ceilings = runner.ceilings()) {
    context["ceiling_read_GBps"] = with_decimals(ceilings->read_bytes * 1e-9, 1);
    context["ceiling_write_GBps"] = with_decimals(ceilings->write_bytes * 1e-9, 1);
    for (const auto& [element, flops] : ceilings->flops) {
      context[flops_key(element, ceilings->has_peak_flops)] =
          with_decimals(flops * 1e-12, device.is_gpu() ? 1 : 4);
    }
    if (!ceilings->has_peak_flops) context["ceiling_note"] = kNoPeak;
  }
  if (const auto tool = attached_tool()) context["profiler"] = *tool;
  return context;
}

bool is_own_key(const std::string& key) {
  static const std::regex own(
      "tcbench_(format|version)|git_commit|device_name|compute_capability|code_architecture|"
      "(driver|cuda|cublas|cudnn)_version|cache|load|seed|validate_only|plugins|profiler|"
      "shard|shard_selection|merged_shards|ceiling_note|(ceiling|measured)_.*_(GBps|TFLOPS)");
  return std::regex_match(key, own);
}

std::optional<Ceilings> ceilings_of(const Context& context) {
  bool whole = true;
  const auto rate = [&](const std::string& key, double unit) {
    const double value = context.contains(key) ? std::strtod(context.at(key).c_str(), nullptr) : 0;
    whole = whole && std::isnormal(value) && value > 0;
    return value * unit;
  };
  Ceilings ceilings{rate("ceiling_read_GBps", 1e9),
                    rate("ceiling_write_GBps", 1e9),
                    {},
                    !context.contains("ceiling_note")};
  for (const Element element : kElements)
    ceilings.flops[element] = rate(flops_key(element, ceilings.has_peak_flops), 1e12);
  if (!whole) return std::nullopt;
  return ceilings;
}

}  // namespace tcbench
