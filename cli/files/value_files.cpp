#include "cli/files/value_files.h"

#include <filesystem>
#include <optional>

#include "base/lists.h"

#include "model/recording.h"
#include "numerics/recorded_inputs.h"

namespace etinspect {
namespace {

// The recorder's files, in the folder `values` of a recording.
constexpr std::string_view kValuesFolder = "values";
constexpr std::string_view kValuesDump = "values.etdp";
constexpr std::string_view kTappedProgram = "tapped.pte";
constexpr std::string_view kSavedArguments = "inputs.npz";
constexpr std::string_view kSavedResults = "results.npz";

bool is_file_at(const std::filesystem::path& path) {
  std::error_code missing;
  return std::filesystem::is_regular_file(path, missing);
}

bool is_folder_at(const std::string& path) {
  std::error_code missing;
  return path != "-" && std::filesystem::is_directory(path, missing);
}

std::string buffer_beside(const std::string& dump) {
  return std::filesystem::path(dump).replace_extension(".bin").generic_string();
}

RecordedInputs read_recorded_inputs(Inputs& inputs, const std::filesystem::path& folder) {
  const auto archive = [&](std::string_view name) -> std::optional<NpzReader> {
    const std::string path = (folder / name).generic_string();
    if (!is_file_at(path)) return std::nullopt;
    return NpzReader(path, inputs.read(path));
  };
  const std::string index = (folder / kRecordingFile).generic_string();
  const Bytes text = inputs.read(index);
  RecordedInputs recorded{within(index, [&] { return parse_values_index(text.view()); })};
  recorded.arguments = archive(kSavedArguments);
  recorded.results = archive(kSavedResults);
  return recorded;
}

LoggedBuild read_dumps_and_buffer(Inputs& inputs, const Source& source, const std::string& debug_buffer) {
  LoggedBuild build{inputs.read_profile(source)};
  build.runs = inputs.read_values(build.profile, debug_buffer);
  return build;
}

}  // namespace

LoggedBuild read_logged_build(Inputs& inputs, const Source& given, const std::string& debug_buffer) {
  const std::vector<std::string> folders = filtered(given.dumps, is_folder_at);
  Source source = inputs.resolve(given);
  if (folders.empty() || !debug_buffer.empty()) return read_dumps_and_buffer(inputs, source, debug_buffer);
  const std::filesystem::path folder = folders.front();
  const std::filesystem::path values = is_file_at(folder / kValuesDump) ? folder : folder / kValuesFolder;
  const bool is_recorders = is_file_at(values / kValuesDump) && is_file_at(values / kRecordingFile);
  const std::vector<std::string> with_buffers =
      is_recorders ? std::vector{(values / kValuesDump).generic_string()}
                   : filtered(source.dumps, [](const std::string& dump) {
                       return buffer_beside(dump) != dump && is_file_at(buffer_beside(dump));
                     });
  if (with_buffers.empty()) return read_dumps_and_buffer(inputs, source, "");
  const auto is_named = [&](const std::string& path) { return std::ranges::count(given.dumps, path) > 0; };
  if (folders.size() > 1 || with_buffers.size() > 1 || std::ranges::any_of(source.dumps, is_named)) {
    fail("{}: values are read from one folder, or one dump with its --debug-buffer, at a time",
         with_buffers.size() > 1 ? first_few(with_buffers, 2) : first_few(given.dumps, 2));
  }
  source.dumps = with_buffers;
  if (given.program.empty() && !is_named(source.program) && is_recorders &&
      is_file_at(values / kTappedProgram))
    source.program = (values / kTappedProgram).generic_string();
  LoggedBuild build = read_dumps_and_buffer(inputs, source, buffer_beside(with_buffers.front()));
  if (is_recorders) add_recorded_inputs(build.runs, build.profile, read_recorded_inputs(inputs, values));
  return build;
}

}  // namespace etinspect
