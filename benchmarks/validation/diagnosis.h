#pragma once

// Names a failure's likely cause, by its symptoms and by further calls. Empty where there is none.

#include "benchmarks/validation/trial.h"

namespace tcbench {

/// For the first call on the trial's probe, whose outputs are still in place.
std::string diagnose_probe(Trial& trial, const Symptoms& symptoms);

/// For a later check: its own cause, unless the kernel fails with or without it.
std::string diagnose_check(Trial& trial, const Check& check);

}  // namespace tcbench
