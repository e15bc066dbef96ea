#include "format/terminal.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ostream>

#include "base/text.h"
#include "format/cells.h"

namespace etinspect {
namespace {

constexpr std::size_t kGap = 2;
constexpr std::size_t kUnlimited = 100'000;

/// Finds column widths that fit a terminal. It shortens bars first, then cuts long text, and then drops
/// expendable columns.
class Fitter {
 public:
  Fitter(const Grid& grid, std::size_t room) : grid_(grid), room_(room) {
    constexpr std::size_t kBar = 10;
    for (const Grid::Column& column : grid.columns) {
      std::size_t width = column.is_bar ? kBar : display_width(column.heading);
      std::size_t spilling = width;
      for (std::size_t row = 0; row < column.cells.size(); ++row) {
        const std::size_t cell = display_width(column.cells[row].text);
        width = std::max(width, cell);
        if (!grid.may_spill(natural_.size(), row)) spilling = std::max(spilling, cell);
      }
      natural_.push_back(width);
      constexpr std::size_t kShortBar = 5;
      const std::size_t beside =
          spilling < width ? display_width(grid.columns[natural_.size()].heading) + kGap : 0;
      compact_.push_back(column.is_bar ? kShortBar : std::max(spilling, width - std::min(beside, width)));
    }
  }

  /// 0 for a column that is left out.
  std::vector<std::size_t> fit() {
    for (;;) {
      widths_ = natural_;
      if (squeeze(100)) break;
      std::size_t dropped = 0;
      const auto rank = [&](std::size_t i) { return natural_[i] > 0 ? grid_.columns[i].expendable : 0; };
      for (std::size_t i = 0; i < natural_.size(); ++i) dropped = rank(i) > rank(dropped) ? i : dropped;
      // Before it drops a column of rank 1, or gives up, it cuts text below its readable width.
      if (rank(dropped) <= 1 && squeeze(rank(dropped) == 0 ? 20 : 70)) break;
      if (rank(dropped) == 0) break;
      natural_[dropped] = 0;
    }
    return widths_;
  }

 private:
  [[nodiscard]] std::size_t excess() const {
    std::size_t total = 0;
    for (const std::size_t width : widths_) total += width > 0 ? width + kGap : 0;
    return total > room_ + kGap ? total - room_ - kGap : 0;
  }

  /// Cuts text columns to no less than `percent` of their readable widths. Returns whether that was enough.
  bool squeeze(std::size_t percent) {
    const auto may_shrink = [&](std::size_t i) {
      const Grid::Column& spec = grid_.columns[i];
      return may_be_cut(spec.fit) && widths_[i] > spec.readable_width * percent / 100;
    };
    for (std::size_t i = 0; i < widths_.size(); ++i) {
      if (widths_[i] > compact_[i]) widths_[i] -= std::min(excess(), widths_[i] - compact_[i]);
      if (may_shrink(i)) widths_[i] = std::min(widths_[i], room_);
    }
    while (excess() > 0) {
      std::optional<std::size_t> widest;
      for (std::size_t i = 0; i < widths_.size(); ++i) {
        if (may_shrink(i) && (!widest || widths_[i] > widths_[*widest])) widest = i;
      }
      if (!widest) return false;
      --widths_[*widest];
    }
    return true;
  }

  const Grid& grid_;
  std::size_t room_;
  std::vector<std::size_t> natural_;
  /// The least width at which each column's text is still whole.
  std::vector<std::size_t> compact_;
  std::vector<std::size_t> widths_;
};

class Writer {
 public:
  Writer(std::ostream& out, const Terminal& terminal)
      : out_(out), color_(terminal.color), room_(terminal.width.value_or(kUnlimited)) {}

  void write(const Section& section, const View& view) {
    write_paragraph(section.lead);
    write_table(Grid(section.table, view));
    write_paragraph(section.notes);
  }

 private:
  void start_block() {
    if (std::exchange(started_, true)) out_ << '\n';
  }

  void put(std::string_view text, Style style) {
    constexpr std::array<std::string_view, 7> kCodes = {"", "1", "2", "36", "1;32", "1;31", "33"};
    if (text.empty()) return;
    line_.append(std::exchange(pending_spaces_, 0), ' ');
    line_ += color_ && style != Style::kPlain
                 ? fmt::format("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<std::size_t>(style)), text)
                 : std::string(text);
  }

  void end_line() {
    out_ << std::exchange(line_, "") << '\n';
    pending_spaces_ = 0;
  }

  void write_paragraph(const std::vector<Line>& lines) {
    if (!lines.empty()) start_block();
    for (const Line& line : lines) {
      if (is_code(line)) {
        out_ << printable(line.front().text) << '\n';
      } else {
        write_wrapped(line);
      }
    }
  }

  /// A line that starts with a label wraps under its first fact.
  void write_wrapped(const Line& line) {
    const bool has_label = line.size() > 1 && line.front().style == Style::kAccent;
    const std::size_t indent = has_label ? std::min(display_width(line.front().text), room_ / 3) : 2;
    std::size_t at = 0;
    for (const Text& text : line) {
      const std::string safe = printable(text.text);
      bool first = true;
      for (const std::string_view word : split(safe, ' ')) {
        if (!std::exchange(first, false)) {
          ++pending_spaces_;
          ++at;
        }
        if (word.empty()) continue;
        const std::string shown = cut_to_width(word, room_ - std::min(indent, room_), false);
        const std::size_t width = display_width(shown);
        if (at + width > room_ && !line_.empty()) {
          end_line();
          at = pending_spaces_ = indent;
        }
        put(shown, text.style);
        at += width;
      }
    }
    end_line();
  }

  void write_table(const Grid& grid) {
    if (grid.columns.empty()) return;
    start_block();
    const std::vector<std::size_t> widths = Fitter(grid, room_).fit();
    for (std::size_t i = 0; i < widths.size(); ++i)
      put_cell({grid.columns[i].heading, Style::kDim}, grid.columns[i], widths[i]);
    end_line();
    for (std::size_t row = 0; row < grid.rows; ++row) {
      const bool is_rest = row + 1 == grid.rows && !grid.rest.empty();
      std::size_t at = 0;
      for (std::size_t i = 0; i < widths.size(); ++i) {
        if (is_rest && (may_be_cut(grid.columns[i].fit) || !grid.rest_has_sums)) break;
        const bool spills = widths[i] > 0 && grid.may_spill(i, row);
        put_cell(grid.columns[i].cells[row], grid.columns[i],
                 widths[i] + (spills ? kGap + widths[i + 1] : 0));
        i += spills ? 1 : 0;
        at += widths[i] > 0 ? widths[i] + kGap : 0;
      }
      if (is_rest) put(cut_to_width(grid.rest, room_ - std::min(at, room_), false), Style::kDim);
      end_line();
    }
  }

  void put_cell(const Text& cell, const Grid::Column& column, std::size_t width) {
    if (width == 0) return;
    const std::string text =
        cell.bar ? draw_bar(*cell.bar, width) : cut_to_width(cell.text, width, column.fit == Fit::kCutStart);
    const std::size_t padding = width - display_width(text);
    const bool is_figure = column.fit == Fit::kFigure;
    pending_spaces_ += is_figure ? padding : 0;
    put(text, cell.style);
    pending_spaces_ += kGap + (is_figure ? 0 : padding);
  }

  std::ostream& out_;
  bool color_;
  std::size_t room_;
  bool started_ = false;
  std::string line_;
  /// Spaces that are written only if text follows, so that no line ends in spaces.
  std::size_t pending_spaces_ = 0;
};

}  // namespace

void write_for_terminal(std::ostream& out, const std::vector<Section>& sections, const View& view,
                        const Terminal& terminal) {
  Writer writer(out, terminal);
  for (const Section& section : sections) writer.write(section, view);
}

}  // namespace etinspect
