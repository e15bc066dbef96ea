// An archive's keys are the names of a graph's values, and `output_N` for results, after `method/` if it has
// several methods. `etinspect.save_eager_values` adds:
//
//   @etrecord          the ETRecord whose graphs gave the names, without its weights
//   digest@NAME        for each input of a set, a hash of its arguments
//   output_N@NAME      and its results
#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/lists.h"
#include "base/text.h"
#include "load/etrecord/record_loader.h"
#include "numerics/pairing/pairing.h"
#include "numerics/pairing/pairing_builder.h"
#include "numerics/pairing/value_matching.h"
#include "numerics/quantization.h"
#include "numerics/tensor_survey.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

constexpr std::string_view kGraphsKey = "@etrecord";
constexpr std::string_view kDigestKey = "digest@";

/// Whether the archive seems to be from a float graph with batch norms that the quantized `graph` has folded
/// away. The same name then means different values: the quantized `convolution` includes the norm, and its
/// `getitem_2` is another node's output.
bool has_norms_that_graph_folded(const Graph& graph, const std::vector<std::string>& keys) {
  std::set<std::string_view> names;
  for (const Value& value : graph.values) names.insert(value.name);
  return std::ranges::any_of(graph.nodes, is_quantization) &&
         std::ranges::any_of(keys, [&](std::string_view key) {
           key = after_last(key, "/");
           return key.starts_with("getitem") && !names.contains(key);
         });
}

class ArchivePairer {
 public:
  ArchivePairer(const ValueSide& side, const NpzReader& archive, const EtRecord* record)
      : builder_(side, archive.name()),
        side_(side),
        archive_(archive),
        keys_(archive.keys()),
        record_(record) {
    for (const std::string& key : keys_) {
      if (contains(key, "/")) methods_.emplace(before(key, "/"));
    }
    if (const std::optional<Tensor> saved =
            record == nullptr ? archive.find(std::string(kGraphsKey)) : std::nullopt)
      record_ = &own_record_.emplace(load_record(archive.name(), saved->storage(), ""));
  }

  Pairing pair() {
    std::map<std::string, const RunValues*> last_by_prefix;
    for (const RunValues& run : side_.runs) {
      const RunValues*& last = last_by_prefix[prefix_of(run)];
      if (last == nullptr || (!run.has_only_saved_results && (run.is_inference() || !last->is_inference())))
        last = &run;
    }
    for (const RunValues& run : side_.runs) {
      const RunValues& last = *last_by_prefix.at(prefix_of(run));
      if (run.has_only_saved_results) {
        pair_results_of_input(run);
      } else if (&run == &last && (run.is_inference() || methods_.empty())) {
        pair_run(run);
      } else if (needs_comparing(run, &last)) {
        builder_.add_unmatched(name_of(run), "the archive is of one run; choose it with --runs", true);
      }
    }
    for (const std::string& key : keys_) {
      const bool is_of_other_method =
          contains(key, "/") && !last_by_prefix.contains(std::string(before(key, "/")) + "/");
      if (!used_.contains(key) && !is_of_other_method) add_unused(key);
    }
    return builder_.finish();
  }

 private:
  [[nodiscard]] std::string prefix_of(const RunValues& run) const {
    return run.block->method && methods_.contains(*run.block->method) ? *run.block->method + "/" : "";
  }

  std::optional<Tensor> find(const RunValues& run, const std::string& name) {
    return archive_.find(*used_.insert(prefix_of(run) + name).first);
  }

  void add_unused(const std::string& key) {
    std::string_view name = after_last(key, "/");
    if (consume(name, kDigestKey)) {
      builder_.add_unmatched("the input " + std::string(name), "only the archive has it", true);
    } else if (consume(name, "output_") && all_digits(name)) {
      builder_.add_unmatched(key, "only the archive has that result", true);
    } else if (!contains(name, "@")) {
      builder_.add_unmatched(key,
                             "only the archive has it: it is inside a delegate, a view, or unnamed here");
    }
  }

  void pair_results_of_input(const RunValues& run) {
    const std::string input = run.input ? run.input->name : "";
    const std::optional<Tensor> digest = find(run, std::string(kDigestKey) + input);
    if (!digest) return builder_.add_unmatched(name_of(run), "the archive has no results for it", true);
    builder_.compare_digests(run, digest->storage().view());
    for (const LinkedValue& result : run.values) {
      if (const auto expected = find(run, fmt::format("output_{}@{}", result.index, input))) {
        builder_.pair_with_bare(run, result, *expected);
        expected->storage().release_pages();
      } else {
        builder_.add_unmatched(result, "the archive does not have it", true);
      }
    }
  }

  /// The graph that the keys name, if it is known and is not the run's own.
  [[nodiscard]] const Graph* foreign_graph(const RunValues& run) const {
    if (record_ == nullptr || run.graph() == nullptr) return nullptr;
    const std::vector<Method>& methods = record_->methods;
    const auto found = methods.size() == 1
                           ? methods.begin()
                           : std::ranges::find(methods, run.block->symbols->name, &Method::name);
    if (found == methods.end()) fail("{}: has no method '{}'", record_->name, run.block->symbols->name);
    return is_same_graph(*run.graph(), found->graph) ? nullptr : &found->graph;
  }

  /// The keys under which an archive of the run's own graph may have a value, the closest first.
  static std::vector<std::string> own_keys(const RunValues& run, const LinkedValue& value,
                                           const std::string& saved_as) {
    if (!value.value || saved_as.starts_with("instruction_")) return {saved_as};
    const Graph& graph = *run.graph();
    std::vector<std::string> keys = {saved_as, graph.values[*value.value].name,
                                     graph.values[before_quantization(graph, *value.value)].name};
    if (value.is_tap) keys.insert(keys.begin(), graph.values[stored_value(graph, *value.value, value)].name);
    return keys;
  }

  /// Whether a folded batch norm, here or before it, may have given the value's name another meaning.
  static bool may_be_renamed_by_folding(const Graph& graph, ValueId value) {
    const Value& original = graph.values[before_quantization(graph, value)];
    return original.name.starts_with("getitem") ||
           (original.producer && family_of(graph.nodes[*original.producer].op) == Family::kConvolution);
  }

  void pair_run(const RunValues& run) {
    const Graph* graph = run.graph();
    const auto results =
        static_cast<std::size_t>(std::ranges::count(run.values, ValueRole::kResult, &LinkedValue::role));
    if (archive_.is_lone_array() && results != 1)
      fail("{}: is one array, but the run has {}; save them all with numpy.savez", archive_.name(),
           counted(results, "result"));
    const Graph* foreign = foreign_graph(run);
    const ValueMatch match = foreign != nullptr ? match_values(*graph, *foreign) : ValueMatch();
    const bool has_folded =
        record_ == nullptr && graph != nullptr && has_norms_that_graph_folded(*graph, keys_);
    if (const Graph* named = foreign != nullptr ? foreign : graph) {
      builder_.compare_inputs(
          run, inputs_or_representative(run, representative_inputs(side_)),
          mapped(named->user_inputs, [&](ValueId input) { return find(run, named->values[input].name); }));
    }
    check_first_digest(run);

    const std::vector<std::string> saved_as = archive_keys(run);
    for (std::size_t i = 0; i < run.values.size(); ++i) {
      const LinkedValue& value = run.values[i];
      const bool is_result = value.role == ValueRole::kResult;
      std::vector<std::string> keys =
          own_keys(run, value, saved_as[i].empty() ? value.name.value_or("") : saved_as[i]);
      if (foreign == nullptr) used_.insert(prefix_of(run) + keys.front());
      if (value.role == ValueRole::kInput || (archive_.is_lone_array() && !is_result)) continue;
      if (is_result && (foreign != nullptr || has_folded)) keys.resize(1);
      if (!is_result && value.value && has_folded && may_be_renamed_by_folding(*graph, *value.value)) {
        builder_.add_unmatched(value,
                               "the archive has batch norms that this build folded; give its ETRecord with "
                               "--against-etrecord");
        continue;
      }
      if (!is_result && foreign != nullptr) {
        // Names repeat inside control flow, and the archive has only the outer ones.
        const bool is_outer = value.value && !saved_as[i].starts_with("instruction_");
        const auto partner = is_outer ? match[before_quantization(*graph, *value.value)] : std::nullopt;
        keys = partner ? std::vector{foreign->values[*partner].name} : std::vector<std::string>();
      }
      std::optional<Tensor> expected;
      for (auto key = keys.begin(); key != keys.end() && !expected; ++key) expected = find(run, *key);
      // Inputs that the method mutates are returned before its own results.
      const bool is_needed =
          is_result && (graph == nullptr || value.index + graph->user_outputs.size() >= results);
      if (expected) {
        builder_.pair_with_bare(run, value, *expected);
      } else {
        builder_.add_unmatched(value, value.name ? "the archive does not have it" : why_unnamed(run),
                               is_needed);
      }
    }
  }

  /// Compares the run's input with the archive's first input, whatever each is called. The keys without
  /// `@NAME` were computed from that input.
  void check_first_digest(const RunValues& run) {
    const std::string start = prefix_of(run) + std::string(kDigestKey);
    const auto first =
        std::ranges::find_if(keys_, [&](const std::string& key) { return key.starts_with(start); });
    const std::optional<Tensor> digest =
        first == keys_.end() ? std::nullopt : archive_.find(*used_.insert(*first).first);
    if (digest) builder_.compare_digests(run, digest->storage().view());
  }

  PairingBuilder builder_;
  const ValueSide& side_;
  const NpzReader& archive_;
  std::vector<std::string> keys_;
  /// The ETRecord whose graphs the keys name; null if that is not known.
  const EtRecord* record_;
  std::optional<EtRecord> own_record_;
  /// The methods that appear in `method/name` keys.
  std::set<std::string> methods_;
  std::set<std::string> used_;
};

}  // namespace

Pairing pair_with_archive(const ValueSide& side, const NpzReader& archive, const EtRecord* record) {
  return ArchivePairer(side, archive, record).pair();
}

}  // namespace etinspect
