#include "benchmarks/report/growing_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "utils/files.h"
#include "utils/text.h"

namespace tcbench {

GrowingFile::GrowingFile(std::string path, const std::string& text, const std::string& ending,
                         bool replaces_whole)
    : path_(std::move(path)), ending_(ending) {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file sizes is then a failed write like any other.
  if (!replaces_whole || !std::filesystem::is_regular_file(path_)) {
    open(path_);
    append(text);
    return;
  }
  const std::filesystem::path target = std::filesystem::canonical(path_);
  const std::string draft = concat(target.native(), ".", getpid());
  try {
    open(draft);
    append(text);
    std::filesystem::permissions(draft, std::filesystem::status(target).permissions());
    if (fsync(descriptor_) != 0 || rename(draft.c_str(), target.c_str()) != 0)
      fail_on_file("write", path_);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

GrowingFile::~GrowingFile() { close(descriptor_); }

void GrowingFile::open(const std::string& path) {
  descriptor_ = ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  struct stat status{};
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) fail_on_file("write", path_);
  is_regular_ = S_ISREG(status.st_mode);
}

bool GrowingFile::write(std::string_view bytes) const {
  if (is_regular_) lseek(descriptor_, size_, SEEK_SET);
  const auto end = size_ + static_cast<int64_t>(bytes.size());
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return !is_regular_ || ftruncate(descriptor_, end) == 0;
}

void GrowingFile::append(const std::string& text) {
  if (!write(is_regular_ ? text + ending_ : text)) {
    const int cause = errno;
    if (is_regular_) write(size_ > 0 ? ending_ : "");  // It had this much room before.
    errno = cause;
    fail_on_file("write", path_);
  }
  size_ += static_cast<int64_t>(text.size());
}

void GrowingFile::finish(const std::string& ending) {
  // A network file system may report a full disk only now.
  if (!write(ending) || (is_regular_ && fsync(descriptor_) != 0 && errno != EINVAL))
    fail_on_file("write", path_);
}

}  // namespace tcbench
