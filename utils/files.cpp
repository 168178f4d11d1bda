#include "utils/files.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "utils/errors.h"
#include "utils/text.h"

namespace tcbench {

std::optional<std::string> read_file(const std::filesystem::path& path) {
  std::FILE* const file = std::fopen(path.c_str(), "rbe");
  if (file == nullptr) return std::nullopt;
  std::string text;
  std::array<char, 1 << 16> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file))
    text.append(block.data(), count);
  const int cause = std::ferror(file) != 0 ? errno : 0;
  std::fclose(file);
  errno = cause;
  if (cause != 0) return std::nullopt;
  return text;
}

void fail_on_file(std::string_view action, const std::filesystem::path& path) {
  const char* const cause = std::strerror(errno);
  throw InputError(concat("cannot ", action, " ", in_quotes(path.native()), ": ", cause));
}

}  // namespace tcbench
