#pragma once

namespace tcbench {

/// Defined in a source file that the build generates.
const char* version();
const char* git_commit();

}  // namespace tcbench
