#include "cli/files/weight_files.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/lists.h"
#include "base/os/system.h"
#include "base/text.h"
#include "load/container/file_role.h"
#include "load/pte/weight_file.h"

namespace etinspect {
namespace {

/// "model.ptd" for "out/model.pte.gz".
std::string namesake_of(const std::string& program_path) {
  std::filesystem::path name = std::filesystem::path(program_path).filename();
  if (name.extension() == ".gz") name = name.stem();
  return name.replace_extension(".ptd").string();
}

/// A program does not name its .ptd, so the files beside it are tried, the likeliest first.
std::vector<std::string> find_beside(Program& program, const std::string& program_path,
                                     const ReadFile& read) {
  const std::string namesake = namesake_of(program_path);
  const auto is_namesake = [&](const std::string& path) {
    const std::string name = std::filesystem::path(path).filename().string();
    return name == namesake || name == namesake + ".gz";
  };
  const std::string folder = std::filesystem::path(program_path).parent_path().string();
  std::vector<std::string> paths;
  try {
    paths = files_in(folder.empty() ? "." : folder);
  } catch (const Error&) {
    // A folder may let its files be read and not be listed.
  }
  std::ranges::stable_sort(paths, {}, [&](const std::string& path) {
    return is_namesake(path) ? 0 : path.ends_with(".ptd") ? 1 : 2;
  });
  std::vector<std::string> expected;
  std::vector<std::string> problems;
  for (const std::string& path : paths) {
    if (std::ranges::none_of(program.weights, &Weight::is_missing)) return {};
    try {
      // Opened apart from `read`, which would count a stray file among the inputs.
      if (!is_namesake(path) && role_of(Bytes::of_file(path)) != FileRole::kWeights) continue;
      if (add_found_weight_file(program, load_weight_file(path, read(path))) || is_namesake(path))
        expected.push_back(path);
    } catch (const Error& error) {
      if (is_namesake(path)) problems.emplace_back(error.what());
    }
  }
  const std::string missing = describe_missing_weights(program, expected);
  if (missing.empty()) return {};
  // A program with no .ptd beside it is no mistake: it knows the sizes of its weights.
  if (!expected.empty()) problems.push_back(missing);
  return problems;
}

}  // namespace

std::vector<std::string> attach_weight_files(Program& program, const std::string& program_path,
                                             const std::vector<std::string>& named, const ReadFile& read) {
  if (!named.empty())
    return add_named_weight_files(program, mapped(named, [&](const std::string& path) {
                                    return load_weight_file(input_name(path), read(path));
                                  }));
  if (program_path == "-" || os::names_stream(program_path) ||
      std::ranges::none_of(program.weights, &Weight::is_missing))
    return {};
  return find_beside(program, program_path, read);
}

}  // namespace etinspect
