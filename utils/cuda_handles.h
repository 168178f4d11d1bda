#pragma once

#include <memory>
#include <type_traits>

#include "utils/cuda_check.h"

namespace tcbench {

/// Drops the status: a destructor cannot report it, and a lost context fails every release.
template <auto Destroy>
struct Destroyer {
  template <class Pointer>
  void operator()(Pointer pointer) const {
    static_cast<void>(Destroy(pointer));
  }
};

/// Owns a handle of CUDA or one of its libraries.
template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using Graph = Owned<cudaGraph_t, cudaGraphDestroy>;
using GraphExec = Owned<cudaGraphExec_t, cudaGraphExecDestroy>;

inline Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return Stream(stream);
}

inline Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "creating an event");
  return Event(event);
}

}  // namespace tcbench
