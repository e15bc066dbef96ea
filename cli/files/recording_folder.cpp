#include "cli/files/recording_folder.h"

#include <filesystem>

#include "base/bytes.h"
#include "model/recording.h"

namespace etinspect {
namespace {

constexpr std::string_view kColdFolder = "cold";

bool has_recording_file(const std::filesystem::path& folder) {
  std::error_code missing;
  return std::filesystem::is_regular_file(folder / kRecordingFile, missing);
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

}  // namespace etinspect
