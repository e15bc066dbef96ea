// A table that sorts, searches and groups. Only a page of rows is in the document, which keeps large models quick.

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: object) => string} text
 * @property {(row: object) => ?number} [value] makes it a column of figures
 * @property {(row: object) => string} [look] a class for the cell
 * @property {boolean} [bar]
 * @property {boolean} [isMinor] left out on a phone
 */

/** @typedef {{name: string, columns: Column[], rows: object[]}} TableView the same rows, grouped by something */

/** @param {Column} column @returns {string} */
function columnLook(column) {
  return `${column.value ? "figure" : ""} ${column.isMinor ? "minor" : ""}`;
}

/** Long names wrap, so that nothing is cut off. @param {Column} column @param {object} row @returns {HTMLElement} */
function tableCell(column, row) {
  return html("td", { class: `${columnLook(column)} ${column.look?.(row) ?? ""}` }, column.value ? [column.text(row)] : breakable(column.text(row)));
}

/** For a few rows. @param {Column[]} columns @param {object[]} rows @returns {HTMLElement} */
function plainTable(columns, rows) {
  const headings = columns.map((column) => html("th", { scope: "col", class: columnLook(column) }, [column.title]));
  const lines = rows.map((row) => html("tr", {}, columns.map((column) => tableCell(column, row))));
  return html("div", { class: "rows" }, [html("table", { class: "plain" }, [html("thead", {}, [html("tr", {}, headings)]), html("tbody", {}, lines)])]);
}

/**
 * The first column sorts the rows at the start.
 * @param {string} title @param {Column[]} columns @param {object[]} rows
 * @param {object} options
 * @param {string} [options.size] @param {string} [options.hint] @param {Child} [options.footer]
 * @param {(row: object) => void} [options.choose]
 * @param {string} [options.suffix] keeps the ids of two tables apart
 * @param {TableView[]} [options.views]
 * @param {(row: object) => ?string[]} [options.alsoSearched] what a search finds beside the cells
 * @returns {HTMLElement}
 */
function tableCard(title, columns, rows, { size, hint, footer, choose = () => {}, suffix = "", views = [], alsoSearched = (row) => [row.name] } = {}) {
  const PAGE = 200;
  const allViews = [{ name: "nothing", columns, rows }, ...views];
  const state = {};
  const head = html("tr");
  const body = html("tbody", { onkeydown: move });
  const more = button("", () => draw(state.shown + 5 * PAGE), { class: "more" });
  const count = html("span", { class: "quiet", "aria-live": "polite" });
  const filter = html("input", { id: `filter${suffix}`, type: "search", placeholder: "Search", "aria-label": "Search the rows", oninput: () => draw(PAGE) });

  /** @param {TableView} view */
  function show(view) {
    const shown = view.columns.filter((column) => column.value || view.rows.some((row) => column.text(row)));
    const longest = new Map(shown.filter((column) => column.bar).map((column) => [column, largest(view.rows.map((row) => column.value(row) ?? 0))]));
    Object.assign(state, { rows: view.rows, columns: shown, longest, column: shown[0], descending: true });
    head.replaceChildren(...shown.map((column) => html("th", { scope: "col", class: columnLook(column) }, [button(column.title, () => sortBy(column))])));
    draw(PAGE);
  }

  /** @param {Column} column */
  function sortBy(column) {
    state.descending = column === state.column ? !state.descending : Boolean(column.value);
    state.column = column;
    draw(PAGE);
  }

  /** @param {object} row @returns {HTMLElement} */
  function line(row) {
    const cells = state.columns.map((column) => {
      const cell = tableCell(column, row);
      if (column.bar) {
        cell.classList.add("bar");
        cell.style.backgroundSize = `calc((100% - 16px) * ${(column.value(row) ?? 0) / state.longest.get(column) || 0}) 3px`;
      }
      return cell;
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
    const matches = matcherOf(filter.value);
    const textOf = (row) => [...alsoSearched(row), ...state.columns.filter((each) => !each.value).map((each) => each.text(row))].join("\n");
    const kept = state.rows.filter((row) => !filter.value || matches(textOf(row))).sort((a, b) => (descending ? order(b, a) : order(a, b)));
    state.shown = shown;
    body.replaceChildren(...kept.slice(0, shown).map(line));
    if (body.firstChild) body.firstChild.tabIndex = 0;
    for (const heading of head.children) heading.removeAttribute("aria-sort");
    head.children[state.columns.indexOf(column)].setAttribute("aria-sort", descending ? "descending" : "ascending");
    count.textContent = filter.value ? `${kept.length} of ${state.rows.length}` : "";
    more.hidden = kept.length <= shown;
    more.textContent = `Show more (${kept.length - shown} left)`;
  }

  show(allViews[0]);
  const table = html("table", { id: `rows${suffix}` }, [html("thead", {}, [head]), body]);
  const grouping = views.length > 0 && choice("Group by", allViews.map(({ name }) => name), (i) => show(allViews[i]), `group${suffix}`);
  return card(title, [html("div", { class: "rows" }, [table, more]), footer], { size, hint, tools: [count, grouping, filter] });
}
