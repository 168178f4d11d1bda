#include "benchmarks/worker/process.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <iostream>
#include <system_error>
#include <utility>

#include "benchmarks/activity.h"
#include "benchmarks/worker/interrupt.h"
#include "utils/text.h"

namespace tcbench {
namespace {

/// If the other side is gone, the next read shows it.
void send_framed(int socket, const Message& message) {
  const std::string frame = Message().put(message.bytes().size()).bytes() + message.bytes();
  for (std::size_t sent = 0; sent < frame.size();) {
    const ssize_t count = send(socket, frame.data() + sent, frame.size() - sent, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    sent += std::max<ssize_t>(count, 0);
  }
}

/// Appends what has arrived, up to `bytes` in all. False at the end of the stream.
bool read_some(int socket, std::string& text, std::size_t bytes) {
  std::array<char, 1 << 14> block{};
  const ssize_t count = read(socket, block.data(), std::min(block.size(), bytes - text.size()));
  if (count > 0) text.append(block.data(), count);
  return count > 0 || (count < 0 && errno == EINTR);
}

template <class Receive>
std::optional<Message> receive_framed(const Receive& receive) {
  const std::optional<std::string> size = receive(sizeof(std::size_t));
  std::optional<std::string> bytes = size ? receive(Message(*size).take<std::size_t>()) : size;
  if (!bytes) return std::nullopt;
  return Message(std::move(*bytes));
}

// NOLINTNEXTLINE(bugprone-exception-escape): better to abort than to unwind the parent's frames.
[[noreturn]] void serve(int socket, pid_t parent,
                        const std::function<Message(Message)>& answer) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) std::_Exit(0);
  // Ctrl-C reaches the whole group. The parent decides, and does not take it for a crash.
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_IGN);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // A kernel's printf must not land in the JSON.

  const auto receive = [&](std::size_t bytes) -> std::optional<std::string> {
    std::string text;
    while (text.size() < bytes) {
      if (!read_some(socket, text, bytes)) return std::nullopt;
    }
    return text;
  };
  while (std::optional<Message> request = receive_framed(receive)) {
    const Message reply = answer(std::move(*request));
    std::fflush(stdout);
    send_framed(socket, reply);
  }
  std::exit(0);
}

std::string describe_end(int status) {
  if (WIFEXITED(status)) return concat("crash: it exited with status ", WEXITSTATUS(status));
  return concat("crash: signal ", WTERMSIG(status), " (", strsignal(WTERMSIG(status)), ")");
}

bool has_ended(pid_t child) {
  siginfo_t info{};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

}  // namespace

Process::Process(const std::function<Message(Message)>& answer) {
  std::array<int, 2> sockets{};
  std::cout.flush();  // The child would write the buffers' contents again.
  std::fflush(nullptr);
  std::signal(SIGCHLD, SIG_DFL);  // If it came ignored, no wait would learn the status.
  Activity::reset();
  const pid_t parent = getpid();
  const bool connected = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) == 0;
  child_ = connected ? fork() : -1;
  if (child_ < 0) throw std::system_error(errno, std::generic_category(), "starting a worker");
  close(sockets[child_ == 0 ? 0 : 1]);
  if (child_ == 0) serve(sockets[1], parent, answer);
  socket_ = sockets[0];
}

Process::~Process() {
  if (child_ != 0) {
    // Tools such as compute-sanitizer report when the child exits by itself.
    constexpr int kMillisecondsToExit = 20'000;
    shutdown(socket_, SHUT_WR);
    pollfd closed{socket_, POLLIN, 0};
    poll(&closed, 1, kMillisecondsToExit);
    end();
  }
  close(socket_);
}

int Process::end() {
  int status = 0;
  kill(child_, SIGKILL);
  while (waitpid(child_, &status, 0) < 0 && errno == EINTR) continue;
  child_ = 0;
  return status;
}

std::optional<std::string> Process::receive(std::size_t bytes, double timeout) {
  // Counting slices, not reading a clock, lets a run sleep through Ctrl-Z.
  constexpr int kSliceMilliseconds = 50;
  std::string text;
  uint64_t activities = Activity::count();
  for (double waited = 0; text.size() < bytes;) {
    throw_if_interrupted();
    if (activities != Activity::count()) activities = Activity::count(), waited = 0;
    pollfd ready{socket_, POLLIN, 0};
    if (poll(&ready, 1, kSliceMilliseconds) > 0) {
      if (!read_some(socket_, text, bytes)) return std::nullopt;
    } else if (has_ended(child_)) {  // A child of its own may be holding the socket open.
      return std::nullopt;
    } else if (waited += kSliceMilliseconds * 1e-3; timeout > 0 && waited > timeout) {
      throw WorkerDied(concat("hang: timed out after ", timeout, " s (see --case-timeout)"));
    }
  }
  return text;
}

Message Process::ask(const Message& request, double timeout) {
  send_framed(socket_, request);
  try {
    auto reply = receive_framed([&](std::size_t bytes) { return receive(bytes, timeout); });
    if (reply) return std::move(*reply);
  } catch (...) {
    end();
    throw;
  }
  throw WorkerDied(describe_end(end()));
}

}  // namespace tcbench
