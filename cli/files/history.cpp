#include "cli/files/history.h"

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include "base/error.h"
#include "base/lists.h"

namespace etinspect {

HistoryUpdate::HistoryUpdate(std::string path) : path_(std::move(path)) {
  namespace fs = std::filesystem;
  std::error_code missing;
  const bool exists = fs::exists(path_, missing);
  if (path_ == "-" || (exists && !fs::is_regular_file(path_, missing)))
    fail("--save: {} is not a file", path_);
  lock_ = within(path_, [&] {
    return os::lock_for_update(fs::weakly_canonical(fs::absolute(path_), missing).string());
  });
  // Another process may have made it while this one waited.
  if (fs::exists(path_, missing))
    lines_ = read_history(path_, within(path_, [&] { return Bytes::of_file(path_); }));
}

void HistoryUpdate::add(const TrendPoint& point, bool may_replace) {
  HistoryLine line = std::move(read_history(path_, Bytes(history_line(point))).front());
  const auto has_label = [&](const HistoryLine& other) { return other.point.label == line.point.label; };
  const auto earlier = std::ranges::find_if(lines_, has_label);
  if (earlier == lines_.end()) {
    lines_.push_back(std::move(line));
  } else if (earlier->text == line.text) {
    return;
  } else if (may_replace) {
    lines_.erase(std::remove_if(std::next(earlier), lines_.end(), has_label), lines_.end());
    *earlier = std::move(line);
  } else {
    fail(
        "{}: already has another point labelled '{}'; name this one with --label, which may also replace "
        "that one",
        path_, point.label);
  }
  has_changed_ = true;
}

std::vector<TrendPoint> HistoryUpdate::points() const {
  return without_repeated_labels(mapped(lines_, &HistoryLine::point));
}

void HistoryUpdate::commit() {
  if (!has_changed_) return;
  OutputFile file(path_);
  for (const HistoryLine& line : lines_) file.stream() << line.text << '\n';
  file.commit();
}

std::vector<TrendPoint> without_repeated_labels(std::vector<TrendPoint> points) {
  std::vector<TrendPoint> kept;
  std::unordered_map<std::string, std::size_t> positions;
  for (TrendPoint& point : points) {
    const auto [entry, is_new] = positions.try_emplace(point.label, kept.size());
    (is_new ? kept.emplace_back() : kept[entry->second]) = std::move(point);
  }
  return kept;
}

}  // namespace etinspect
