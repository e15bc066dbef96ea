#include "gate/diff/layer_matching.h"

#include "testing/support.h"

namespace etinspect::testing {
namespace {

/// -1 for a layer that was added.
std::vector<int> matched_positions(const std::vector<LayerTraits>& base,
                                   const std::vector<LayerTraits>& changed) {
  std::vector<int> positions;
  for (const auto& match : match_layers(base, changed))
    positions.push_back(match ? static_cast<int>(*match) : -1);
  return positions;
}

}  // namespace

TEST_CASE("layers are matched by name wherever they moved", "[gate]") {
  CHECK(matched_positions({{"a", "conv", "1"}, {"b", "conv", "1"}},
                          {{"b", "conv", "2"}, {"c", "tanh", "2"}, {"a", "conv", "1"}}) ==
        std::vector{1, -1, 0});
}

TEST_CASE("a renamed module is followed by its place and shape", "[gate]") {
  const std::vector<LayerTraits> base = {
      {"stem", "conv", "8"}, {"old.0", "conv", "8"}, {"old.1", "conv", "8"}, {"head", "linear", "2"}};
  CHECK(matched_positions(base, {base[0], {"new.0", "conv", "8"}, {"new.1", "conv", "8"}, base[3]}) ==
        std::vector{0, 1, 2, 3});
  // One of its layers also changed.
  CHECK(matched_positions(base, {base[0], {"new.0", "conv", "16"}, {"new.1", "conv", "8"}, base[3]}) ==
        std::vector{0, 1, 2, 3});
  // An equal layer in another place is another layer, and so is an unequal one in the same place.
  CHECK(matched_positions(base, {base[0], base[1], base[3], {"tail", "conv", "8"}}) ==
        std::vector{0, 1, 3, -1});
  CHECK(matched_positions(base, {base[0], base[1], {"other", "conv", "4"}, base[3]}) ==
        std::vector{0, 1, -1, 3});
}

TEST_CASE("without names, a changed layer among equal ones keeps its place", "[gate]") {
  const LayerTraits usual{"", "conv", "3x3"};
  const LayerTraits wide{"", "conv", "3x5"};
  const std::vector base(5, usual);
  CHECK(matched_positions(base, {usual, wide, usual, wide, usual}) == std::vector{0, 1, 2, 3, 4});
  CHECK(matched_positions(base, {usual, usual, {"", "linear", "9"}, usual, usual, usual}) ==
        std::vector{0, 1, -1, 2, 3, 4});
}

}  // namespace etinspect::testing
