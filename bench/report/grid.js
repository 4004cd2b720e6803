// The grid of tasks and runs, and its filters.

const PAGE = 200; // tasks on a page of the grid
const BLOCK = 25; // tasks under one heading of the grid
const NO_FILTER = { find: "", show: "all", run: "", from: 0 };
const grids = JSON.parse(document.getElementById("grids").textContent);

const marksOf = (task, columns) => columns.flatMap((i) => task.cells[i] ?? [{}]); // {} has not run
const resolved = (mark) => mark.s === "resolved";
const finished = (mark) => mark.s === "resolved" || mark.s === "failed";
const contested = (task, grid, columns) => marksOf(task, columns.filter((i) => !grid.runs[i].control)).filter(finished);

// A filter picks tasks, or single attempts and with them their tasks.
const filters = {
  all: {},
  split: { task: (task, grid) => new Set(contested(task, grid, [...grid.runs.keys()]).map(resolved)).size > 1 },
  never: { task: (...where) => contested(...where).length > 0 && !contested(...where).some(resolved) },
  claim: { mark: (mark) => mark.c },
  error: { mark: (mark) => mark.s === "error" },
  flag: { mark: (mark) => mark.f },
  pending: { mark: (mark) => !mark.s },
};

// select returns what a grid's filter lets through.
function select(grid) {
  const { find, show, run } = grid.filter;
  const { task: wantsTask = () => true, mark: wants = () => true } = filters[show];
  const columns = [...grid.runs.keys()].filter((i) => !run || grid.runs[i].id === run);
  const words = find.trim().toLowerCase();
  const tasks = grid.tasks.filter((task) =>
    `${task.id} ${task.group ?? ""}`.toLowerCase().includes(words) && wantsTask(task, grid, columns) && marksOf(task, columns).some(wants));
  return { columns, tasks, wants };
}

const runTitle = (run) => run.name + (run.label ? ` [${run.label}]` : "");
const runName = (run) => el("span", "", el("span", "number", run.place), ` ${run.name} `, run.label && el("span", "label", run.label));

function drawMark(mark, task, run, wanted) {
  const verdict = [mark.s ?? "not run", mark.c && "claimed but wrong", mark.f && `flagged: ${mark.f.join(", ")}`].filter(Boolean).join(", ");
  const title = `${task.id}, ${runTitle(run)}: ${verdict}`;
  const className = ["mark", mark.s ?? "pending", mark.c && "wrong", mark.f && "flagged", !wanted && "dim"].filter(Boolean).join(" ");
  return mark.s ? el("a", { className, title, ariaLabel: title, href: address(mark.k) }) : el("i", { className, title });
}

function drawBlock(tasks, grid, { columns, wants }) {
  const heads = columns.map((i) =>
    el("th", { title: runTitle(grid.runs[i]), scope: "col" }, el("span", grid.runs[i].label ? "number label" : "number", grid.runs[i].place)));
  const rows = tasks.map((task) =>
    el("tr", "", el("th", { title: `${task.id} ${task.group ?? ""}`, scope: "row" }, task.id), columns.map((i) => {
      const cell = el("td", "", marksOf(task, [i]).map((mark) => drawMark(mark, task, grid.runs[i], wants(mark))));
      cell.dataset.run = i + 1;
      return cell;
    })));
  return el("table", "", el("thead", "", el("tr", "", el("td", ""), heads)), el("tbody", "", rows));
}

function drawGrid(grid) {
  const { section, filter } = grid, picked = select(grid), { tasks, columns } = picked;
  for (const control of section.querySelectorAll("[name]")) {
    if (control.value !== filter[control.name]) control.value = filter[control.name]; // setting it moves the caret
  }
  const size = Math.min(PAGE, BLOCK * Math.ceil(1200 / marksOf(grid.tasks[0], columns).length / BLOCK));
  const start = filter.from < tasks.length ? filter.from : 0, end = Math.min(start + size, tasks.length);
  const blocks = [];
  for (let i = start; i < end; i += BLOCK) blocks.push(drawBlock(tasks.slice(i, Math.min(i + BLOCK, end)), grid, picked));
  section.querySelector(".blocks").replaceChildren(...blocks);
  section.querySelector(".runs").replaceChildren(...columns.map((i) => runName(grid.runs[i], i)));
  section.querySelector("output").value = tasks.length ? `${start + 1}–${end} of ${tasks.length}` : "No task matches";
  const [back, forward] = section.querySelectorAll(".pager button");
  Object.assign(back, { disabled: start === 0, onclick: () => setFilter(grid, { from: Math.max(start - size, 0) }) });
  Object.assign(forward, { disabled: end === tasks.length, onclick: () => setFilter(grid, { from: end }) });
}

document.querySelectorAll(".tasks").forEach((section, i) => {
  const grid = Object.assign(grids[i], { section, filter: NO_FILTER });
  section.querySelector("[name=run]").append(...grid.runs.map((run) => el("option", { value: run.id }, `${run.place} ${runTitle(run)}`)));
  for (const control of section.querySelectorAll("[name]")) {
    control[control.name === "find" ? "oninput" : "onchange"] = () => setFilter(grid, { [control.name]: control.value, from: 0 });
  }
});
