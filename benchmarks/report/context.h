#pragma once

#include <map>
#include <string>

#include "benchmarks/runner.h"

namespace tcbench {

using Context = std::map<std::string, std::string>;

/// What a result file says of the program, the machine and the settings.
Context describe_run(const Device& device, const Settings& settings, const Runner& runner);

/// Whether some run writes this key, so that a user must not.
bool is_own_key(const std::string& key);

/// The ceilings that `describe_run` recorded, if it did.
std::optional<Ceilings> ceilings_of(const Context& context);

}  // namespace tcbench
