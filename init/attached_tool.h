#pragma once

#include <optional>
#include <string>

namespace tcbench {

/// The profiler, sanitizer or debugger that started this program, if there is one.
std::optional<std::string> attached_tool();

}  // namespace tcbench
