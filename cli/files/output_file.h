#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

namespace etinspect {

/// Written beside its target and renamed over it on `commit`, so that a failure leaves the target as it was.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  std::ostream& stream() { return stream_; }
  /// Fails if any write did.
  void close();
  /// After `close`, the first bytes that were written; nothing for a device or a pipe.
  [[nodiscard]] std::optional<std::string> start() const;
  void commit();

 private:
  std::string path_;
  std::filesystem::path target_;
  /// Empty for a device or a pipe, which is written in place.
  std::string temporary_;
  std::ofstream stream_;
};

}  // namespace etinspect
