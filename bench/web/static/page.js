// Forms, keys, and lists that keep themselves up to date. Every page works without this.

// say shows how a form has fared, below what was typed.
function say(form, text, failed) {
  form.querySelector(".answer")?.remove();
  if (!text) return;
  const answer = document.createElement("p");
  answer.className = `answer keep notice ${failed ? "bad" : "good"}`;
  answer.role = failed ? "alert" : "status";
  answer.textContent = text;
  form.append(answer);
  answer.scrollIntoView({ block: "nearest" });
}

// go opens an address. The page that is open already is loaded anew, and not added to the history.
function go(address) {
  const next = new URL(address, location);
  if (next.pathname !== location.pathname) return location.assign(next);
  history.scrollRestoration = next.hash ? "manual" : "auto";
  history.replaceState(null, "", next);
  location.reload();
}

addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  const stays = "done" in form.dataset;
  if (form.ariaBusy && !stays) return; // a second click must not start a second job
  form.ariaBusy = "true";
  say(form, "");
  try {
    const body = new URLSearchParams(new FormData(form));
    const response = await fetch(form.action, { method: "POST", body, headers: { "X-Requested-With": "fetch" }, keepalive: stays });
    if (response.ok) sessionStorage.removeItem(form.action);
    if (response.ok && !stays) return go(response.headers.get("Location"));
    say(form, response.ok ? form.dataset.done : (await response.text()).trim(), !response.ok);
  } catch {
    say(form, "The workspace does not answer. Start it again, and send this once more.", true);
  }
  form.ariaBusy = null;
});

// Settings are saved as they are changed, so that what a page shows is what a job gets.
addEventListener("change", ({ target }) => target.form?.matches("[data-done]") && target.form.requestSubmit());

// A text that is being written outlasts a look at another page.
addEventListener("input", ({ target }) => target.matches("[data-draft]") && sessionStorage.setItem(target.form.action, target.value));
for (const field of document.querySelectorAll("[data-draft]")) field.value ||= sessionStorage.getItem(field.form.action) ?? "";

// A page that Back has kept in memory would show a job as it was.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// move focuses the next or the previous item: from the focused one, or else from what is in sight.
function move(by) {
  const items = [...document.querySelectorAll(".item")].filter((item) => item.checkVisibility());
  const focused = items.indexOf(document.activeElement.closest(".item"));
  const next = focused >= 0 ? items[focused + by] : items.find((item) => item.getBoundingClientRect().bottom > 60);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: next.matches(".step") ? "start" : "nearest" });
}

addEventListener("keydown", (event) => {
  const typing = event.target.matches("input, textarea");
  if (typing && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.target.form.requestSubmit();
  } else if (typing && event.key === "Escape") {
    event.target.blur();
  } else if (typing || event.ctrlKey || event.metaKey || event.altKey) {
    return;
  } else if (event.key === "/") {
    document.querySelector("main :is(input:not([type=hidden]), textarea)")?.focus();
  } else if (event.key === "j" || event.key === "k") {
    move(event.key === "j" ? 1 : -1);
  } else {
    return;
  }
  event.preventDefault();
});

// poll replaces each element that has data-poll with its newer self, until none has.
async function poll() {
  if (!document.querySelector("[data-poll]")) return;
  try {
    if (document.hidden) return;
    const fresh = new DOMParser().parseFromString(await (await fetch(location)).text(), "text/html");
    for (const old of document.querySelectorAll("[data-poll], #today")) {
      const now = fresh.getElementById(old.id);
      if (!now || now.isEqualNode(old) || (now.matches("[data-poll]") && old.querySelector("details[open]"))) continue;
      const link = old.contains(document.activeElement) && document.activeElement.getAttribute("href");
      old.replaceWith(now);
      if (link) now.querySelector(`[href="${CSS.escape(link)}"]`)?.focus({ preventScroll: true });
    }
    document.getElementById("offline").hidden = true;
  } catch {
    document.getElementById("offline").hidden = false;
  } finally {
    setTimeout(poll, 1000);
  }
}
setTimeout(poll, 300);
