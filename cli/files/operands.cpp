#include "cli/files/operands.h"

#include <algorithm>
#include <filesystem>

#include "base/os/system.h"
#include "cli/files/folder_contents.h"
#include "load/container/file_role.h"

namespace etinspect {
namespace {

namespace fs = std::filesystem;

/// Chooses the one ETRecord, or the one program. A file that is named comes before any found in a folder.
class FileChoice {
 public:
  FileChoice(std::string& chosen, std::string_view plural) : chosen_(chosen), plural_(plural) {}

  void add_named(const std::string& path) {
    if (!chosen_.empty() && !is_same_file(chosen_, path))
      fail("{} and {} are both {}; give one", input_name(chosen_), input_name(path), plural_);
    chosen_ = path;
  }

  void add_found(const std::vector<std::string>& paths) {
    if (paths.size() == 1) found_.push_back(paths.front());
  }

  /// Takes the file found in the folders, which may each hold a copy of it.
  void choose_among_found(const ReadFile& read) {
    if (!chosen_.empty() || found_.empty()) return;
    for (const std::string& path : found_) {
      if (!is_same_file(path, found_.front()) && !has_same_content(read(path), read(found_.front())))
        fail("{} and {} are different {}, so these folders cannot be pooled; name the one to use",
             found_.front(), path, plural_);
    }
    chosen_ = found_.front();
  }

 private:
  static bool is_same_file(const std::string& first, const std::string& second) {
    std::error_code missing;
    return first == second || fs::equivalent(first, second, missing);
  }

  std::string& chosen_;
  std::string_view plural_;
  std::vector<std::string> found_;
};

}  // namespace

Source sort_operands(const Source& given, const ReadFile& read) {
  Source sorted = given;
  sorted.dumps.clear();
  FileChoice record(sorted.record, "ETRecords");
  FileChoice program(sorted.program, "programs");
  // If an option names the wrong kind of file, the two are likely swapped, which the dump's reader says.
  const auto may_stand_for = [&](const std::string& option) {
    return option.empty() || role_of(read(option)) != FileRole::kDump;
  };
  for (const std::string& path : os::expand_wildcards(given.dumps)) {
    if (std::error_code missing; path != "-" && fs::is_directory(path, missing)) {
      const FolderContents files = contents_of_folder(path, read);
      std::ranges::copy(files.dumps, std::back_inserter(sorted.dumps));
      record.add_found(files.records);
      program.add_found(files.programs);
      continue;
    }
    const FileRole role = role_of(read(path));
    if (role == FileRole::kRecord && may_stand_for(given.record)) {
      record.add_named(path);
    } else if ((role == FileRole::kProgram || role == FileRole::kBundledProgram) &&
               may_stand_for(given.program)) {
      program.add_named(path);
    } else {
      sorted.dumps.push_back(path);
    }
  }
  record.choose_among_found(read);
  program.choose_among_found(read);
  return sorted;
}

}  // namespace etinspect
