// One attempt, in the dialog.

const dialog = document.querySelector("dialog");
const attempts = grids.flatMap((grid) => grid.tasks.flatMap((task) =>
  task.cells.flatMap((marks, i) => (marks ?? []).filter((m) => m.s).map((mark) => ({ mark, task, grid, i })))));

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

// A click gives an image the dialog's whole width, and another takes that back.
function drawImage({ caption, hash }) {
  const src = hash && document.getElementById(`image-${hash}`)?.textContent;
  const onclick = ({ currentTarget: button }) => (button.ariaPressed = button.parentNode.classList.toggle("large"));
  return el("figure", "",
    src && el("button", { type: "button", title: "Larger or smaller", ariaPressed: false, onclick }, el("img", { src, alt: caption })),
    el("figcaption", "", caption));
}

const drawImages = (images) => images?.length > 0 && el("div", "images", images.map(drawImage));

function drawStep(step, i) {
  const said = step.source ? step.thought : step.reply || step.thought;
  return [
    folded("Task", block(step.prompt), i === 0 && step.prompt?.length < 1500),
    drawImages(step.promptImages),
    el("section", "step",
      el("h3", "", `Step ${i + 1}`, pill(step.outcome), step.touch && el("span", "pill", "first at a patched file"), el("small", "", step.facts)),
      folded("Reasoning", block(step.reasoning)),
      step.source ? said && el("p", "thought", said) : block(said, "source"),
      block(step.source, "source"),
      block(step.observation, "observation"),
      drawImages(step.images),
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

// neighbours returns the attempts of a grid's filter before and after one, which need not be in it.
function neighbours(attempt) {
  const { columns, tasks, wants } = select(attempt.grid), shown = new Set(tasks), at = attempts.indexOf(attempt);
  const picked = (a) => shown.has(a.task) && columns.includes(a.i) && wants(a.mark);
  return { before: attempts.slice(0, at).filter(picked), after: attempts.slice(at + 1).filter(picked), inside: picked(attempt) };
}

// step starts from the address and not from what is drawn, so that no quick key press is lost.
function step(forward) {
  const attempt = attempts.find((a) => a.mark.k === linked());
  if (!attempt) return;
  const { before, after } = neighbours(attempt), to = forward ? after[0] : before.at(-1);
  if (to) go(to.mark.k);
}

const tool = (text, title, onclick, enabled = true) => el("button", { type: "button", title, ariaLabel: title, onclick, disabled: !enabled }, text);
const closer = () => tool("×", "Close", () => go());

function drawHeader(attempt) {
  const { mark, task, grid, i } = attempt, { before, after, inside } = neighbours(attempt);
  const place = inside && `${before.length + 1} of ${before.length + 1 + after.length}`;
  return el("header", "",
    el("div", "",
      el("h2", "", `${task.id} `, pill(mark.s), mark.c && el("span", "pill failed", "claimed but wrong"), mark.f?.map((flag) => el("span", "pill flag", flag))),
      runName(grid.runs[i]), " ", el("small", "", [task.group, task.cells[i].length > 1 && `repeat ${mark.r ?? 0}`].filter(Boolean).join(", "))),
    el("div", "tools", el("small", "place", place),
      tool("‹", "Previous result", () => step(false), before.length > 0), tool("›", "Next result", () => step(true), after.length > 0), closer()));
}

async function showAttempt(link) {
  const attempt = attempts.find((a) => a.mark.k === link);
  if (attempt) {
    const content = await loadTrace(attempt.mark.t).then(drawTrace).catch((err) => el("p", "caution", `This trajectory cannot be shown: ${err.message}`));
    if (linked() !== link) return;
    dialog.replaceChildren(drawHeader(attempt), el("div", "trace", content));
  } else {
    dialog.replaceChildren(el("header", "", el("h2", "", "No such attempt"), el("div", "tools", closer())),
      el("div", "trace", el("p", "caution", "This report does not hold the attempt that the link names.")));
  }
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  dialog.focus();
}

dialog.tabIndex = -1;
dialog.onclose = () => !dialog.open && linked() && go();
dialog.onclick = (event) => event.target === dialog && event.offsetX < 0 && go();
dialog.onkeydown = (event) => {
  const plain = !event.altKey && !event.metaKey && !event.shiftKey && !event.ctrlKey;
  if (plain && ["ArrowLeft", "ArrowRight"].includes(event.key)) step(event.key === "ArrowRight");
};
