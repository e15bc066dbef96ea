#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "numerics/pairer.h"
#include "numerics/pairing.h"
#include "numerics/tensor_survey.h"
#include "ops/operators.h"

namespace etinspect {
namespace {

class ArchivePairer {
 public:
  ArchivePairer(const ValueSide& side, const NpzReader& archive)
      : pairer_(side, archive.name()), side_(side), archive_(archive) {
    for (const std::string& key : archive.keys()) {
      if (contains(key, "/")) methods_.emplace(before(key, "/"));
    }
  }

  Pairing pair() {
    std::map<std::string, const RunValues*> last_by_prefix;
    for (const RunValues& run : side_.runs) {
      const RunValues*& last = last_by_prefix[prefix_of(run)];
      if (last == nullptr || run.is_inference() || !last->is_inference()) last = &run;
    }
    for (const RunValues& run : side_.runs) {
      const RunValues& last = *last_by_prefix.at(prefix_of(run));
      if (&run == &last && (run.is_inference() || methods_.empty())) {
        pair_run(run);
      } else if (needs_comparing(run, &last)) {
        pairer_.leave_theirs(fmt::format("run {}", run.run.number),
                             "the archive is of one run; choose it with --runs", true);
      }
    }
    for (const std::string& key : archive_.keys()) {
      const bool is_of_other_method =
          contains(key, "/") && !last_by_prefix.contains(std::string(before(key, "/")) + "/");
      if (used_.contains(key) || is_of_other_method) continue;
      std::string_view name = after_last(key, "/");
      const bool is_result = consume(name, "output_") && all_digits(name);
      pairer_.leave_theirs(key,
                           is_result
                               ? "only the archive has that result"
                               : "only the archive has it: it is inside a delegate, a view, or unnamed here",
                           is_result);
    }
    return pairer_.finish();
  }

 private:
  [[nodiscard]] std::string prefix_of(const RunValues& run) const {
    return run.block->method && methods_.contains(*run.block->method) ? *run.block->method + "/" : "";
  }

  std::optional<Tensor> find(const RunValues& run, const std::string& name) {
    return archive_.find(*used_.insert(prefix_of(run) + name).first);
  }

  void pair_run(const RunValues& run) {
    const Graph* graph = run.graph();
    const auto results =
        static_cast<std::size_t>(std::ranges::count(run.values, ValueRole::kResult, &LinkedValue::role));
    if (archive_.is_lone_array() && results != 1)
      fail("{}: is one array, but the run has {}; save them all with numpy.savez", archive_.name(),
           counted(results, "result"));
    TensorList inputs;
    for (const ValueId input : graph == nullptr ? std::vector<ValueId>() : graph->user_inputs)
      inputs.push_back(find(run, graph->values[input].name));
    pairer_.compare_inputs(known_inputs(run, representative_inputs(side_)), inputs);

    const std::vector<std::string> saved_as = archive_keys(run);
    for (std::size_t i = 0; i < run.values.size(); ++i) {
      const LinkedValue& value = run.values[i];
      std::vector<std::string> keys = {saved_as[i].empty() ? *value.name : saved_as[i]};
      used_.insert(prefix_of(run) + keys.front());
      if (value.role == ValueRole::kInput || (archive_.is_lone_array() && value.role != ValueRole::kResult))
        continue;
      if (value.value && !keys.front().starts_with("instruction_")) {
        // An archive from the float model has the value under its name before quantization.
        keys.push_back(graph->values[*value.value].name);
        keys.push_back(graph->values[before_quantization(*graph, *value.value)].name);
      }
      std::optional<Tensor> expected;
      for (auto key = keys.begin(); key != keys.end() && !expected; ++key) expected = find(run, *key);
      // Inputs that the method mutates are returned before its own results.
      const bool is_own_result = value.role == ValueRole::kResult &&
                                 (graph == nullptr || value.index + graph->user_outputs.size() >= results);
      if (expected) {
        pairer_.pair_plain(run, value, *expected);
      } else {
        pairer_.leave(value, value.name ? "the archive does not have it" : why_unnamed(run), is_own_result);
      }
    }
  }

  Pairer pairer_;
  const ValueSide& side_;
  const NpzReader& archive_;
  /// Those that keys name.
  std::set<std::string> methods_;
  std::set<std::string> used_;
};

}  // namespace

Pairing pair_with_archive(const ValueSide& side, const NpzReader& archive) {
  return ArchivePairer(side, archive).pair();
}

}  // namespace etinspect
