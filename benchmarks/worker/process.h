#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <stdexcept>

#include "benchmarks/worker/message.h"

namespace tcbench {

/// A worker crashed, exited or ran out of time. The message says which.
struct WorkerDied : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A forked copy of this process that answers requests one by one. The parent must never have used
/// CUDA, which does not survive a fork.
class Process {
 public:
  /// `answer` runs in the child, and must not throw.
  explicit Process(const std::function<Message(Message)>& answer);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Waits until no Activity has begun for `timeout` seconds, or for ever if that is 0. If it
  /// throws WorkerDied or Interrupted, the child is gone.
  Message ask(const Message& request, double timeout);

 private:
  /// Nothing if the child has ended.
  std::optional<std::string> receive(std::size_t bytes, double timeout);
  /// Kills the child if it still lives, and returns its wait status.
  int end();

  pid_t child_ = 0;
  int socket_ = -1;
};

}  // namespace tcbench
