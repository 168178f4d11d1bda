#pragma once

// All that a kernel's file needs, whether `bench --plugin` loads it or a program links it with
// tcbench::harness. docs/plugins.md explains it.

#include <cstring>

#include "kernels/registration.h"
#include "kernels/wrap/conv.h"
#include "kernels/wrap/matmul.h"

// What `bench` looks up in a plugin.
extern "C" {

[[gnu::used, gnu::visibility("default")]] inline const char* tcbench_interface() {
  return strdup(tcbench::binary_interface().c_str());
}

[[gnu::used, gnu::visibility("default")]] inline const void* tcbench_kernels() {
  return &tcbench::module_kernels();
}

#ifdef __CUDACC__
/// A plugin has its own copy of the CUDA runtime, whose failed launches `bench` would not see.
[[gnu::used, gnu::visibility("default")]] inline cudaError_t tcbench_last_error() {
  return cudaGetLastError();
}
#endif
}
