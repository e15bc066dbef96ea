#include "advice/subject.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "base/lists.h"
#include "base/text.h"

namespace etinspect::advice {
namespace {

void add_layer(const Work& work, std::vector<Layers>& backends) {
  auto layers = std::ranges::find_if(backends, [&](const Layers& each) {
    return each.measure == work.measure() && each.backend == work.backend();
  });
  if (layers == backends.end()) layers = backends.insert(layers, {work.backend(), work.measure()});
  layers->pieces.push_back(&work);
}

}  // namespace

Subject::Subject(const Consultation& consultation, const Group& of)
    : asked(consultation), group(of), least_latency_(std::ranges::min(of.latency().ticks)) {
  for (const Work& work : group.runtime().work) {
    if (work.main_row().kind == Kind::kKernel) kernels.push_back(&work);
    if (work.main_row().kind == Kind::kDelegate) calls.push_back(&work);
    if (work.main_row().kind == Kind::kBackend) add_layer(work, backends);
  }
  for (const Track& track : group.backend_tracks())
    backends.push_back({track.measure.backend, track.measure, pointers_to(track.work)});
}

double Subject::ticks_of(const Pieces& pieces) const {
  return sum_of(pieces, [&](const Work* work) { return group.typical(*work); });
}

bool Subject::may_matter(const Pieces& pieces) const {
  const double mean_ticks = sum_of(pieces, &Work::mean);
  // No time is negative, so a median is at most twice the mean.
  return mean_ticks > 0 &&
         (!pieces.front()->measure().is_runtime() || 2 * mean_ticks >= asked.least_share * least_latency_);
}

Stake Subject::stake_of(const Pieces& pieces) const {
  const TrackMeasure measure = pieces.front()->measure();
  const double ticks = ticks_of(pieces);
  const double share = ticks / ticks_of(pointers_to(group.find_track(measure)->work));
  if (measure.is_runtime()) return {ticks, share, measure, share};
  const double latency = ticks_of(pointers_to(group.runtime().work));
  const double in_backend = ticks_of(
      pointers_to(group.runtime().work, [&](const Work& work) { return work.backend() == measure.backend; }));
  return {ticks, share, measure, share * (latency > 0 ? in_backend / latency : 1)};
}

std::optional<Finding> Subject::finding(std::string_view code, const Pieces& pieces) const {
  if (!may_matter(pieces)) return std::nullopt;
  const Stake stake = stake_of(pieces);
  if (stake.ticks <= 0 || stake.weight < asked.least_share) return std::nullopt;
  Finding found{code, &group, stake};
  locate(found, pieces);
  return found;
}

void locate(Finding& finding, Pieces pieces) {
  std::ranges::stable_sort(pieces, std::greater(), &Work::mean);
  finding.pieces = std::move(pieces);
}

void locate_beside(Finding& finding, const Pieces& inserted, const Layers& layers) {
  const std::set<const Work*> is_inserted(inserted.begin(), inserted.end());
  std::multimap<double, const Work*, std::greater<>> beside;
  const Work* last_linked = nullptr;
  Pieces waiting;
  const auto settle = [&](const Work* next) {
    for (const Work* work : std::exchange(waiting, {})) {
      const bool is_in_next_call =
          next != nullptr && next->main_row().event->instruction == work->main_row().event->instruction;
      const Work* neighbour = is_in_next_call || last_linked == nullptr ? next : last_linked;
      if (neighbour != nullptr) beside.emplace(work->mean, neighbour);
    }
    last_linked = next;
  };
  for (const Work* work : layers.pieces) {
    if (is_inserted.contains(work)) {
      waiting.push_back(work);
    } else if (work->location().module) {
      settle(work);
    }
  }
  settle(nullptr);
  finding.pieces.clear();
  for (const auto& [ticks, neighbour] : beside) finding.pieces.push_back(neighbour);
}

std::string_view op_of_kernel(const Work& kernel) {
  return kernel.op ? base_op(*kernel.op) : kernel_op(kernel.main_row().event->name);
}

std::string_view original_op_of(const Work& kernel) {
  const std::optional<std::string>& original = kernel.location().original_op;
  return original ? std::string_view(*original) : op_of_kernel(kernel);
}

bool is_portable_product(const Work& kernel) {
  const std::string_view name = kernel.main_row().event->name;
  const std::string_view op = kernel_op(name);
  return op == "convolution" || op == "bmm" || (common_name(op) == "linear" && !op.starts_with("quantized_"));
}

std::string costliest_names(const Pieces& pieces, std::string_view (*name_of)(const Work&)) {
  constexpr std::size_t kListed = 4;
  std::map<std::string_view, double> means;
  for (const Work* work : pieces) means[name_of(*work)] += work->mean;
  std::vector<std::pair<std::string_view, double>> ranked(means.begin(), means.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
  std::vector<std::string> names;
  for (const auto& [name, ticks] : std::span(ranked).first(std::min(ranked.size(), kListed)))
    names.emplace_back(name);
  if (ranked.size() > kListed) names.push_back(fmt::format("{} more", ranked.size() - kListed));
  if (names.size() < 2) return join(names, "");
  const std::string last = std::move(names.back());
  names.pop_back();
  return join(names, ", ") + " and " + last;
}

std::string whole_percent(double fraction) {
  return fraction < 0.005 ? "under 1%" : fmt::format("{:.0f}%", 100 * fraction);
}

}  // namespace etinspect::advice
