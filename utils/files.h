#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace tcbench {

/// Nothing if the file cannot be read; errno then says why.
std::optional<std::string> read_file(const std::filesystem::path& path);

/// Throws an InputError that names the file and errno's cause.
[[noreturn]] void fail_on_file(std::string_view action, const std::filesystem::path& path);

}  // namespace tcbench
