#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/lists.h"
#include "numerics/pairing/pairing.h"
#include "numerics/pairing/pairing_builder.h"

namespace etinspect {
namespace {

const std::vector<TensorList>* cases_for(const ReferenceOutputs& outputs, const RunValues& run,
                                         const EtRecord& record) {
  if (run.block->method && outputs.contains(*run.block->method)) return &outputs.at(*run.block->method);
  // Outputs that were given without a bundled program are saved under `forward`, whatever the only method is
  // called.
  return outputs.size() == 1 && record.methods.size() == 1 ? &outputs.begin()->second : nullptr;
}

}  // namespace

Pairing pair_with_reference(const ValueSide& side) {
  PairingBuilder builder(side, "the reference outputs");
  if (!side.profile.record)
    fail("the reference outputs are in the ETRecord; add --etrecord, or pass --against");
  const ReferenceOutputs outputs = read_reference_outputs(*side.profile.record);
  const TensorList inputs = representative_inputs(side);
  for (const RunValues& run : side.runs) {
    if (run.has_only_saved_results) {
      builder.add_unmatched(name_of(run), "the ETRecord has no reference outputs for it", true);
      continue;
    }
    const std::vector<TensorList>* cases = cases_for(outputs, run, *side.profile.record);
    const auto index = static_cast<std::size_t>(run.test_case.value_or(0));
    const auto results =
        pointers_to(run.values, [](auto& value) { return value.role == ValueRole::kResult; });
    if (cases == nullptr || cases->empty()) {
      for (const LinkedValue* result : results)
        builder.add_unmatched(*result, "the ETRecord has no reference outputs for its method; see --method",
                              run.is_inference());
      continue;
    }
    TensorList expected = index < cases->size() || cases->size() == 1
                              ? (*cases)[std::min(index, cases->size() - 1)]
                              : TensorList();
    // A flat list of tensors, for a method of one result, is a list of cases.
    const bool has_one_result =
        run.graph() != nullptr ? run.graph()->user_outputs.size() == 1 : results.size() == 1;
    const bool is_list_of_cases =
        cases->size() == 1 && has_one_result && expected.size() > 1 && index < expected.size();
    if (is_list_of_cases) expected = {expected[index]};
    if (index >= cases->size() && cases->size() == 1 && !is_list_of_cases)
      builder.note_different_inputs(
          run, fmt::format("run {} is test case {}, and the ETRecord has only one", run.run.number, index));
    if (index == 0 && run.block->method == "forward") builder.compare_inputs(run, known_inputs(run), inputs);
    // Inputs that the method mutates are returned before its own results.
    const std::size_t skipped = results.size() > expected.size() && run.graph() != nullptr &&
                                        run.graph()->user_outputs.size() == expected.size()
                                    ? results.size() - expected.size()
                                    : 0;
    for (std::size_t i = 0; i < std::max(results.size(), expected.size() + skipped); ++i) {
      if (i >= results.size()) {
        builder.add_unmatched(fmt::format("output_{}", i), "the run did not log it",
                              expected[i - skipped].has_value());
      } else if (i >= skipped && i - skipped < expected.size() && expected[i - skipped]) {
        builder.pair_with_bare(run, *results[i], *expected[i - skipped]);
      } else {
        builder.add_unmatched(*results[i], fmt::format("test case {} has no such reference output", index),
                              i >= skipped && i - skipped >= expected.size());
      }
    }
  }
  return builder.finish();
}

}  // namespace etinspect
