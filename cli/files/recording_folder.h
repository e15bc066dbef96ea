// The layout of the folders that the recorder writes.
#pragma once

#include <optional>
#include <string>

namespace etinspect {

/// The recording.json that applies to the dump at `path`, if its folder has one.
std::optional<std::string> recording_file_beside(const std::string& path);

struct PairFolders {
  std::string base;
  std::string changed;
};

/// `path`/base and `path`/new, if both are folders.
std::optional<PairFolders> pair_folders_in(const std::string& path);

}  // namespace etinspect
