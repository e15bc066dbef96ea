#include "cli/files/operands.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/os.h"
#include "load/container/file_role.h"

namespace etinspect {
namespace {

namespace fs = std::filesystem;

/// The files that claim to be the record, or the program.
class Claims {
 public:
  Claims(std::string& chosen, std::string_view plural) : chosen_(chosen), plural_(plural) {}

  void add_named(const std::string& path) {
    if (!chosen_.empty() && !is_same_file(chosen_, path))
      fail("{} and {} are both {}; give one", input_name(chosen_), input_name(path), plural_);
    chosen_ = path;
  }

  void add_found(const std::vector<std::string>& paths) {
    if (paths.size() == 1) found_.push_back(paths.front());
  }

  /// Several folders may each hold a copy.
  void settle(const ReadFile& read) {
    if (!chosen_.empty() || found_.empty()) return;
    for (const std::string& path : found_) {
      if (!is_same_file(path, found_.front()) && read(path).view() != read(found_.front()).view())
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

using FilesByRole = std::map<FileRole, std::vector<std::string>>;

/// "run_.log" for "run_12.log".
std::string without_digits(const std::string& path) {
  std::string name = fs::path(path).filename().string();
  std::erase_if(name, [](char c) { return c >= '0' && c <= '9'; });
  return name;
}

/// A process that crashed leaves an empty or damaged file among the dumps, and leaving that out would hide
/// the crash. As a dump, it is refused with its cause.
void add_spoilt_dumps(FilesByRole& files, const std::set<fs::path>& dump_extensions, const ReadFile& read) {
  std::vector<std::string>& dumps = files[FileRole::kDump];
  std::set<std::string> series;
  for (const std::string& path : dumps) series.insert(without_digits(path));
  for (const std::string& path : files[FileRole::kUnknown]) {
    const fs::path extension = fs::path(path).extension();
    if (series.contains(without_digits(path)) || extension == ".etdp" || extension == ".etdump" ||
        (read(path).size() == 0 && dump_extensions.contains(extension)))
      dumps.push_back(path);
  }
}

FilesByRole contents_of(const std::string& folder, const ReadFile& read) {
  FilesByRole files;
  std::set<fs::path> dump_extensions;
  for (const std::string& path : files_in(folder)) {
    const Bytes file = read(path);
    FileRole role = role_of(file);
    if (role == FileRole::kDump) dump_extensions.insert(fs::path(path).extension());
    if (role == FileRole::kUnknown && within(path, [&] { return hides_dump(file); })) role = FileRole::kDump;
    files[role].push_back(path);
    file.release_pages();
  }
  add_spoilt_dumps(files, dump_extensions, read);
  // A bundle beside a program is that program again.
  if (files[FileRole::kProgram].empty()) files[FileRole::kProgram] = files[FileRole::kBundledProgram];
  if (files[FileRole::kDump].empty() && files[FileRole::kRecord].size() != 1 &&
      files[FileRole::kProgram].size() != 1)
    fail("{}: is a directory with no dump in it, nor just one program or ETRecord", folder);
  return files;
}

}  // namespace

Source sort_operands(const Source& given, const ReadFile& read) {
  Source sorted = given;
  sorted.dumps.clear();
  Claims record(sorted.record, "ETRecords");
  Claims program(sorted.program, "programs");
  // If an option names the wrong kind of file, the two are likely swapped, which the dump's reader says.
  const auto may_claim = [&](const std::string& option) {
    return option.empty() || role_of(read(option)) != FileRole::kDump;
  };
  for (const std::string& path : os::expand_wildcards(given.dumps)) {
    if (std::error_code missing; path != "-" && fs::is_directory(path, missing)) {
      FilesByRole files = contents_of(path, read);
      std::ranges::copy(files[FileRole::kDump], std::back_inserter(sorted.dumps));
      record.add_found(files[FileRole::kRecord]);
      program.add_found(files[FileRole::kProgram]);
      continue;
    }
    const FileRole role = role_of(read(path));
    if (role == FileRole::kRecord && may_claim(given.record)) {
      record.add_named(path);
    } else if ((role == FileRole::kProgram || role == FileRole::kBundledProgram) &&
               may_claim(given.program)) {
      program.add_named(path);
    } else {
      sorted.dumps.push_back(path);
    }
  }
  record.settle(read);
  program.settle(read);
  return sorted;
}

}  // namespace etinspect
