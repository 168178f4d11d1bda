#pragma once

#include <filesystem>

namespace tcbench {

/// A shared library of `source` for a card of this compute capability. It is cached until the file,
/// one that it includes, or the compiler changes. The compiler writes to stderr itself; if it
/// fails, this throws an InputError.
std::filesystem::path compile_plugin(const std::filesystem::path& source, int compute_capability);

}  // namespace tcbench
