#pragma once

// Calls a Service's methods in a worker process. The worker is a fork, so the address of a function
// means the same there, and a request is just that address and the arguments.

#include "benchmarks/worker/process.h"
#include "benchmarks/worker/service.h"

namespace tcbench {

/// For an error that ends a run. A case's own errors never get that far.
inline ExitStatus status_for(const std::exception& error) {
  if (dynamic_cast<const WrongKernel*>(&error) != nullptr) return ExitStatus::wrong_kernel;
  const bool is_the_gpus = dynamic_cast<const DeviceUnusable*>(&error) != nullptr ||
                           dynamic_cast<const CudaError*>(&error) != nullptr;
  return is_the_gpus ? ExitStatus::no_gpu : ExitStatus::bad_input;
}

class RemoteService {
 public:
  /// Under `options.in_process` there is no worker, and no timeout.
  explicit RemoteService(const Options& options) : service_(options) {
    if (!options.in_process) worker_.emplace([this](Message request) { return answer(request); });
  }

  /// Throws what the method throws, or what `Process::ask` does.
  template <class Result, class... Parameters, class... Arguments>
  Result call(Result (Service::*method)(Parameters...), double timeout,
              const Arguments&... arguments) {
    if (!worker_) return (service_.*method)(arguments...);
    using Values = std::tuple<decltype(method), std::decay_t<Parameters>...>;
    const Handler handler = [](Service& service, Message& request, Message& reply) {
      const auto invoke = [&](auto chosen, const auto&... values) {
        return (service.*chosen)(values...);
      };
      reply.put(std::apply(invoke, request.take<Values>()));
    };
    Message reply = worker_->ask(Message().put(handler).put(Values(method, arguments...)), timeout);
    const auto status = reply.take<ExitStatus>();
    if (status == ExitStatus::no_gpu) throw DeviceUnusable(reply.take<std::string>());
    if (status != ExitStatus::passed) throw InputError(reply.take<std::string>());
    return reply.take<Result>();
  }

 private:
  using Handler = void (*)(Service&, Message& request, Message& reply);

  Message answer(Message& request) {
    try {
      Message reply;
      request.take<Handler>()(service_, request, reply.put(ExitStatus::passed));
      return reply;
    } catch (const std::exception& error) {
      return Message().put(status_for(error)).put(std::string(error.what()));
    }
  }

  Service service_;
  std::optional<Process> worker_;
};

}  // namespace tcbench
