// A file is told by its content. Its name matters only when the content is gone: a process that crashed
// leaves an empty or damaged file among the dumps, and passing over that would hide the crash.
#include "cli/files/folder_contents.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "cli/files/recording_folder.h"
#include "load/container/c_array.h"
#include "load/container/dump_file.h"
#include "load/container/encodings.h"
#include "load/container/file_kind.h"
#include "load/container/file_role.h"

namespace etinspect {
namespace {

/// The file's name in lower case, less any ".gz".
std::string plain_name(const std::string& path) {
  std::string name = lower(std::filesystem::path(path).filename().string());
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  return name;
}

std::string extension_of(const std::string& path) {
  return std::filesystem::path(plain_name(path)).extension().string();
}

/// "run_.log" for "run_12.log".
std::string series_of(const std::string& path) {
  std::string name = plain_name(path);
  std::erase_if(name, is_digit);
  return name;
}

/// What the names of a folder's sound dumps look like.
class DumpNames {
 public:
  void add(const std::string& path, bool is_binary) {
    series_.insert(series_of(path));
    extensions_.insert(extension_of(path));
    if (is_binary) binary_extensions_.insert(extension_of(path));
  }

  /// For a file whose content is something else. "run3.txt" belongs with "run1.txt", and "run.txt" does not.
  [[nodiscard]] bool should_be_dump(const std::string& path, bool is_empty) const {
    const bool is_numbered = series_of(path) != plain_name(path);
    return lists(".etdp .etdump", extension_of(path)) || (is_numbered && series_.contains(series_of(path))) ||
           (is_empty && binary_extensions_.contains(extension_of(path)));
  }

  /// For a file whose content cannot be had, such as a dangling link.
  [[nodiscard]] bool may_be_input(const std::string& path) const {
    return should_be_dump(path, true) || extensions_.contains(extension_of(path)) ||
           lists(".pte .bpte .ptd", extension_of(path)) || contains(plain_name(path), "etrecord") ||
           contains(plain_name(path), "etdump");
  }

 private:
  std::set<std::string> series_;
  std::set<std::string> extensions_;
  std::set<std::string> binary_extensions_;
};

void add_unless_copy(std::vector<std::string>& paths, const std::string& path, const ReadFile& read) {
  // Two different files are enough to show that there is no single one.
  if (paths.size() != 1 || !within(path, [&] { return has_same_content(read(paths.front()), read(path)); }))
    paths.push_back(path);
}

}  // namespace

bool has_same_content(const Bytes& first, const Bytes& second) {
  return first.view() == second.view() || unwrap_binary(first).view() == unwrap_binary(second).view();
}

FolderContents contents_of_folder(const std::string& folder, const ReadFile& read) {
  FolderContents found;
  DumpNames names;
  std::vector<std::string> wrapped_programs;
  std::vector<std::string> others;
  std::vector<std::string> unreadable = dangling_links_in(folder);
  for (const std::string& path : files_in(folder)) {
    Bytes file;
    try {
      file = read(path);
    } catch (const Error&) {
      unreadable.push_back(path);
      continue;
    }
    const FileRole role = role_of(file);
    if (role == FileRole::kRecord) {
      add_unless_copy(found.records, path, read);
    } else if (role == FileRole::kWeights) {
      // The program that needs it finds it.
    } else if (role == FileRole::kProgram && !is_text(decode_text(file.slice(0, 64)).view())) {
      add_unless_copy(found.programs, path, read);
    } else if (role == FileRole::kProgram || role == FileRole::kBundledProgram) {
      add_unless_copy(wrapped_programs, path, read);
    } else if (role == FileRole::kDump || holds_dump(file) || holds_counters(file)) {
      found.dumps.push_back(path);
      names.add(path, role == FileRole::kDump);
    } else {
      (kind_of(file.view()) == FileKind::kLfsPointer ? unreadable : others).push_back(path);
    }
    file.release_pages();
  }
  // A bundle or a C array beside a .pte is that program again.
  if (found.programs.empty()) found.programs = wrapped_programs;
  const bool has_nothing = found.dumps.empty() && found.records.size() != 1 && found.programs.size() != 1;
  for (const std::string& path : others) {
    if (names.should_be_dump(path, read(path).size() == 0)) found.dumps.push_back(path);
  }
  for (const std::string& path : unreadable) {
    std::error_code no_link;
    const std::string target = std::filesystem::read_symlink(path, no_link).string();
    if (has_nothing || names.may_be_input(path) || (!target.empty() && names.may_be_input(target))) {
      const Bytes pointer = read(path);
      within(path, [&] { refuse_kind(pointer.view(), "an input"); });
    }
  }
  if (has_nothing && found.dumps.empty()) {
    if (const std::optional<PairFolders> pair = pair_folders_in(folder))
      fail("{}: holds two builds; name one of them, {} or {}", folder, pair->base, pair->changed);
    fail("{}: is a directory with no dump in it, nor just one program or ETRecord", folder);
  }
  return found;
}

}  // namespace etinspect
