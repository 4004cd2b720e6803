// The address holds the filters and the open attempt, so that Back, a reload and a copied link all bring them back:
// #attempt=KEY&suite=NAME&show=claim&run=ID. Each suite= starts the filter of one grid.

const parameters = () => new URLSearchParams(location.hash.slice(1));
const linked = () => parameters().get("attempt");

function address(link) {
  const parts = link ? [["attempt", link]] : [];
  for (const { suite, filter } of grids) {
    const set = Object.entries(filter).filter(([name, value]) => value !== NO_FILTER[name]);
    if (set.length) parts.push(["suite", suite], ...set);
  }
  return `#${new URLSearchParams(parts)}`;
}

// readFilters passes over what this report does not have, since the link may come from another.
function readFilters() {
  for (const grid of grids) grid.filter = { ...NO_FILTER };
  let grid;
  for (const [name, value] of parameters()) {
    if (name === "suite") grid = grids.find((g) => g.suite === value);
    if (!grid) continue;
    if (name === "find" || (name === "show" && Object.hasOwn(filters, value)) || (name === "run" && grid.runs.some((run) => run.id === value))) {
      grid.filter[name] = value;
    } else if (name === "from" && /^\d+$/.test(value)) {
      grid.filter.from = +value;
    }
  }
}

let drawn; // the filters as the grids show them

function drawGrids() {
  // Drawing again for nothing would take the focus from the mark that was opened.
  if (drawn !== address()) grids.forEach(drawGrid);
  drawn = address();
}

function route() {
  readFilters();
  drawGrids();
  if (linked()) showAttempt(linked());
  else dialog.close();
}

// go adds no entry to the history, so that Back leaves an attempt however far the arrows went.
function go(link) {
  history.replaceState(null, "", address(link));
  route();
}

function setFilter(grid, change) {
  grid.filter = { ...grid.filter, ...change };
  go();
}

// Following a suite's link would replace the filters in the address.
for (const link of document.querySelectorAll("nav a[href^='#']")) {
  link.onclick = (event) => {
    event.preventDefault();
    document.querySelector(link.hash).scrollIntoView();
  };
}
readFilters();
drawGrids();
addEventListener("hashchange", route);
addEventListener("DOMContentLoaded", route); // the traces come after this script
