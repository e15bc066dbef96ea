// A layer is slow if neither its arithmetic nor its memory traffic explains its time, at the rates that its
// peers reach: the layers that the same backend ran, on the same clock, in the same method.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include "advice/remedies/backend_advice.h"
#include "advice/rules/rules.h"
#include "base/statistics.h"
#include "base/text.h"

namespace etinspect::advice {
namespace {

/// Healthy layers of different shapes are up to about four times apart.
constexpr double kFarUnder = 5;

struct RatedLayer {
  Piece* piece = nullptr;
  double ticks = 0;
  double macs = 0;
  double bytes = 0;

  [[nodiscard]] double rate() const { return macs / ticks; }
};

/// Those with arithmetic of a known amount, fastest first.
std::vector<RatedLayer> rated_layers(const Subject& subject, const Layers& layers) {
  std::vector<RatedLayer> rated;
  for (Piece* piece : layers.pieces) {
    const Work* work = piece->work;
    const Cost cost = subject.asked.costs->of(*work, *subject.group);
    if (cost.is_bound || cost.macs.value_or(0) == 0 || work->main_row().reading.estimated) continue;
    const double ticks = subject.group->typical(*work);
    if (ticks > 0)
      rated.push_back(
          {piece, ticks, static_cast<double>(*cost.macs), static_cast<double>(cost.bytes.value_or(0))});
  }
  std::ranges::stable_sort(rated, std::greater(), &RatedLayer::rate);
  return rated;
}

/// Half their arithmetic is done at this rate or a higher one.
double median_rate(const std::vector<RatedLayer>& fastest_first) {
  double half = 0;
  for (const RatedLayer& layer : fastest_first) half += layer.macs / 2;
  auto layer = fastest_first.begin();
  for (double macs = layer->macs; macs < half; macs += layer->macs) ++layer;
  return layer->rate();
}

struct Peers {
  double all_macs = 0;
  double macs_per_tick = 0;
  /// The upper quartile, since most layers do not strain the memory.
  double bytes_per_tick = 0;
  /// What a layer takes however little it does.
  double least_ticks = 0;

  explicit Peers(std::vector<RatedLayer> fastest_first)
      : macs_per_tick(median_rate(fastest_first)),
        least_ticks(std::ranges::min(fastest_first, {}, &RatedLayer::ticks).ticks) {
    std::vector<double> traffic;
    for (const RatedLayer& layer : fastest_first) {
      all_macs += layer.macs;
      traffic.push_back(layer.bytes / layer.ticks);
    }
    bytes_per_tick = percentile(std::move(traffic), 0.75);
    // A slow layer that holds most of the arithmetic would otherwise be its own standard.
    fastest_first.erase(std::ranges::max_element(fastest_first, {}, &RatedLayer::macs));
    if (!fastest_first.empty()) macs_per_tick = std::max(macs_per_tick, median_rate(fastest_first));
  }

  /// Peers that move few bytes say little about the memory's speed, so a known cause overrules that excuse.
  [[nodiscard]] bool outrun(const RatedLayer& layer, bool has_known_cause) const {
    return layer.rate() * kFarUnder < macs_per_tick &&
           (has_known_cause || layer.bytes / layer.ticks * 2 <= bytes_per_tick) &&
           layer.ticks >= 2 * least_ticks;
  }
};

/// On a busy machine a long layer is interrupted in most runs and a short one in few, which fools a median.
RatedLayer at_its_fastest(RatedLayer layer, const Group& group) {
  for (const double ticks : group.series(*layer.piece->work).ticks) {
    if (ticks > 0) layer.ticks = std::min(layer.ticks, ticks);
  }
  return layer;
}

/// A layer whose twin is fast was interrupted, and is not slow for its shape.
class Twins {
 public:
  explicit Twins(const std::vector<RatedLayer>& fastest_first) {
    for (const RatedLayer& layer : fastest_first) fastest_.try_emplace(key_of(layer), &layer);
  }

  /// The fastest layer that runs the same kernel on as much data. It may be `layer` itself.
  [[nodiscard]] const RatedLayer& fastest_like(const RatedLayer& layer) const {
    return layer.bytes > 0 ? *fastest_.at(key_of(layer)) : layer;
  }

 private:
  using Key = std::tuple<std::string, double, double>;
  static Key key_of(const RatedLayer& layer) {
    return {layer.piece->work->event_name(), layer.macs, layer.bytes};
  }

  std::map<Key, const RatedLayer*> fastest_;
};

Diagnosis diagnose_slow(const Piece& layer) {
  const auto known = advice_for(layer.backend).for_slow_layer;
  return (known != nullptr ? known(layer) : std::nullopt).value_or(Diagnosis{"", RemedyId::kTryUsualShapes});
}

void add_slow_layers(const Subject& subject, const Layers& layers, Findings& findings) {
  const std::vector<RatedLayer> rated = rated_layers(subject, layers);
  if (rated.empty()) return;
  const Peers peers(rated);
  const Twins twins(rated);
  struct Cause {
    Diagnosis diagnosis;
    Pieces pieces;
    double macs = 0;
  };
  std::map<std::pair<std::string_view, RemedyId>, Cause> causes;
  for (const RatedLayer& layer : rated) {
    if (layer.piece->is_claimed || !peers.outrun(layer, true)) continue;
    Diagnosis diagnosis = diagnose_slow(*layer.piece);
    const bool is_known = !diagnosis.reason.empty();
    if (!peers.outrun(layer, is_known) || !peers.outrun(at_its_fastest(layer, *subject.group), is_known))
      continue;
    if (!is_known && !peers.outrun(twins.fastest_like(layer), true)) continue;
    Cause& cause = causes[{layer.piece->original_op(), diagnosis.remedy}];
    cause.diagnosis = std::move(diagnosis);
    cause.pieces.push_back(layer.piece);
    cause.macs += layer.macs;
  }
  for (const auto& [key, cause] : causes) {
    if (!subject.matter(cause.pieces)) continue;
    Finding finding = subject.claim("slow-kernel", cause.diagnosis.remedy, cause.pieces);
    finding.op = key.first;
    finding.evidence = trim(fmt::format(
        "{} {} {} of {}'s arithmetic, {:.0f} times slower than its usual rate. {}",
        counted(cause.pieces.size(), "layer"), cause.pieces.size() == 1 ? "does" : "do",
        whole_percent(cause.macs / peers.all_macs), layers.backend.empty() ? "the backend" : layers.backend,
        peers.macs_per_tick * subject.amount_of(cause.pieces) / cause.macs, cause.diagnosis.reason));
    findings.push_back(std::move(finding));
  }
}

}  // namespace

Findings slow_kernel(const Subject& subject) {
  Findings findings;
  for (const Layers& layers : subject.backends) {
    if (subject.may_matter(layers.pieces)) add_slow_layers(subject, layers, findings);
  }
  return findings;
}

}  // namespace etinspect::advice
