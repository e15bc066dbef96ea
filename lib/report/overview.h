#pragma once

#include <vector>

#include "profile/groups.h"
#include "report/display.h"

namespace etinspect {

/// What every report about times says first and last: latency, load time, the split and the caveats.
class Overview {
 public:
  Overview(const Profile& profile, const ReportOptions& options);

  [[nodiscard]] const Profile& profile() const { return profile_; }
  [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }
  [[nodiscard]] const Scale& scale() const { return scale_; }
  [[nodiscard]] const Figures& figures() const { return figures_; }
  [[nodiscard]] std::string time(double ticks) const { return figures_(scale_(ticks), scale_.unit); }

  /// The JSON fields `unit`, `summary` and `counters`.
  [[nodiscard]] Json head() const;
  [[nodiscard]] Line latency_line(const Group& group) const;
  [[nodiscard]] std::vector<Line> lead(const Group& group) const;
  /// What could mislead in this group's figures, and what to do about it.
  [[nodiscard]] std::vector<Line> notes(const Group& group) const;
  /// The same for the recording as a whole. With no inference, it says what there is instead.
  [[nodiscard]] Section closing() const;

 private:
  [[nodiscard]] Line load_line() const;

  const Profile& profile_;
  std::vector<Group> groups_;
  Scale scale_;
  Figures figures_;
};

/// "forward  20 runs": a label and facts, in the two columns that a report's first lines share.
Line fact_line(const std::string& label, const std::vector<Line>& facts);

}  // namespace etinspect
