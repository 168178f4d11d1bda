#pragma once

#include "benchmarks/worker/supervisor.h"

namespace tcbench {

/// The earlier cases without which `failed` passes, since a kernel may keep state from one problem
/// to the next. If it `may_rerun`, it finds out in fresh workers; else it keeps all that may
/// matter.
std::vector<const Case*> cases_needed_before(const Case& failed, Supervisor& supervisor,
                                             bool may_rerun);

/// A shell command that runs these cases, in this order and on the same inputs.
std::string repeat_command(const std::string& program, const Options& options,
                           const std::vector<const Case*>& cases);

}  // namespace tcbench
