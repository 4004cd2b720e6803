"use strict";
// Text from results enters the page through el() alone, which makes text nodes.

function el(tag, props, ...children) {
  const node = Object.assign(document.createElement(tag), typeof props === "string" ? { className: props } : props);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function sortBy(head) {
  const table = head.closest("table");
  const first = head.classList.contains("left") ? "ascending" : "descending";
  const order = head.ariaSort === first ? (first === "ascending" ? "descending" : "ascending") : first;
  for (const th of head.parentNode.cells) th.ariaSort = th === head ? order : null;
  const sign = order === "ascending" ? 1 : -1;
  const rows = [...table.tBodies[0].rows].sort((r, s) => {
    const a = r.cells[head.cellIndex], b = s.cells[head.cellIndex];
    if (a.dataset.sort && b.dataset.sort) return sign * (a.dataset.sort - b.dataset.sort);
    // What is unknown goes last either way: it is not zero.
    return !a.dataset.sort - !b.dataset.sort || sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  });
  table.tBodies[0].append(...rows);
}

for (const head of document.querySelectorAll(".sortable th")) head.onclick = () => sortBy(head);
