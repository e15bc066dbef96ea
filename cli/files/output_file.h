#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include "base/bytes.h"

namespace etinspect {

/// Writes to a temporary file beside the target, and renames it over the target on `commit`. So a failure
/// leaves the target as it was.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  std::ostream& stream() { return stream_; }
  /// Fails if any write did.
  void close();
  void commit();

  /// True for a device or a pipe, which is written in place.
  [[nodiscard]] bool is_stream() const { return temporary_.empty(); }
  /// The absolute path of the file, with symbolic links followed.
  [[nodiscard]] const std::filesystem::path& target() const { return target_; }
  /// What was written. Call it between `close` and `commit`, and not for a stream.
  [[nodiscard]] Bytes content() const { return Bytes::of_file(temporary_); }

 private:
  std::string path_;
  std::filesystem::path target_;
  std::string temporary_;
  std::ofstream stream_;
};

}  // namespace etinspect
