#include "gate/diff/layer_matching.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace etinspect {
namespace {

/// Positions of layers that have no match yet, ascending.
struct Leftovers {
  std::vector<std::size_t> base;
  std::vector<std::size_t> changed;
};

class LayerMatcher {
 public:
  LayerMatcher(std::span<const LayerTraits> base, std::span<const LayerTraits> changed)
      : base_(base), changed_(changed), matches_(changed.size()), is_taken_(base.size()) {}

  std::vector<std::optional<std::size_t>> run() {
    Leftovers all;
    for (std::size_t i = 0; i < base_.size(); ++i) all.base.push_back(i);
    for (std::size_t i = 0; i < changed_.size(); ++i) all.changed.push_back(i);
    match_by_key(all, [](const LayerTraits& layer) { return layer.name; });
    for (auto& [previous, gap] : gaps()) match_gap(gap);
    return std::move(matches_);
  }

 private:
  void match(std::size_t base, std::size_t changed) {
    matches_[changed] = base;
    is_taken_[base] = true;
  }

  void drop_matched(Leftovers& layers) const {
    std::erase_if(layers.base, [&](std::size_t i) { return is_taken_[i]; });
    std::erase_if(layers.changed, [&](std::size_t i) { return matches_[i].has_value(); });
  }

  /// Matches the nth layer with some key to the base's nth. An empty key matches nothing.
  template <typename Key>
  void match_by_key(Leftovers& layers, Key key_of) {
    std::unordered_map<std::string, std::vector<std::size_t>> waiting;
    std::for_each(layers.base.rbegin(), layers.base.rend(),
                  [&](std::size_t i) { waiting[key_of(base_[i])].push_back(i); });
    waiting.erase("");
    for (const std::size_t i : layers.changed) {
      const auto found = waiting.find(key_of(changed_[i]));
      if (found == waiting.end() || found->second.empty()) continue;
      match(found->second.back(), i);
      found->second.pop_back();
    }
    drop_matched(layers);
  }

  /// The leftovers, by the base's position of the last matched layer before them.
  [[nodiscard]] std::map<std::optional<std::size_t>, Leftovers> gaps() const {
    std::map<std::optional<std::size_t>, Leftovers> by_previous;
    std::optional<std::size_t> previous;
    for (std::size_t i = 0; i < base_.size(); ++i) {
      if (is_taken_[i]) previous = i;
      if (!is_taken_[i]) by_previous[previous].base.push_back(i);
    }
    previous.reset();
    for (std::size_t i = 0; i < changed_.size(); ++i) {
      if (matches_[i]) previous = matches_[i];
      if (!matches_[i]) by_previous[previous].changed.push_back(i);
    }
    return by_previous;
  }

  void match_gap(Leftovers& gap) {
    const auto has_same_kind = [&](std::size_t base, std::size_t changed) {
      return base_[base].kind == changed_[changed].kind;
    };
    const auto is_alike = [&](std::size_t base, std::size_t changed) {
      return has_same_kind(base, changed) && base_[base].shape == changed_[changed].shape;
    };
    const std::size_t size_before = gap.base.size();
    const auto match_leading = [&] {
      for (std::size_t i = 0; i < std::min(gap.base.size(), gap.changed.size()); ++i) {
        if (!is_alike(gap.base[i], gap.changed[i])) break;
        match(gap.base[i], gap.changed[i]);
      }
      drop_matched(gap);
      std::ranges::reverse(gap.base);
      std::ranges::reverse(gap.changed);
    };
    // Match from the front and then from the back (each call reverses the lists). A changed layer in a row of
    // equal ones is then left over at the same position in both builds.
    match_leading();
    match_leading();
    const auto is_unnamed = [](std::span<const LayerTraits> layers, const std::vector<std::size_t>& chosen) {
      return std::ranges::all_of(chosen, [&](std::size_t i) { return layers[i].name.empty(); });
    };
    // A layer with another name and another shape is the same layer only if its neighbours were renamed too.
    const bool may_differ_in_shape =
        gap.base.size() < size_before || is_unnamed(base_, gap.base) || is_unnamed(changed_, gap.changed);
    if (may_differ_in_shape && std::ranges::equal(gap.base, gap.changed, has_same_kind)) {
      for (std::size_t i = 0; i < gap.base.size(); ++i) match(gap.base[i], gap.changed[i]);
      return;
    }
    match_by_key(gap, [](const LayerTraits& layer) { return layer.kind + " " + layer.shape; });
    if (may_differ_in_shape) match_by_key(gap, [](const LayerTraits& layer) { return layer.kind; });
  }

  std::span<const LayerTraits> base_;
  std::span<const LayerTraits> changed_;
  std::vector<std::optional<std::size_t>> matches_;
  std::vector<bool> is_taken_;
};

}  // namespace

std::vector<std::optional<std::size_t>> match_layers(std::span<const LayerTraits> base,
                                                     std::span<const LayerTraits> changed) {
  return LayerMatcher(base, changed).run();
}

}  // namespace etinspect
