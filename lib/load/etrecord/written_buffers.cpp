#include "load/etrecord/written_buffers.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/error.h"
#include "load/container/file_kind.h"
#include "load/container/zip_archive.h"
#include "load/etrecord/graph_json.h"

namespace etinspect {
namespace {

std::optional<std::string> edge_graph_entry(const ZipArchive& archive, std::string_view method,
                                            bool is_only) {
  std::vector<std::string> entries = {fmt::format("{}/{}", kEdgeGraph, method)};
  // An only method is saved as `forward`, and before release 1.2 with no name.
  if (is_only) entries.push_back(fmt::format("{}/forward", kEdgeGraph));
  if (is_only || method == "forward") entries.emplace_back(kEdgeGraph);
  const auto found =
      std::ranges::find_if(entries, [&](const std::string& each) { return archive.has(each); });
  return found == entries.end() ? std::nullopt : std::optional(*found);
}

std::vector<WrittenBuffer> written_buffers_in(const SavedProgram& program) {
  const std::set<std::string_view> written = program.written_buffers();
  const std::map<std::string, TensorType> types(program.graph.types.begin(), program.graph.types.end());
  std::vector<WrittenBuffer> buffers;
  for (std::size_t i = 0; i < std::min(program.graph.inputs.size(), program.input_specs.size()); ++i) {
    const std::string& name = program.input_specs[i].buffer;
    if (!written.contains(name)) continue;
    for (const std::string& placeholder : program.graph.inputs[i].values) {
      if (const auto type = types.find(placeholder); type != types.end())
        buffers.push_back({name, placeholder, type->second});
    }
  }
  return buffers;
}

}  // namespace

std::vector<WrittenBuffer> read_written_buffers(const EtRecord& record, std::string_view method) {
  return within(record.name, [&] {
    ZipArchive archive(record.archive, kRecordMark);
    const std::optional<std::string> entry = edge_graph_entry(archive, method, record.methods.size() == 1);
    return entry ? written_buffers_in(parse_program(archive.read(*entry).view()))
                 : std::vector<WrittenBuffer>();
  });
}

}  // namespace etinspect
