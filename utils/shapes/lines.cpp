#include "utils/shapes/lines.h"

#include <cerrno>
#include <cstring>
#include <utility>

#include "utils/errors.h"
#include "utils/text.h"

namespace tcbench {

Lines::Lines(std::istream& in) : in_(in) {
  refill();
  if (buffer_.starts_with("\xFF\xFE")) encoding_ = Encoding::utf16_little;
  if (buffer_.starts_with("\xFE\xFF")) encoding_ = Encoding::utf16_big;
  if (encoding_ != Encoding::utf8) position_ = 2;
}

void Lines::refill() {
  buffer_.resize(1 << 16);
  in_.read(buffer_.data(), std::ssize(buffer_));
  buffer_.resize(in_.gcount());
  position_ = 0;
}

int Lines::next_byte() {
  if (position_ == buffer_.size()) refill();
  return buffer_.empty() ? kEnd : static_cast<unsigned char>(buffer_[position_++]);
}

int Lines::next_character() {
  const int first = next_byte();
  if (encoding_ == Encoding::utf8 || first == kEnd) return first;
  const int second = next_byte();
  if (second == kEnd) throw InputError("the UTF-16 text ends in the middle of a character");
  const int unit = encoding_ == Encoding::utf16_big ? first << 8 | second : second << 8 | first;
  constexpr int kNoBreakSpace = 0xA0, kByteOrderMark = 0xFEFF;
  return unit < 0x80 ? unit : unit == kNoBreakSpace || unit == kByteOrderMark ? ' ' : '?';
}

bool Lines::next(std::string& line) {
  line.clear();
  ++number_;
  int character = next_character();
  if (after_return_ && character == '\n') character = next_character();
  const bool at_end = character == kEnd;
  for (; character != kEnd && character != '\n' && character != '\r';
       character = next_character()) {
    if (character == 0)
      throw InputError("this is not text in UTF-8, or in UTF-16 with a byte-order mark");
    if (line.size() == kLongest) throw InputError("the line is longer than the limit of 1 MiB");
    line += static_cast<char>(character);
  }
  if (in_.bad()) throw InputError(concat("cannot read it: ", std::strerror(errno)));
  after_return_ = character == '\r';
  if (line.starts_with("\xEF\xBB\xBF"))
    line.erase(0, 3);  // Joined files have a mark in the middle.
  return !at_end;
}

}  // namespace tcbench
