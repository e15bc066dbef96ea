// An ETRecord is a zip. A graph is saved as `<name>/<method>`, or as plain `<name>` for the edge graph
// before release 1.2 and for the ATen graph. Its weights are in entries that add a suffix to that.
#include "load/etrecord/record_loader.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/diagnostic_kinds.h"
#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"
#include "load/container/encodings.h"
#include "load/container/file_kind.h"
#include "load/etrecord/graph_builder.h"
#include "load/etrecord/instruction_maps.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

constexpr std::string_view kTransformedGraph = "edge_after_transform";

/// Whether the entry holds a graph's weights or constants. A method may itself be called `get_constants`, so
/// the suffix counts only if the entry without it exists too.
bool is_data_of_graph(const ZipArchive& archive, const std::string& entry) {
  constexpr std::array<std::string_view, 3> kSuffixes = {"_state_dict", "_constants", "_example_inputs"};
  return std::ranges::any_of(kSuffixes, [&](std::string_view suffix) {
    return entry.ends_with(suffix) && archive.has(entry.substr(0, entry.size() - suffix.size()));
  });
}

std::vector<std::string> graph_entries(const ZipArchive& archive) {
  return filtered(archive.names(), [&](const std::string& entry) {
    const bool named_like_graph = contains(entry, "/") || entry == kEdgeGraph || entry == "exported_program";
    return named_like_graph && !is_data_of_graph(archive, entry);
  });
}

std::size_t handles_without_node(const Method& method, const Graph& graph) {
  std::set<DebugHandle> missing;
  for (const auto& [id, instruction] : method.plan.instructions)
    missing.insert(instruction.handles.begin(), instruction.handles.end());
  for (const Node& node : graph.nodes) {
    if (node.handle) missing.erase(*node.handle);
  }
  return missing.size();
}

/// Whether the transform passes gave some node of the original model a debug handle that it did not have
/// before.
bool was_renumbered(const Graph& edge, const Graph& transformed) {
  std::map<std::string_view, std::set<std::optional<DebugHandle>>> earlier;
  for (const Node& node : edge.nodes) earlier[node.origin].insert(node.handle);
  return std::ranges::any_of(transformed.nodes, [&](const Node& node) {
    const auto found = earlier.find(node.origin);
    return node.handle && !node.origin.empty() && !is_quantization(node) && found != earlier.end() &&
           !found->second.contains(node.handle);
  });
}

class RecordLoader {
 public:
  explicit RecordLoader(EtRecord& record) : record_(record), archive_(record.archive, kRecordMark) {}

  void load(const std::string& graph_name) {
    if (!archive_.has(std::string(kRecordMark))) refuse_kind(record_.archive.view(), "an ETRecord");
    const std::vector<std::string> chosen = choose_entries(graph_name);
    record_.methods = read_instruction_maps(archive_);
    if (record_.methods.empty()) {
      record_.diagnostics.add(coded("old-record"),
                              record_.name + " has empty maps, so no event can be linked to its graph");
    }
    const bool has_one_method = record_.methods.size() == 1 && chosen.size() == 1;
    for (const std::string& entry : chosen) {
      const std::string saved_as(contains(entry, "/") ? after_last(entry, "/") : "forward");
      // If a model has just one method, its graph is saved as `forward`, whatever the maps call the method.
      Method& method = has_one_method ? record_.methods.front() : method_named(saved_as);
      method.graph = read_graph(entry, method);
      const std::string transformed = fmt::format("{}/{}", kTransformedGraph, saved_as);
      if (graph_name.empty() && archive_.has(transformed)) use_graph_if_it_fits_better(transformed, method);
    }
  }

 private:
  [[nodiscard]] std::vector<std::string> choose_entries(const std::string& graph_name) const {
    const std::vector<std::string> saved = graph_entries(archive_);
    const std::string wanted = graph_name.empty() ? std::string(kEdgeGraph) : graph_name;
    std::vector<std::string> chosen = filtered(
        saved, [&](const std::string& entry) { return entry == wanted || entry.starts_with(wanted + "/"); });
    if (chosen.empty() && graph_name.empty())
      fail("holds no edge graph; saving it probably failed midway, so export it again");
    if (chosen.empty()) fail("holds no graph '{}'; it has {}", graph_name, join(saved, ", "));
    return chosen;
  }

  Method& method_named(const std::string& name) {
    const auto found = std::ranges::find(record_.methods, name, &Method::name);
    return found != record_.methods.end() ? *found : record_.methods.emplace_back(Method{name});
  }

  Graph read_graph(const std::string& entry, Method& method) {
    const Bytes text = archive_.read(entry);
    return within(entry, [&] {
      const SavedProgram program = parse_program(text.view());
      // The exporter always saves the transformed graph late. The user cannot change that, so there is no
      // warning for it.
      if (was_saved_late(program.graph) && !entry.starts_with(kTransformedGraph)) {
        record_.diagnostics.add(
            coded("late-graph"),
            record_.name +
                " holds a graph saved after to_executorch() overwrote its debug handles; "
                "they were restored. Export with generate_etrecord=True to avoid this, or where the "
                "script is not yours, as with Arm's aot_arm_compiler, pass --ignore-warning "
                "late-graph");
      }
      if (program.schema_major.value_or(-1) < 0) drop_partition_handles();
      return build_graph(program, method.plan.instructions);
    });
  }

  /// Removes the handles of every delegate call, with a warning. Through release 0.3 a delegate call lists
  /// the handles of the graph around it, not its own.
  void drop_partition_handles() {
    for (Method& method : record_.methods) {
      for (auto& [id, instruction] : method.plan.instructions) {
        if (!instruction.backend) continue;
        instruction.handles.clear();
        record_.diagnostics.add(
            coded("old-record"),
            record_.name +
                " is from ExecuTorch 0.3 or earlier, which saved "
                "wrong handles for delegate calls; those calls get no module or source line");
      }
    }
  }

  /// Uses the transformed graph in place of the edge graph if it fits the maps better. The maps are made
  /// after the transform passes, which can add nodes or, as QNN's do, renumber them all.
  void use_graph_if_it_fits_better(const std::string& entry, Method& method) {
    Graph transformed = read_graph(entry, method);
    const std::size_t before = handles_without_node(method, method.graph);
    const std::size_t after = handles_without_node(method, transformed);
    if (after < before || (after == before && was_renumbered(method.graph, transformed)))
      method.graph = std::move(transformed);
  }

  EtRecord& record_;
  ZipArchive archive_;
};

}  // namespace

EtRecord load_record(const std::string& name, const Bytes& file, const std::string& graph_name) {
  return within(name, [&] {
    EtRecord record{.name = name, .archive = gunzip_if_gzipped(file)};
    if (!is_zip(record.archive.view())) refuse_kind(record.archive.view(), "an ETRecord");
    RecordLoader(record).load(graph_name);
    return record;
  });
}

}  // namespace etinspect
