#include "cli/files/recording_folder.h"

#include <filesystem>

#include "model/recording.h"

namespace etinspect {

std::optional<std::string> recording_file_beside(const std::string& path) {
  const std::filesystem::path file = std::filesystem::path(path).parent_path() / kRecordingFile;
  std::error_code missing;
  if (path == "-" || !std::filesystem::is_regular_file(file, missing)) return std::nullopt;
  return file.string();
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
