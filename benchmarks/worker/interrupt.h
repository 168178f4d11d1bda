#pragma once

// Ctrl-C and SIGTERM end a run between two rows, not inside one.

namespace tcbench {

/// Not a std::exception, so that nothing takes it for a case's failure.
struct Interrupted {
  int signal;
};

/// From here on SIGINT and SIGTERM only make the next `throw_if_interrupted` throw.
void defer_interrupts();
void throw_if_interrupted();

/// Ends the process as the signal would have, so that a shell's loop stops too.
[[noreturn]] void die_of(int signal);

}  // namespace tcbench
