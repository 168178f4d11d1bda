#include "init/attached_tool.h"

#include <array>
#include <cstdlib>

namespace tcbench {

std::optional<std::string> attached_tool() {
  // Each tool's launcher speaks to its injected library through the environment.
  constexpr std::array<std::pair<const char*, const char*>, 7> kSigns{{
      {"NV_COMPUTE_PROFILER_PERFWORKS_DIR", "ncu"},
      {"NV_NSIGHT_INJECTION_PORT_BASE", "ncu"},
      {"NSYS_PROFILING_SESSION_ID", "nsys"},
      {"NV_SANITIZER_INJECTION_PORT_BASE", "compute-sanitizer"},
      {"NVPROF_ID", "nvprof"},
      {"CUDA_INJECTION64_PATH", "an injected profiler"},
      {"CUDBG_APICLIENT_PID", "cuda-gdb"},
  }};
  for (const auto& [variable, tool] : kSigns) {
    const char* const value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return tool;
  }
  return std::nullopt;
}

}  // namespace tcbench
