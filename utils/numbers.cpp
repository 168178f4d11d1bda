#include "utils/numbers.h"

#include <charconv>
#include <cmath>

#include "utils/errors.h"
#include "utils/text.h"

namespace tcbench {

int64_t parse_integer(std::string_view what, std::string_view text, int64_t low, int64_t high) {
  int64_t value = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  const auto refuse = [&](const std::string& reason) {
    return InputError(concat(what, " is ", in_quotes(text), ", but must be ", reason));
  };
  if (status == std::errc::invalid_argument || end != text.data() + text.size()) {
    throw refuse("a whole number");
  }
  const bool overflows = status == std::errc::result_out_of_range;
  if (overflows ? text.front() == '-' : value < low) throw refuse(concat("at least ", low));
  if (overflows || value > high) throw refuse(concat("at most ", high));
  return value;
}

float parse_real(std::string_view what, std::string_view text) {
  float value = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (status != std::errc{} || end != text.data() + text.size() || !std::isfinite(value)) {
    throw InputError(concat(what, " is ", in_quotes(text), ", but must be a finite fp32 number"));
  }
  return value;
}

}  // namespace tcbench
