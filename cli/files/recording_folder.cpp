#include "cli/files/recording_folder.h"

#include <algorithm>
#include <filesystem>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"
#include "load/container/dump_file.h"
#include "load/container/file_role.h"
#include "model/recording.h"

namespace etinspect {
namespace {

constexpr std::string_view kColdFolder = "cold";

bool has_recording_file(const std::filesystem::path& folder) {
  std::error_code missing;
  return std::filesystem::is_regular_file(folder / kRecordingFile, missing);
}

/// Sorts as `name` does with its numbers compared by value.
std::string with_padded_numbers(std::string_view name) {
  constexpr std::size_t kWidth = 20;
  std::string padded;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (is_digit(name[i]) && (i == 0 || !is_digit(name[i - 1]))) {
      const std::size_t digits = std::min(name.find_first_not_of("0123456789", i), name.size()) - i;
      padded.append(kWidth - std::min(kWidth, digits), '0');
    }
    padded += name[i];
  }
  return padded;
}

bool has_dump_file(const std::string& folder) {
  return std::ranges::any_of(files_in(folder), [](const std::string& path) {
    return within(path, [&] {
      const Bytes file = Bytes::of_file(path);
      const FileRole role = role_of(file);
      return role == FileRole::kDump || (role == FileRole::kUnknown && holds_dump(file));
    });
  });
}

}  // namespace

bool is_cold_dump(const std::string& path) {
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  return folder.filename() == kColdFolder && !has_recording_file(folder) &&
         has_recording_file(folder.parent_path());
}

std::optional<std::string> recording_file_beside(const std::string& path) {
  std::filesystem::path folder = std::filesystem::path(path).parent_path();
  if (is_cold_dump(path)) folder = folder.parent_path();
  if (path == "-" || !has_recording_file(folder)) return std::nullopt;
  return (folder / kRecordingFile).string();
}

std::optional<std::string> cold_part_of(const std::string& operand) {
  const std::filesystem::path path(operand);
  std::error_code missing;
  const bool is_folder = std::filesystem::is_directory(path, missing);
  const std::filesystem::path cold =
      is_folder ? path / kColdFolder : path.parent_path() / kColdFolder / path.filename();
  if (operand == "-" || !std::filesystem::exists(cold, missing) ||
      std::filesystem::is_directory(cold, missing) != is_folder ||
      (is_folder && files_in(cold.string()).empty()))
    return std::nullopt;
  return cold.string();
}

std::optional<PairFolders> pair_folders_in(const std::string& path) {
  const std::filesystem::path base = std::filesystem::path(path) / "base";
  const std::filesystem::path changed = std::filesystem::path(path) / "new";
  std::error_code missing;
  if (!std::filesystem::is_directory(base, missing) || !std::filesystem::is_directory(changed, missing))
    return std::nullopt;
  return PairFolders{base.string(), changed.string()};
}

std::vector<std::string> recording_folders_in(const std::string& path) {
  std::error_code missing;
  if (path == "-" || !std::filesystem::is_directory(path, missing) || pair_folders_in(path) ||
      has_dump_file(path))
    return {};
  std::vector<std::string> folders;
  for (const auto& entry : std::filesystem::directory_iterator(path, missing)) {
    const std::string name = entry.path().filename().string();
    if (entry.is_directory(missing) && !name.starts_with('.') && name != kColdFolder)
      folders.push_back(entry.path().string());
  }
  std::ranges::sort(folders, {},
                    [](const std::string& folder) { return std::pair(with_padded_numbers(folder), folder); });
  return folders;
}

}  // namespace etinspect
