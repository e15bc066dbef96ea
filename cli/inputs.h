#pragma once

#include <istream>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/options.h"
#include "cli/progress.h"
#include "numerics/values.h"

namespace etinspect {

/// A command's way in.
class Inputs {
 public:
  Inputs(const InputOptions& options, std::istream& in, Progress& progress)
      : options_(options), in_(in), progress_(progress) {}

  /// `-` is standard input. Errors name the file.
  Bytes read(const std::string& path);
  /// Each record is read once, however many sides use it.
  std::shared_ptr<const EtRecord> read_record(const std::string& path);
  /// The dumps and the record are read side by side.
  Profile read_profile(const Source& source);
  Profile read_profile() { return read_profile(options_.source); }
  /// `debug_buffer` may be empty.
  std::vector<RunValues> read_values(const Profile& profile, const std::string& debug_buffer);

  /// Counts a file that was named but not needed among the inputs.
  void mention(const std::string& path) { paths_.push_back(path == "-" ? "/dev/stdin" : path); }
  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }

 private:
  const InputOptions& options_;
  std::istream& in_;
  Progress& progress_;
  std::vector<std::string> paths_;
  std::optional<Bytes> standard_input_;
  std::map<std::string, std::shared_ptr<const EtRecord>> records_;
};

/// What messages call the file at `path`.
inline std::string input_name(const std::string& path) { return path == "-" ? "standard input" : path; }

}  // namespace etinspect
