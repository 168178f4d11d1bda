#pragma once

namespace tcbench {

/// How a call starts: after the stream's previous kernel, or set up while that one drains.
enum class Start { in_order, dependent };

}  // namespace tcbench
