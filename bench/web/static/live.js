// Follows a job that is at work. The server renders and escapes all HTML that is put in here.

// followEnd keeps the page at the end of the steps as it grows, for as long as the reader stays there.
function followEnd() {
  const button = document.getElementById("follow");
  const atEnd = () => innerHeight + scrollY >= document.documentElement.scrollHeight - 60;
  let following = location.hash === "#end" || (!location.hash && atEnd() && !!document.querySelector("[data-stream]"));
  let last = scrollY;
  const settle = () => {
    if (following) scrollTo(0, document.documentElement.scrollHeight);
    button.hidden = following || atEnd();
  };
  addEventListener("scroll", () => {
    if (scrollY < last && !atEnd()) following = false;
    else if (scrollY > last && atEnd()) following = true;
    last = scrollY;
    button.hidden = following || atEnd();
  }, { passive: true });
  // A step that is unfolded is to be read, and not to be scrolled away from.
  addEventListener("click", (event) => { if (event.target.closest("summary")) following = false; });
  button.addEventListener("click", () => { following = true; settle(); });
  new ResizeObserver(settle).observe(document.body);
}

history.scrollRestoration = "auto"; // a form may have turned it off, to come to the end
if (document.querySelector("#events > li")) followEnd();

const bar = document.querySelector("[data-stream]");
let source, retry;

function connect() {
  source?.close();
  clearTimeout(retry);
  // A browser has six connections for all tabs, so one that is out of sight gives its up.
  if (document.hidden || !bar.dataset.stream) return;
  const offline = document.getElementById("offline");
  source = new EventSource(`${bar.dataset.stream}&after=${bar.dataset.after}`);
  source.onopen = () => { offline.hidden = true; };
  source.onerror = () => {
    source.close();
    offline.hidden = false;
    retry = setTimeout(connect, 1000);
  };
  source.addEventListener("events", ({ data, lastEventId }) => {
    bar.dataset.after = lastEventId;
    document.getElementById("events").insertAdjacentHTML("beforeend", data);
  });
  source.addEventListener("part", ({ data }) => {
    const end = data.indexOf("\n");
    const part = document.getElementById(data.slice(0, end));
    if (part) part.innerHTML = data.slice(end + 1);
  });
  source.addEventListener("done", ({ data }) => {
    source.close();
    delete bar.dataset.stream;
    if (document.getElementById("proof")) location.reload(); // a review of work in progress
    document.title = `${data} · ${document.title}`;
  });
}

if (bar) {
  connect();
  document.addEventListener("visibilitychange", connect);
}
