#pragma once

#include <string>

namespace tcbench {

/// A file that is whole after every write, whatever then stops the program: new text goes in before
/// an ending. A pipe gets the ending last. Failures are InputErrors.
class GrowingFile {
 public:
  /// With `replaces_whole`, an old file stays until this much of the new one is written.
  GrowingFile(std::string path, const std::string& text, const std::string& ending,
              bool replaces_whole);
  GrowingFile(const GrowingFile&) = delete;
  GrowingFile& operator=(const GrowingFile&) = delete;
  ~GrowingFile();

  /// If it fails, as on a full disk, the file is put back as it was.
  void append(const std::string& text);
  void finish(const std::string& ending);

 private:
  void open(const std::string& path);
  /// At the end of the text so far.
  bool write(std::string_view bytes) const;

  std::string path_, ending_;
  int descriptor_ = -1;
  bool is_regular_ = false;
  int64_t size_ = 0;  ///< Without the ending.
};

}  // namespace tcbench
