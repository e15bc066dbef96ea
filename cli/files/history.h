#pragma once

#include <string>
#include <vector>

#include "cli/files/output_file.h"

#include "base/os/system.h"
#include "load/recording/history_file.h"

namespace etinspect {

/// A history file, opened to add points. Until it is closed, other processes that open it wait, so that
/// neither loses the other's points.
class HistoryUpdate {
 public:
  /// A file that does not exist is an empty history. Fails on one that is no history, or is damaged.
  explicit HistoryUpdate(std::string path);

  /// A label is in a history once. If it is there with other figures, they are replaced only with
  /// `may_replace`.
  void add(const TrendPoint& point, bool may_replace);
  /// With those that were added, as they will be read back.
  [[nodiscard]] std::vector<TrendPoint> points() const;
  /// Replaces the file in one step, if anything was added.
  void commit();

 private:
  std::string path_;
  os::Lock lock_;
  std::vector<HistoryLine> lines_;
  bool has_changed_ = false;
};

/// Keeps each label once: at its first place, with its last point.
std::vector<TrendPoint> without_repeated_labels(std::vector<TrendPoint> points);

}  // namespace etinspect
