"use strict";
// Text from results enters the page through el() alone, which makes text nodes.

const PAGE = 200; // tasks on a page of the grid
const BLOCK = 25; // tasks under one heading of the grid
const grids = JSON.parse(document.getElementById("grids").textContent);
const dialog = document.querySelector("dialog");

function el(tag, props, ...children) {
  const node = Object.assign(document.createElement(tag), typeof props === "string" ? { className: props } : props);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

// Tables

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

// Task × run

const marksOf = (task) => task.cells.flatMap((marks) => marks ?? []);
const contested = (task, grid) => task.cells.flatMap((marks, i) => (grid.runs[i].control ? [] : marks ?? [])).filter((m) => m.s);
const resolved = (mark) => mark.s === "resolved";
const filters = {
  all: () => true,
  split: (task, grid) => new Set(contested(task, grid).map(resolved)).size > 1,
  never: (task, grid) => contested(task, grid).length > 0 && !contested(task, grid).some(resolved),
  claim: (task) => marksOf(task).some((m) => m.c),
  error: (task) => marksOf(task).some((m) => m.s === "error"),
  flag: (task) => marksOf(task).some((m) => m.f),
  pending: (task) => task.cells.includes(null) || marksOf(task).some((m) => !m.s),
};

const runTitle = (run) => run.name + (run.label ? ` [${run.label}]` : "");
const runName = (run, i) => el("span", "", el("span", "number", `${i + 1}`), ` ${run.name} `, run.label && el("span", "label", run.label));

function drawMark(mark, task, run) {
  const title = `${task.id}, ${runTitle(run)}: ${mark.s ?? "not run"}${mark.f ? ", flagged" : ""}`;
  const className = `mark ${mark.s ?? "pending"}${mark.f ? " flagged" : ""}`;
  return mark.s ? el("a", { className, title, ariaLabel: title, href: `#result-${mark.t}` }) : el("i", { className, title });
}

function drawBlock(tasks, grid) {
  const heads = grid.runs.map((run, i) => el("th", { title: runTitle(run), scope: "col" }, el("span", run.label ? "number label" : "number", `${i + 1}`)));
  const rows = tasks.map((task) =>
    el("tr", "", el("th", { title: `${task.id} ${task.group ?? ""}`, scope: "row" }, task.id),
      task.cells.map((marks, i) => el("td", "", (marks ?? [{}]).map((mark) => drawMark(mark, task, grid.runs[i]))))));
  return el("table", "", el("thead", "", el("tr", "", el("td", ""), heads)), el("tbody", "", rows));
}

function setUpGrid(section, grid) {
  const [search, select, count, blocks] = ["input", "select", "output", ".blocks"].map((s) => section.querySelector(s));
  const [back, forward] = section.querySelectorAll(".pager button");
  const marksInRow = Math.max(1, marksOf(grid.tasks[0]).length);
  const size = Math.min(PAGE, BLOCK * Math.ceil(1200 / marksInRow / BLOCK));
  let start = 0;
  function draw(from) {
    const words = search.value.trim().toLowerCase();
    const tasks = grid.tasks.filter((t) => `${t.id} ${t.group ?? ""}`.toLowerCase().includes(words) && filters[select.value](t, grid));
    const end = Math.min((start = from) + size, tasks.length);
    blocks.replaceChildren();
    for (let i = start; i < end; i += BLOCK) blocks.append(drawBlock(tasks.slice(i, i + BLOCK), grid));
    count.value = tasks.length ? `${start + 1}–${end} of ${tasks.length}` : "No task matches";
    back.disabled = start === 0;
    forward.disabled = end === tasks.length;
  }
  search.oninput = select.onchange = () => draw(0);
  back.onclick = () => draw(start - size);
  forward.onclick = () => draw(start + size);
  section.querySelector(".runs").append(...grid.runs.map(runName));
  draw(0);
}

// Trajectories

const attempts = grids.flatMap((grid) => grid.tasks.flatMap((task) =>
  task.cells.flatMap((marks, i) => (marks ?? []).filter((m) => m.s).map((mark) => ({ mark, task, run: grid.runs[i], i })))));

async function loadTrace(place) {
  let start = 0;
  for (const chunk of document.querySelectorAll("script[data-end]")) {
    if (place < +chunk.dataset.end) {
      const bytes = Uint8Array.from(atob(chunk.textContent), (c) => c.charCodeAt(0));
      const text = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
      return JSON.parse(text.split("\n")[place - start]);
    }
    start = +chunk.dataset.end;
  }
  throw new Error("the file is incomplete");
}

const block = (text, className = "") => text && el("pre", className, text);
const folded = (title, content, open = false) => content && el("details", { open }, el("summary", "", title), content);
const pill = (text) => text && el("span", `pill ${/^[a-z]+$/.test(text) ? text : ""}`, text);

function drawDiff(diff) {
  const kinds = [[/^(diff |index |--- |\+\+\+ )/, "file"], [/^@@/, "hunk"], [/^\+/, "added"], [/^-/, "removed"]];
  return el("pre", "diff", diff.split(/(?<=\n)/).map((line) => el("span", kinds.find(([start]) => start.test(line))?.[1] ?? "", line)));
}

function drawStep(step, i) {
  const said = step.source ? step.thought : step.reply || step.thought;
  return [
    folded("Task", block(step.prompt), i === 0 && step.prompt?.length < 1500),
    el("section", "step",
      el("h3", "", `Step ${i + 1}`, pill(step.outcome), step.touch && el("span", "pill", "first at a patched file"), el("small", "", step.facts)),
      folded("Reasoning", block(step.reasoning)),
      step.source ? said && el("p", "thought", said) : block(said, "source"),
      block(step.source, "source"),
      block(step.observation, "observation"),
      step.source && folded("Reply as written", block(step.reply))),
  ];
}

function drawTrace(t) {
  const tests = t.tests?.map((test) =>
    el("li", "", pill(test.passed ? "passed" : "failed"), ` ${test.name} `, el("small", "", [test.group, test.seen && "seen by the agent"].filter(Boolean).join(", "))));
  return [
    el("dl", "", t.facts.map(([name, value]) => el("div", "", el("dt", "", name), el("dd", "", value)))),
    t.problems?.map((text) => el("p", "caution", text)),
    folded("System prompt", block(t.system)),
    t.steps?.map(drawStep),
    el("h3", "", t.diff ? "Patch" : "Solution"),
    t.files?.map(([path, text]) => folded(path, el("pre", "", text), true)) ?? (t.diff ? drawDiff(t.solution) : block(t.solution) ?? el("p", "note", "None.")),
    tests && [el("h3", "", "Tests ", el("small", "", t.score)), el("ul", "tests", tests)],
    folded("Grader's log", block(t.log)),
  ];
}

async function route() {
  const at = attempts.findIndex((a) => location.hash === `#result-${a.mark.t}`);
  if (at < 0) return dialog.close();
  const { mark, task, run, i } = attempts[at];
  const content = await loadTrace(mark.t).then(drawTrace).catch((err) => el("p", "caution", `This trajectory cannot be shown: ${err.message}`));
  if (location.hash !== `#result-${mark.t}`) return;
  const button = (text, title, onclick) => el("button", { type: "button", title, ariaLabel: title, onclick, disabled: !onclick }, text);
  const go = (to) => (to ? () => location.replace(`#result-${to.mark.t}`) : null);
  dialog.replaceChildren(
    el("header", "",
      el("div", "", el("h2", "", `${task.id} `, pill(mark.s)), runName(run, i), " ", el("small", "", [task.group, task.cells[i].length > 1 && `repeat ${mark.r ?? 0}`].filter(Boolean).join(", "))),
      el("div", "tools", button("‹", "Previous result", go(attempts[at - 1])), button("›", "Next result", go(attempts[at + 1])), button("×", "Close", () => dialog.close()))),
    el("div", "trace", content));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  dialog.focus();
}

for (const head of document.querySelectorAll(".sortable th")) head.onclick = () => sortBy(head);
document.querySelectorAll(".tasks").forEach((section, i) => setUpGrid(section, grids[i]));
dialog.tabIndex = -1;
dialog.onclose = () => !dialog.open && location.hash.startsWith("#result-") && location.replace("#closed");
dialog.onclick = (event) => event.target === dialog && event.offsetX < 0 && dialog.close();
dialog.onkeydown = (event) => {
  const button = dialog.querySelectorAll(".tools button")[["ArrowLeft", "ArrowRight"].indexOf(event.key)];
  if (!event.altKey && !event.metaKey && !event.shiftKey) button?.click();
};
addEventListener("hashchange", route);
addEventListener("DOMContentLoaded", route);
