#pragma once

#include <istream>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/files/input_use.h"
#include "cli/files/operands.h"
#include "cli/progress.h"

#include "numerics/values.h"
#include "program/described_program.h"

namespace etinspect {

/// Reads everything that a command takes in, and remembers what was read.
class Inputs {
 public:
  Inputs(const InputOptions& options, std::istream& in, Progress& progress)
      : options_(options), in_(in), progress_(progress) {}

  /// `-` is standard input. Errors name the file. Each is opened once, so a pipe can be asked for twice.
  Bytes read(const std::string& path);
  /// Tells the operands apart by their content and lists the folders among them, so that `dumps` holds only
  /// dumps. Resolving twice changes nothing.
  Source resolve(const Source& source);
  const Source& resolved();
  /// Each ETRecord and program is parsed once, even if both builds of a diff use it.
  std::shared_ptr<const EtRecord> read_record(const std::string& path);
  std::shared_ptr<const Program> read_program(const std::string& path);
  /// What the recording.json beside the file at `path` says; null without one.
  std::shared_ptr<const Recording> read_recording_beside(const std::string& path);
  /// The command's program, with its ETRecord if one was given.
  DescribedProgram read_described_program();
  /// Like `read_described_program`, for a command that reads no dump. Dumps in a folder are passed over.
  DescribedProgram read_program_alone(std::string_view command);
  /// Resolves `given`, reads the dumps in parallel with the ETRecord and the program, and links them.
  Profile read_profile(const Source& given);
  Profile read_profile() { return read_profile(resolved()); }
  /// From now on, a log with NPU counters and no dump is read as sessions without runs. A gate can use those.
  void accept_counter_logs() { accepts_counter_logs_ = true; }
  /// `debug_buffer` may be empty.
  std::vector<RunValues> read_values(const Profile& profile, const std::string& debug_buffer);

  /// The methods that --method and --only name, or all of them, for a command that was given no dump.
  std::vector<const ProgramMethod*> choose_methods(const Program& program);

  /// For a command that takes its runs from a runner's log, so that --runs and --warmup act without a dump.
  void note_runs_from_log() { use_.has_dumps = use_.has_token_phases = true; }
  [[nodiscard]] const InputUse& use() const { return use_; }
  /// About the files themselves, whichever report is made from them.
  [[nodiscard]] const Diagnostics& diagnostics() const { return diagnostics_; }
  /// Marks a file as an input that no output may overwrite, even if it is never read.
  void mention(const std::string& path) { paths_.push_back(path == "-" ? "/dev/stdin" : path); }
  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }

 private:
  Bytes open(const std::string& path);
  /// Without copies.
  std::vector<Dump> read_dumps(const Source& source);
  /// If the file is the log of a run that failed before it wrote a dump, fails and says where in the model.
  void refuse_log_of_failure(const std::string& path, const Source& source);
  /// The profile of the cold/ dumps that go with `source`; null if there are none.
  std::shared_ptr<const Profile> read_cold(const Source& source, const Profile& timed,
                                           const LinkOptions& options);

  const InputOptions& options_;
  std::istream& in_;
  Progress& progress_;
  std::vector<std::string> paths_;
  InputUse use_;
  bool accepts_counter_logs_ = false;
  std::optional<Source> resolved_;
  std::map<std::string, Bytes> files_;
  std::map<std::string, std::shared_ptr<const EtRecord>> records_;
  std::map<std::string, std::shared_ptr<const Program>> programs_;
  std::map<std::string, std::shared_ptr<const Recording>> recordings_by_folder_;
  /// The .ptd files among the operands, by the path of their program.
  std::map<std::string, std::vector<std::string>> named_weight_files_;
  Diagnostics diagnostics_;
  /// For a resolved source's dumps, the files and folders under cold/ that go with its operands.
  std::map<std::vector<std::string>, std::vector<std::string>> cold_parts_;
};

}  // namespace etinspect
