#pragma once

#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace tcbench {

/// What a search of a string gives when it finds nothing.
inline constexpr std::size_t kNowhere = std::string_view::npos;

/// The parts, streamed into one string.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string trim(std::string_view text);
std::string lower_case(std::string_view text);

/// `text` with every byte outside printable ASCII replaced, so it is safe in JSON and terminals.
std::string printable(std::string_view text);

/// A user's text, quoted and cut short for a message.
std::string in_quotes(std::string_view text);

/// `text` as one word of a POSIX shell, quoted only if it must be.
std::string shell_word(std::string_view text);

/// The shortest text that reads back as the same value.
std::string shortest(float value);

std::string with_decimals(double value, int decimals);

/// Breaks `text` into lines of at most `width` characters, at spaces where there are any.
std::vector<std::string> wrap(std::string_view text, std::size_t width);

}  // namespace tcbench
