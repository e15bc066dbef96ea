// The layout of the folders that the recorder writes.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace etinspect {

/// Whether the dump at `path` is in a recording's cold/ folder, which holds each process's load and warm-up.
bool is_cold_dump(const std::string& path);

/// The recording.json that applies to the dump at `path`: its folder's, or for a cold dump the one above.
std::optional<std::string> recording_file_beside(const std::string& path);

/// What in cold/ goes with an operand: that whole folder for a folder, and for a dump the file of its name.
std::optional<std::string> cold_part_of(const std::string& operand);

struct PairFolders {
  std::string base;
  std::string changed;
};

/// `path`/base and `path`/new, if both are folders.
std::optional<PairFolders> pair_folders_in(const std::string& path);

/// The folders inside `path`, with numbers in their names in order: v9 before v10. Empty if `path` is no
/// folder, or is itself a recording or a pair.
std::vector<std::string> recording_folders_in(const std::string& path);

}  // namespace etinspect
