#include "gate/statistics/mann_whitney.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace etinspect {
namespace {

/// Whether the samples are small enough for the exact test, which takes about (min(a, b) * (a + b))^2 steps.
bool is_small(std::size_t a, std::size_t b) { return std::min(a, b) * (a + b) <= 1800; }

/// How many of the subsets of `size` ranks have each sum. `ranks` ascend.
std::vector<double> count_rank_sums(const std::vector<std::size_t>& ranks, std::size_t size) {
  const std::size_t most =
      std::accumulate(ranks.end() - static_cast<std::ptrdiff_t>(size), ranks.end(), std::size_t{0});
  std::vector<std::vector<double>> ways(size + 1, std::vector<double>(most + 1));
  std::vector<std::size_t> reached(size + 1);
  ways[0][0] = 1;
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    // Subsets that can no longer grow to `size` need no counting.
    const std::size_t left = ranks.size() - i;
    for (std::size_t taken = std::min(i + 1, size); taken >= 1 && taken + left > size; --taken) {
      reached[taken] = reached[taken - 1] + ranks[i];
      for (std::size_t sum = 0; sum <= reached[taken - 1]; ++sum)
        ways[taken][sum + ranks[i]] += ways[taken - 1][sum];
    }
  }
  return ways[size];
}

/// The standard deviation of U under the null hypothesis. `tie_term` sums t^3 - t over each group of t ties.
double u_deviation(double a, double b, double tie_term) {
  const double n = a + b;
  return std::sqrt(a * b / 12 * (n + 1 - tie_term / (n * (n - 1))));
}

/// The rank k for which the 95% confidence interval runs from the kth smallest to the kth largest of
/// the ratios of all pairs.
std::size_t critical_rank(std::size_t a, std::size_t b) {
  if (!is_small(a, b)) {
    constexpr double kNormalQuantile = 1.959964;
    const auto n = static_cast<double>(a);
    const auto m = static_cast<double>(b);
    return static_cast<std::size_t>(std::max(n * m / 2 - kNormalQuantile * u_deviation(n, m, 0), 1.0));
  }
  std::vector<std::size_t> ranks(a + b);
  std::iota(ranks.begin(), ranks.end(), 0);
  const std::size_t size = std::min(a, b);
  const std::vector<double> ways = count_rank_sums(ranks, size);
  const double allowed = std::accumulate(ways.begin(), ways.end(), 0.0) * kSignificance / 2;
  const std::size_t least = size * (size - 1) / 2;
  std::size_t u = 0;
  for (double below = ways[least]; below < allowed;) below += ways[least + ++u];
  return u;
}

/// The `rank`-th smallest of all b / a, found by bisection because the pairs can be many millions.
double nth_ratio(const std::vector<double>& a, const std::vector<double>& b, std::size_t rank) {
  double low = b.front() / a.back() / 2;
  double high = b.back() / a.front();
  for (double middle = std::midpoint(low, high); middle > low && middle < high;
       middle = std::midpoint(low, high)) {
    std::size_t count = 0;
    std::size_t within = 0;
    for (const double base : a) {
      while (within < b.size() && b[within] / base <= middle) ++within;
      count += within;
    }
    (count >= rank ? high : low) = middle;
  }
  return high;
}

/// Whether samples of these sizes that do not overlap at all would be significant.
bool can_be_significant(std::size_t a, std::size_t b) {
  double orders = 1;
  for (std::size_t i = 1; i <= std::min(a, b) && orders < 1e6; ++i)
    orders = orders * static_cast<double>(std::max(a, b) + i) / static_cast<double>(i);
  return 2 / orders < kSignificance;
}

}  // namespace

double mann_whitney_p(std::span<const double> a, std::span<const double> b) {
  if (a.size() > b.size()) std::swap(a, b);
  std::vector<std::pair<double, bool>> pooled;
  for (const double value : a) pooled.emplace_back(value, true);
  for (const double value : b) pooled.emplace_back(value, false);
  std::ranges::sort(pooled);
  // Tied values share their mean rank. Ranks count from 0 and are doubled, which keeps them whole.
  std::vector<std::size_t> ranks;
  std::size_t sum_of_a = 0;
  double tie_term = 0;
  for (std::size_t first = 0, end = 1; first < pooled.size(); first = end++) {
    while (end < pooled.size() && pooled[end].first == pooled[first].first) ++end;
    for (std::size_t i = first; i < end; ++i) sum_of_a += pooled[i].second ? first + end - 1 : 0;
    ranks.resize(end, first + end - 1);
    tie_term += std::pow(end - first, 3) - static_cast<double>(end - first);
  }
  if (is_small(a.size(), b.size())) {
    const std::vector<double> ways = count_rank_sums(ranks, a.size());
    const auto observed = ways.begin() + static_cast<std::ptrdiff_t>(sum_of_a);
    const double below = std::accumulate(ways.begin(), observed, 0.0);
    const double above = std::accumulate(observed + 1, ways.end(), 0.0);
    return std::min(1.0, 2 * (std::min(below, above) + *observed) / (below + *observed + above));
  }
  const auto n = static_cast<double>(a.size());
  const auto m = static_cast<double>(b.size());
  const double distance = std::abs(static_cast<double>(sum_of_a) / 2 - n * (n - 1) / 2 - n * m / 2) - 0.5;
  return distance <= 0 ? 1 : std::erfc(distance / u_deviation(n, m, tie_term) / std::sqrt(2));
}

std::optional<Interval> change_interval(std::span<const double> a, std::span<const double> b) {
  if (!can_be_significant(a.size(), b.size())) return std::nullopt;
  std::vector<double> base(a.begin(), a.end());
  std::vector<double> changed(b.begin(), b.end());
  std::ranges::sort(base);
  std::ranges::sort(changed);
  if (base.front() <= 0 || changed.front() <= 0) return std::nullopt;
  const std::size_t rank = critical_rank(a.size(), b.size());
  return Interval{nth_ratio(base, changed, rank) - 1,
                  nth_ratio(base, changed, a.size() * b.size() + 1 - rank) - 1};
}

}  // namespace etinspect
