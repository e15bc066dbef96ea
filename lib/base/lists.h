// Eager forms of the range adaptors, which Apple's standard library is late to offer.
#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <type_traits>
#include <vector>

namespace etinspect {

/// What `function`, or a member, gives for each of `items`.
template <typename Range, typename Function>
auto mapped(Range&& items, Function function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *std::begin(items)))>> results;
  results.reserve(std::size(items));
  for (auto&& item : items) results.push_back(std::invoke(function, item));
  return results;
}

template <typename Range, typename Test>
auto filtered(const Range& items, Test test) {
  std::vector<std::ranges::range_value_t<Range>> kept;
  std::ranges::copy_if(items, std::back_inserter(kept), test);
  return kept;
}

template <typename Range, typename Test>
auto pointers_to(const Range& items, Test test) {
  std::vector<const std::ranges::range_value_t<Range>*> kept;
  for (const auto& item : items) {
    if (std::invoke(test, item)) kept.push_back(&item);
  }
  return kept;
}

template <typename Range>
auto pointers_to(const Range& items) {
  return mapped(items, [](const auto& item) { return &item; });
}

template <typename Item>
void append(std::vector<Item>& items, std::vector<Item> more) {
  std::ranges::move(more, std::back_inserter(items));
}

/// The lists that `function` gives for `items`, end to end.
template <typename Range, typename Function>
auto joined(const Range& items, Function function) {
  std::decay_t<decltype(std::invoke(function, *std::begin(items)))> all;
  for (const auto& item : items) append(all, std::invoke(function, item));
  return all;
}

template <typename Range, typename Function = std::identity>
auto sum_of(const Range& items, Function function = {}) {
  std::decay_t<decltype(std::invoke(function, *std::begin(items)))> sum{};
  for (const auto& item : items) sum += std::invoke(function, item);
  return sum;
}

}  // namespace etinspect
