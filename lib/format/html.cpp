#include "format/html.h"

#include <ostream>

#include "base/text.h"

#include "page_template.h"

namespace etinspect {

void write_html(std::ostream& out, const Report& report,
                const std::vector<std::pair<std::string, std::string>>& tags) {
  constexpr std::string_view kDataPlace = "{{data}}";
  constexpr std::string_view kLibraryPlace = "{{layout library}}";
  Json data = head_json(report, {.options = {"--samples"}});
  report.page(data);
  data["tags"] = field_type::json_of(tags, {});
  data["title"] = report.title;
  out << before(kPageTemplate, kDataPlace);
  // The JSON sits in a script element, and `</script>` in a name would end that, so every `<` is escaped.
  const std::string text = json_text(data);
  for (const std::string_view piece : split(text, '<'))
    out << (piece.data() == text.data() ? "" : "\\u003c") << piece;
  const std::string_view rest = after_last(kPageTemplate, kDataPlace);
  out << before(rest, kLibraryPlace);
  if (!member(data, "graphs").empty()) out << kPageLayoutLibrary;
  out << after_last(rest, kLibraryPlace);
}

}  // namespace etinspect
