#include "utils/shapes/shape_list.h"

#include <algorithm>

#include "utils/errors.h"
#include "utils/text.h"

namespace tcbench {

constexpr std::size_t kMostRemarks = 200;

void ShapeList::add(const Problem& problem, int64_t count) {
  const auto [place, is_new] = places_.emplace(describe(problem).name(), problems_.size());
  if (is_new && problems_.size() == kMostProblems) {
    throw InputError(concat("more than the limit of ", kMostProblems, " distinct problems"));
  }
  if (is_new) problems_.push_back({problem});
  int64_t& total = problems_[place->second].count;
  if (count > kLargestCount - total)
    throw InputError("the problem's counts add up to more than 2^53");
  total += count;
  ++additions_;
}

void ShapeList::remark(const std::string& text, int64_t line, const char* thing) {
  const bool has_room = remarks_.size() < kMostRemarks || remarks_.contains(text);
  Remark& remark = remarks_[has_room ? text : "with other remarks, too many to list"];
  if (remark.count++ == 0) remark.first_line = line, remark.thing = thing;
}

void ShapeList::note(const std::string& text) {
  if (notes_.size() < kMostRemarks && std::ranges::count(notes_, text) == 0) notes_.push_back(text);
}

void ShapeList::finish(const std::string& source) {
  for (const std::string& note : notes_) notices_.push_back(concat(source, ": ", printable(note)));
  notes_.clear();
  for (const auto& [text, remark] : remarks_) {
    notices_.push_back(concat(source, ":", remark.first_line, ": ", remark.count, " ", remark.thing,
                              remark.count == 1 ? " " : "s ", printable(text)));
  }
  remarks_.clear();
}

}  // namespace tcbench
