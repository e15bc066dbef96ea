#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "advice/finding.h"
#include "program/weight_owners.h"
#include "time/costs.h"

namespace etinspect {

/// What advice is asked about: the runs of a profile, or without a dump the methods of a program.
struct Consultation {
  /// Either may be null.
  const Program* program = nullptr;
  const EtRecord* record = nullptr;
  /// The release that ran the model, if a recording states it.
  std::optional<advice::Release> release;
  /// Causes that take less of an inference are left out.
  double least_share = 0;
  /// Bytes, as the report writes them.
  std::function<std::string(double)> size_text;

  /// With a dump.
  const Profile* profile = nullptr;
  const std::vector<Group>* groups = nullptr;
  const Costs* costs = nullptr;
  /// The runtime's ticks, as the report writes them.
  std::function<std::string(double)> time_text;

  /// Without one.
  std::vector<const ProgramMethod*> methods;

  /// Of the program's weights. Finding them links every layer, so it is done once, and only if asked for.
  [[nodiscard]] const WeightOwners& weight_owners() const {
    if (!known_owners) known_owners = owners_of(*program, record);
    return *known_owners;
  }
  mutable std::optional<WeightOwners> known_owners;
};

/// Largest time first, a clock at a time. Those without a time come last.
std::vector<Finding> advise(const Consultation& asked);

/// The first finding with a time, in a method that is no small part of the recording. It has no action.
std::optional<Finding> leading_finding(const Consultation& asked);

}  // namespace etinspect
