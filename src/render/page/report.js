// Lets the overview be sorted, and shows a chart's values at the pointer. Numeric cells carry their
// value in data-key.
"use strict";

/**
 * @param {HTMLTableCellElement} cell
 * @returns {string} its text, without a tree's lines and notes
 */
function textOf(cell) {
  return (cell.querySelector("bdi") ?? cell).textContent ?? "";
}

/**
 * Empty cells go last, whichever the direction.
 * @param {HTMLTableCellElement} a
 * @param {HTMLTableCellElement} b
 * @param {number} direction 1 for rising, -1 for falling
 * @returns {number}
 */
function compareCells(a, b, direction) {
  const [aText, bText] = [textOf(a), textOf(b)];
  if (!aText || !bText) return Number(!aText) - Number(!bText);
  if (a.dataset.key) return direction * (Number(a.dataset.key) - Number(b.dataset.key));
  return direction * aText.localeCompare(bText, undefined, { numeric: true });
}

/**
 * Numbers start with the largest, names with A; a second click turns the order round.
 * @param {HTMLTableElement} table
 * @param {HTMLTableRowElement[]} treeRows
 * @param {HTMLTableCellElement | null} heading null for the tree's own order
 * @returns {void}
 */
function sortBy(table, treeRows, heading) {
  const rows = [...treeRows];
  const order = heading?.getAttribute("aria-sort");
  for (const other of table.rows[0].cells) other.removeAttribute("aria-sort");
  if (heading) {
    const column = heading.cellIndex;
    const isFalling = order ? order === "ascending" : column > 0;
    heading.setAttribute("aria-sort", isFalling ? "descending" : "ascending");
    rows.sort((a, b) => compareCells(a.cells[column], b.cells[column], isFalling ? -1 : 1));
  }
  table.parentElement?.classList.toggle("sorted", heading !== null);
  table.tBodies[0].append(...rows);
  if (table.getBoundingClientRect().top < 0) table.parentElement?.scrollIntoView();
}

/**
 * @param {HTMLTableElement} table
 * @returns {void}
 */
function makeSortable(table) {
  const treeRows = [...table.tBodies[0].rows];
  for (const heading of table.rows[0].cells) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => sortBy(table, treeRows, heading));
  }
  const reset = document.createElement("button");
  reset.className = "up";
  reset.textContent = "back to the tree";
  reset.addEventListener("click", () => sortBy(table, treeRows, null));
  table.parentElement?.prepend(reset);
}

/**
 * A browser shows titles only after a delay, and never on a touch screen.
 * @param {HTMLElement} figure
 * @returns {void}
 */
function showValues(figure) {
  const readout = figure.appendChild(document.createElement("output"));
  for (const zone of figure.querySelectorAll(".zones path")) {
    zone.setAttribute("aria-label", zone.textContent ?? "");
    zone.replaceChildren();
  }
  figure.addEventListener("pointerover", (event) => {
    const zone = event.target instanceof Element ? event.target.closest(".zones path") : null;
    readout.textContent = zone?.getAttribute("aria-label") ?? "";
  });
  figure.addEventListener("mouseleave", () => readout.replaceChildren());
}

const overview = document.querySelector("#overview table");
if (overview instanceof HTMLTableElement) makeSortable(overview);
document.querySelectorAll("figure").forEach(showValues);
window.addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
