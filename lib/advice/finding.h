#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "advice/remedies/remedy.h"
#include "time/groups.h"

namespace etinspect {

/// Time that a cause takes in an inference.
struct Stake {
  /// The median, and its share of its track.
  double ticks = 0;
  double share = 0;
  TrackMeasure measure;
  /// What compares stakes on different clocks: `share`, times the share of that backend's calls.
  double weight = 0;
};

/// One cause, with all its layers.
struct Finding {
  std::string_view code;
  advice::RemedyId remedy = advice::RemedyId::kTryOtherOperators;
  /// Both are null for what is about the program as a whole.
  std::optional<std::string> method;
  std::optional<std::string> phase;
  /// Null for what is not paid in every inference, or was not measured.
  std::optional<Stake> stake;
  std::optional<std::string> op;
  /// Costliest first. `advise` turns them into `modules` and `lines`, which the table's one line does
  /// without.
  std::vector<const Location*> places;
  std::vector<std::string> modules;
  std::vector<const Frame*> lines;
  std::string evidence;
  /// The remedy's, for the release that ran the model. `advise` fills it in.
  std::string action;
  /// Of the program's file, if that is what is at stake.
  std::optional<std::uint64_t> bytes;
};

}  // namespace etinspect
