#pragma once

#include <stdexcept>

namespace tcbench {

/// The exit statuses of `bench`.
enum class ExitStatus { passed = 0, wrong_kernel = 1, bad_input = 2, no_gpu = 3 };

/// A bad flag, file or problem. The message names the cause.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A problem that does not fit the device's memory.
struct TooLarge : InputError {
  using InputError::InputError;
};

/// The requested GPU cannot be used.
struct DeviceUnusable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A failed call into CUDA or one of its libraries.
struct CudaError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A kernel failed a check. The message starts with the check's name.
struct WrongKernel : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace tcbench
