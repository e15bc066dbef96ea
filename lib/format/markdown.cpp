#include "format/markdown.h"

#include <algorithm>
#include <cctype>
#include <ostream>
#include <sstream>
#include <utility>

#include "base/text.h"
#include "format/cells.h"
#include "format/signature.h"

namespace etinspect {
namespace {

/// `text` has been through `printable`.
std::string markdown_escaped(std::string_view text) {
  const auto is_word = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '<' || c == '>' || c == '&') {
      result += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
      continue;
    }
    // Markdown ignores an underscore inside a word, so names such as add_out stay readable.
    const bool is_markup =
        contains("\\`*[]|~#$@", {&c, 1}) || (c == '_' && !(is_word(i - 1) && is_word(i + 1)));
    if (is_markup) result += '\\';
    result += c;
  }
  return result;
}

std::string styled(const Text& text) {
  const std::string safe = printable(text.text);
  const std::string_view body = trim(safe);
  const bool is_strong =
      text.style == Style::kBold || text.style == Style::kGood || text.style == Style::kBad;
  if (body.empty() || !is_strong) return markdown_escaped(safe);
  return "**" + markdown_escaped(body) + "**";
}

void write_lines(std::ostream& out, const std::vector<Line>& lines) {
  if (!lines.empty() && std::ranges::all_of(lines, is_code)) {
    for (const Line& line : lines) out << printable(line.front().text) << '\n';
    out << '\n';
    return;
  }
  for (const Line& line : lines) {
    std::string text;
    for (const Text& part : line) {
      if (&part == line.data() && part.style == Style::kAccent && line.size() > 1) {
        // A line without a label continues the one above.
        const std::string label = markdown_escaped(trim(printable(part.text)));
        text += label.empty() ? "&emsp;" : label + ": ";
      } else {
        text += styled(part);
      }
    }
    // Two spaces end a line without ending its paragraph.
    out << text << (&line == &lines.back() ? "\n\n" : "  \n");
  }
}

std::string cell_text(const Text& cell) {
  constexpr std::size_t kBar = 8;
  if (cell.bar) return draw_bar(*cell.bar, kBar);
  std::string text = markdown_escaped(cell.text);
  // Markdown collapses spaces, which would flatten a tree.
  for (std::size_t at = 0; (at = text.find("  ", at)) != std::string::npos;) text.replace(at, 2, "&emsp;");
  return cell.style == Style::kBad && !text.empty() ? "**" + text + "**" : text;
}

void write_table(std::ostream& out, Grid grid) {
  if (grid.columns.empty()) return;
  const auto words =
      std::ranges::find_if(grid.columns, [](const Grid::Column& column) { return may_be_cut(column.fit); });
  if (!grid.rest.empty())
    (words != grid.columns.end() ? *words : grid.columns.back()).cells.back() = {grid.rest};
  for (const Grid::Column& column : grid.columns) out << "| " << markdown_escaped(column.heading) << ' ';
  out << "|\n";
  for (const Grid::Column& column : grid.columns) out << (column.fit == Fit::kFigure ? "|--:" : "|---");
  out << "|\n";
  for (std::size_t row = 0; row < grid.rows; ++row) {
    for (const Grid::Column& column : grid.columns) out << "| " << cell_text(column.cells[row]) << ' ';
    out << "|\n";
  }
  out << '\n';
}

}  // namespace

void write_markdown(std::ostream& out, const std::string& title, const std::vector<Section>& sections,
                    const View& view, const Diagnostics& diagnostics) {
  std::ostringstream text;
  if (!title.empty()) text << "### " << markdown_escaped(printable(title)) << "\n\n";
  for (const Section& section : sections) {
    write_lines(text, section.lead);
    write_table(text, Grid(section.table, view));
    write_lines(text, section.notes);
  }
  for (const Diagnostic& warning : diagnostics.of(Severity::kWarning))
    text << "> Warning: " << markdown_escaped(printable(warning.message)) << "\n\n";
  out << kMarkdownSignature.signed_text(std::move(text).str());
}

}  // namespace etinspect
