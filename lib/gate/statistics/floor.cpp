#include "gate/statistics/floor.h"

#include <algorithm>
#include <array>
#include <random>

namespace etinspect {
namespace {

/// For each dump, whether it is dealt to the new side.
using Deal = std::vector<std::uint8_t>;

/// Every way to deal the dumps to two equal sides, or a fixed sample of the ways. The true one is first.
std::vector<Deal> deals_of(std::size_t dumps_a_side) {
  constexpr std::size_t kMostDeals = 1000;
  constexpr std::size_t kMostDumpsForAll = 6;
  Deal deal(2 * dumps_a_side);
  std::fill(deal.begin() + static_cast<std::ptrdiff_t>(dumps_a_side), deal.end(), 1);
  std::vector<Deal> deals = {deal};
  if (dumps_a_side <= kMostDumpsForAll) {
    while (std::next_permutation(deal.begin(), deal.end())) deals.push_back(deal);
    return deals;
  }
  // std::shuffle differs between libraries, and the same input must give the same verdict everywhere.
  std::mt19937_64 dice(1);
  while (deals.size() < kMostDeals) {
    for (std::size_t i = deal.size(); i > 1; --i) std::swap(deal[i - 1], deal[dice() % i]);
    deals.push_back(deal);
  }
  return deals;
}

}  // namespace

Floors::Floors(std::span<const LayerPair> layers, std::size_t dumps_a_side) : dumps_(dumps_a_side) {
  // Work that only one side has would be 0 on both after a deal, so all of it counts as one layer.
  std::vector<double> unmatched(2 * dumps_);
  for (const auto& [key, base, changed] : layers) {
    base_ += base.floor();
    changed_ += changed.floor();
    const bool is_matched = !base.fastest.empty() && !changed.fastest.empty();
    std::vector<double>& times = is_matched ? fastest_.emplace_back(2 * dumps_) : unmatched;
    for (std::size_t i = 0; i < base.fastest.size(); ++i) times[i] += base.fastest[i];
    for (std::size_t i = 0; i < changed.fastest.size(); ++i) times[dumps_ + i] += changed.fastest[i];
  }
  fastest_.push_back(std::move(unmatched));
}

double Floors::p_value(bool rises, double factor) const {
  const std::vector<Deal> deals = deals_of(dumps_);
  std::vector<std::array<double, 2>> floors(deals.size());
  std::vector<std::pair<double, std::size_t>> ranked(2 * dumps_);
  for (const std::vector<double>& times : fastest_) {
    for (std::size_t i = 0; i < times.size(); ++i) ranked[i] = {i < dumps_ ? times[i] : times[i] / factor, i};
    std::ranges::sort(ranked);
    for (std::size_t i = 0; i < deals.size(); ++i) {
      // One side has the fastest dump, and the other the first in the ranking that is not with it.
      const std::uint8_t side = deals[i][ranked.front().second];
      std::size_t rank = 1;
      while (deals[i][ranked[rank].second] == side) ++rank;
      floors[i][side] += ranked.front().first;
      floors[i][1 - side] += ranked[rank].first;
    }
  }
  const auto rise = [&](const std::array<double, 2>& sides) {
    return (rises ? 1 : -1) * (sides[1] - sides[0]);
  };
  const auto as_extreme =
      std::ranges::count_if(floors, [&](const auto& sides) { return rise(sides) >= rise(floors.front()); });
  return static_cast<double>(as_extreme) / static_cast<double>(deals.size());
}

}  // namespace etinspect
