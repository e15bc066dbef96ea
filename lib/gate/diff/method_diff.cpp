#include "gate/diff/method_diff.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "gate/diff/layer_matching.h"

namespace etinspect {
namespace {

constexpr std::size_t kNamedLayers = 3;

/// The weight's sizes, sorted and without 1s, since backends store the same weight in different layouts.
Sizes sizes_in_any_layout(const Layer& layer) {
  Sizes sizes = layer.shape;
  std::erase(sizes, 1);
  std::ranges::sort(sizes);
  return sizes;
}

LayerTraits traits_of_layer(const Layer& layer) {
  return {layer.module.value_or("").empty() ? "" : *layer.module + " " + layer.kind, layer.kind,
          fmt::format("{}", fmt::join(sizes_in_any_layout(layer), " "))};
}

bool is_unchanged(const Layer& base, const Layer& changed) {
  return base.backend == changed.backend && base.dtype == changed.dtype && base.macs == changed.macs &&
         sizes_in_any_layout(base) == sizes_in_any_layout(changed);
}

std::vector<ChangedLayer> changed_layers(const std::string& method, const std::vector<Layer>& base,
                                         const std::vector<Layer>& changed) {
  const auto matches = match_layers(mapped(base, traits_of_layer), mapped(changed, traits_of_layer));
  std::vector<ChangedLayer> layers;
  std::vector<bool> is_matched(base.size());
  for (std::size_t i = 0; i < changed.size(); ++i) {
    if (!matches[i]) {
      layers.push_back({method, std::nullopt, changed[i], i});
      continue;
    }
    is_matched[*matches[i]] = true;
    if (!is_unchanged(base[*matches[i]], changed[i]))
      layers.push_back({method, base[*matches[i]], changed[i], i});
  }
  for (std::size_t i = 0; i < base.size(); ++i) {
    if (!is_matched[i]) layers.push_back({method, base[i], std::nullopt, i});
  }
  return layers;
}

template <typename Test>
std::vector<std::string> names_of_layers(const std::vector<ChangedLayer>& layers, Test test) {
  return mapped(pointers_to(layers, test), [](const ChangedLayer* each) {
    const Layer& layer = each->latest();
    return layer.module.value_or("").empty() ? "a " + layer.kind : *layer.module;
  });
}

/// The kinds of operator that run less often inside the delegates, and more often outside.
std::vector<std::string> kinds_that_left(const MethodLayers& base, const MethodLayers& changed) {
  std::vector<std::string> kinds;
  for (const auto& [kind, now] : changed.places) {
    const auto was = base.places.find(kind);
    if (was != base.places.end() && now.delegated < was->second.delegated &&
        now.kernels > was->second.kernels)
      kinds.push_back(kind);
  }
  return kinds;
}

bool has_other_backend(const MethodWork& base, const MethodWork& changed,
                       const std::vector<ChangedLayer>& layers) {
  if (base.backends.empty() || changed.backends.empty()) return false;
  if (!std::ranges::includes(changed.backends, base.backends)) return true;
  const bool has_new_opaque_backend = !std::ranges::includes(base.opaque_backends, changed.opaque_backends);
  return std::ranges::any_of(layers, [&](const ChangedLayer& layer) {
    if (!layer.base || !layer.base->backend) return false;
    // A layer that cannot be found any more may be inside the backend that cannot be read.
    if (!layer.changed) return has_new_opaque_backend;
    return layer.changed->backend && layer.changed->backend != layer.base->backend;
  });
}

void add_placement_changes(const std::string& method, const MethodWork& base, const MethodWork& changed,
                           MethodDiff& diff) {
  const auto add = [&](Outcome outcome, std::string description) {
    diff.placements.push_back({method, outcome, std::move(description)});
  };
  if (const auto left = names_of_layers(diff.layers, &ChangedLayer::has_left_delegate); !left.empty()) {
    add(Outcome::kFailed, first_few(left, kNamedLayers) + " left the delegate");
  } else if (const auto kinds = kinds_that_left(base.contents, changed.contents);
             !kinds.empty() && diff.delegated_layers == 0) {
    // Lighter operators that left count only if no layer moved into a delegate, which would outweigh them.
    add(Outcome::kUndecided, first_few(kinds, kNamedLayers) + " left the delegate");
  }
  const auto is_new_kernel = [](const ChangedLayer& layer) { return !layer.base && !layer.changed->backend; };
  if (const auto added = names_of_layers(diff.layers, is_new_kernel);
      !added.empty() && !base.opaque_backends.empty()) {
    add(Outcome::kUndecided,
        fmt::format("{} is new outside the delegates, and may have left {}", first_few(added, kNamedLayers),
                    fmt::join(base.opaque_backends, " or ")));
  }
  if (has_other_backend(base, changed, diff.layers)) {
    add(Outcome::kUndecided, fmt::format("{} → {}: only dumps can tell which backend is faster",
                                         fmt::join(base.backends, ", "), fmt::join(changed.backends, ", ")));
  }
}

}  // namespace

MethodWork work_of(const DescribedProgram& program, const ProgramMethod& method) {
  MethodWork work{layers_of(*program.program, method, program.record.get())};
  for (const auto& [id, instruction] : method.plan.instructions) {
    if (instruction.kind == InstructionKind::kKernel) ++work.kernel_calls;
    if (!instruction.delegate) continue;
    work.backends.insert(instruction.delegate->backend);
    if (!instruction.delegate->xnnpack && !instruction.delegate->vulkan)
      work.opaque_backends.insert(instruction.delegate->backend);
  }
  return work;
}

MethodDiff diff_method(const std::string& name, const MethodWork& base, const MethodWork& changed) {
  MethodDiff diff{changed_layers(name, base.contents.layers, changed.contents.layers)};
  diff.delegated_layers =
      pointers_to(diff.layers, [&](const ChangedLayer& layer) {
        if (!layer.base || layer.base->backend) return false;
        return layer.changed ? layer.changed->backend.has_value() : !changed.opaque_backends.empty();
      }).size();
  const bool has_fewer_kernels = !changed.backends.empty() && changed.kernel_calls < base.kernel_calls;
  diff.delegated_operators =
      std::max(diff.delegated_layers, has_fewer_kernels ? base.kernel_calls - changed.kernel_calls : 0);
  add_placement_changes(name, base, changed, diff);
  return diff;
}

}  // namespace etinspect
