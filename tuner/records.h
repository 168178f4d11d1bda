#pragma once

// The tuner's measurements, as text. A first line names the card. Each problem follows as its
// --shape, and then a line "microseconds choice" for each choice that was timed.

#include <iosfwd>

#include "kernels/gemm/choice.h"

namespace tcbench::tuner {

struct Timing {
  gemm_kernels::Choice choice;
  float microseconds;
};

struct Record {
  Matmul problem;
  DeviceInfo card;  ///< Cards of one model differ in the clusters that they hold.
  std::vector<Timing> timings{};
};

void write_card(std::ostream& out, const DeviceInfo& card);
void write_record(std::ostream& out, const Record& record);

/// Reads any number of files, joined end to end. Throws an InputError that names a bad line.
std::vector<Record> read_records(std::istream& in);

}  // namespace tcbench::tuner
