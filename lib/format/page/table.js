// A table that sorts and filters. Only a page of rows is in the document, which keeps large models quick.

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: object) => string} text
 * @property {(row: object) => ?number} [value] makes it a column of figures
 * @property {(row: object) => string} [look] a class for the cell
 * @property {boolean} [bar]
 */

/**
 * The first column sorts the rows at the start.
 * @param {string} title @param {Column[]} columns @param {object[]} rows
 * @param {{size?: string, hint?: string, choose?: (row: object) => void, suffix?: string}} options `suffix` keeps the ids of two tables apart
 * @returns {HTMLElement}
 */
function tableCard(title, columns, rows, { size, hint, choose = () => {}, suffix = "" }) {
  const PAGE = 200;
  const state = { column: columns[0], descending: true, shown: PAGE };
  const longest = new Map(columns.filter((column) => column.bar).map((column) => [column, largest(rows.map((row) => column.value(row) ?? 0))]));
  const searched = new Map(rows.map((row) => [row, [row.name, ...columns.filter((column) => !column.value).map((column) => column.text(row))].join("\n").toLowerCase()]));
  const body = html("tbody", { onkeydown: move });
  const more = html("button", { class: "more", type: "button", onclick: () => draw(state.shown + 5 * PAGE) });
  const filter = html("input", { id: `filter${suffix}`, type: "search", placeholder: "Filter", "aria-label": "Filter the rows", oninput: () => draw(PAGE) });
  const headings = columns.map((column) =>
    html("th", { scope: "col", class: column.value ? "figure" : "" }, [html("button", { type: "button", onclick: () => sortBy(column) }, [column.title])]),
  );

  /** @param {Column} column */
  function sortBy(column) {
    state.descending = column === state.column ? !state.descending : Boolean(column.value);
    state.column = column;
    draw(PAGE);
  }

  /** @param {object} row @returns {HTMLElement} */
  function line(row) {
    const cells = columns.map((column) => {
      const style = column.bar ? { backgroundSize: `calc((100% - 16px) * ${(column.value(row) ?? 0) / longest.get(column) || 0}) 3px` } : {};
      const look = `${column.value ? "figure" : ""} ${column.bar ? "bar" : ""} ${column.look?.(row) ?? ""}`;
      return html("td", { class: look, style, title: column.text(row) }, [column.text(row)]);
    });
    const element = html("tr", { tabindex: -1, onclick: () => focusOnly(body, element), onfocus: () => mark(element, row) }, cells);
    return element;
  }

  /** @param {HTMLElement} element @param {object} row */
  function mark(element, row) {
    body.querySelector(".chosen")?.classList.remove("chosen");
    element.classList.add("chosen");
    choose(row);
  }

  /** @param {KeyboardEvent} event */
  function move(event) {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    focusOnly(body, event.key === "ArrowDown" ? event.target.nextElementSibling : event.target.previousElementSibling);
  }

  /** @param {number} shown */
  function draw(shown) {
    const { column, descending } = state;
    const collator = new Intl.Collator("en", { numeric: true });
    const order = column.value
      ? (a, b) => (column.value(a) ?? -Number.MAX_VALUE) - (column.value(b) ?? -Number.MAX_VALUE)
      : (a, b) => collator.compare(column.text(a), column.text(b));
    const kept = rows.filter((row) => searched.get(row).includes(filter.value.toLowerCase())).sort((a, b) => (descending ? order(b, a) : order(a, b)));
    state.shown = shown;
    body.replaceChildren(...kept.slice(0, shown).map(line));
    if (body.firstChild) body.firstChild.tabIndex = 0;
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[columns.indexOf(column)].setAttribute("aria-sort", descending ? "descending" : "ascending");
    more.hidden = kept.length <= shown;
    more.textContent = `Show more (${kept.length - shown} left)`;
  }

  draw(PAGE);
  const table = html("table", { id: `rows${suffix}` }, [html("thead", {}, [html("tr", {}, headings)]), body]);
  return card(title, [html("div", { class: "rows" }, [table, more])], { size, hint, tools: [filter] });
}
