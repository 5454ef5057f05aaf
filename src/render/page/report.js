// Lets the overview be sorted by any column. Numeric cells carry their value in data-key.
"use strict";

/**
 * Empty cells go last, whichever the direction.
 * @param {HTMLTableCellElement} a
 * @param {HTMLTableCellElement} b
 * @param {number} direction 1 for rising, -1 for falling
 * @returns {number}
 */
function compareCells(a, b, direction) {
  const [aText, bText] = [a.textContent ?? "", b.textContent ?? ""];
  if (!aText || !bText) return Number(!aText) - Number(!bText);
  if (a.dataset.key) return direction * (Number(a.dataset.key) - Number(b.dataset.key));
  return direction * aText.localeCompare(bText, undefined, { numeric: true });
}

/**
 * Numbers start with the largest, text with A; a second click turns the order round.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 * @returns {void}
 */
function sortBy(table, heading) {
  const order = heading.getAttribute("aria-sort");
  const isFalling = order ? order === "ascending" : heading.classList.contains("r");
  for (const other of table.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isFalling ? "descending" : "ascending");

  const body = table.tBodies[0];
  const column = heading.cellIndex;
  const direction = isFalling ? -1 : 1;
  body.append(
    ...[...body.rows].sort((a, b) => compareCells(a.cells[column], b.cells[column], direction)),
  );
}

const overview = document.querySelector("#overview table");
if (overview instanceof HTMLTableElement) {
  for (const heading of overview.rows[0].cells) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => sortBy(overview, heading));
  }
}
