// The list, its tabs and its keys.

import { showModel } from "./model.js";
import { fillReasons, fillRow, newRow, toggleText } from "./rows.js";
import { ask, find, number } from "./shared.js";

const PAGE = 25;
const REASONS_AT_ONCE = 5; // A click may have to wait for this many.
const BUSY_POLL_MS = 500;
const TOAST_MS = 8000;
const KEYS = { h: "ham", s: "spam", a: "allow", b: "block", o: "open" };
const EMPTY = {
  review: "Nothing is left to review.",
  unsure: "The filter is unsure of nothing here.",
  spam: "Nothing here is called spam.",
  mislabelled: "Nothing here seems to be filed wrongly.",
  done: "What you teach, allow or block appears here.",
  all: "There is no mail here.",
};

const list = find("#rows");
const rows = () => [...list.children];
const selected = () => find("#rows > .selected");
let view = "review";
let limit = PAGE;
let lastDecided = null;
let isInUse = false; // From then on rows keep their order, so that no click lands on another.
let round = 0;
let queue = Promise.resolve();
let poll, toastTimer, searchTimer;

// One thing at a time and in order, however fast the keys come.
function enqueue(task) {
  queue = queue.then(task).catch(complain);
}

function say(text, { canUndo = false, isError = false } = {}) {
  const toast = find("#toast");
  find("span", toast).textContent = text;
  find("#undo").hidden = !canUndo;
  Object.assign(toast, { hidden: false, className: isError ? "error" : "" });
  clearTimeout(toastTimer);
  if (!isError) toastTimer = setTimeout(() => (toast.hidden = true), TOAST_MS);
}

function complain(error) {
  say(error.message, { isError: true });
}

function select(row, scroll = false) {
  selected()?.classList.remove("selected");
  row?.classList.add("selected");
  if (scroll) row?.scrollIntoView({ block: "nearest" });
}

const shownIds = () => rows().map((row) => row.dataset.id);

async function refresh(kept) {
  clearTimeout(poll);
  const search = find("#search").value;
  const found = await ask(`list?${new URLSearchParams({ view, search, limit, kept })}`);
  showRows(found.rows);
  showSummary(found, search);
  lastDecided = found.last_decided;
  showReasons(++round).catch(complain);
  if (found.reading || found.stale) poll = setTimeout(() => enqueue(update), BUSY_POLL_MS);
}

const update = () => refresh(isInUse ? shownIds() : []);

function showRows(messages) {
  const present = new Map(rows().map((row) => [Number(row.dataset.id), row]));
  messages.forEach((message, at) => {
    const row = present.get(message.id) ?? newRow(message.id);
    present.delete(message.id);
    fillRow(row, message);
    if (list.children[at] !== row) list.insertBefore(row, list.children[at] ?? null);
  });
  present.forEach((row) => row.remove());
  if (!selected() || !isInUse) select(list.firstElementChild);
}

function showSummary(found, search) {
  find("#title").textContent = found.title;
  const total = `${number(found.total)} message${found.total === 1 ? "" : "s"}`;
  const work = found.reading ? " so far…" : found.stale ? ", being scored again…" : "";
  find("#progress").textContent = total + work;
  for (const tab of document.querySelectorAll("nav button")) {
    find("span", tab).textContent = number(found.counts[tab.dataset.view]);
    tab.ariaCurrent = tab.dataset.view === view;
  }
  Object.assign(find("#notes"), { textContent: found.notes.join(" "), hidden: !found.notes.length });
  const nothing = search.trim() ? "No message in this list matches." : EMPTY[view];
  find("#empty").textContent = found.reading ? "Reading the mail…" : nothing;
  find("#empty").hidden = found.rows.length > 0;
  find("#more").hidden = found.counts[view] <= found.rows.filter((row) => !row.has_left).length;
}

// Reasons cost more than scores, so they follow the rows, from the selected one on.
async function showReasons(ownRound) {
  const start = Math.max(rows().indexOf(selected()), 0);
  const waiting = [...rows().slice(start), ...rows().slice(0, start)];
  while (waiting.length && ownRound === round) {
    const some = waiting.splice(0, REASONS_AT_ONCE);
    const found = await ask(`reasons?ids=${some.map((row) => row.dataset.id)}`);
    if (ownRound === round) some.forEach((row) => fillReasons(row, found[row.dataset.id]));
  }
}

async function act(row, action) {
  if (!row?.isConnected) return;
  if (action === "open") return toggleText(row);
  if (action === "undo") return undo(row.dataset.id);
  round++;
  const { done, subject } = await ask(`messages/${row.dataset.id}/${action}`, "POST");
  say(`${done}: ${subject}`, { canUndo: true });
  const remaining = rows().filter((other) => other === row || !other.matches(".left"));
  const at = remaining.indexOf(row);
  const next = remaining[at + 1] ?? remaining[at - 1];
  if (!["all", "done"].includes(view)) {
    rows().forEach((other) => (other === row || !remaining.includes(other)) && other.remove());
  }
  select(next, true);
  await refresh(shownIds());
  showModelSoon();
}

async function undo(id) {
  if (id === null) return say("There is nothing to undo.");
  round++;
  const { done, subject } = await ask(`messages/${id}/undo`, "POST");
  say(`${done}: ${subject}`);
  const kept = shownIds();
  if (!kept.includes(String(id))) kept.splice(Math.max(rows().indexOf(selected()), 0), 0, id);
  await refresh(kept);
  select(find(`#rows > [data-id="${id}"]`), true);
  showModelSoon();
}

// Reading the kept models takes a while, which must not delay the next click.
let modelTimer;
function showModelSoon() {
  clearTimeout(modelTimer);
  modelTimer = setTimeout(() => showModel().catch(complain), 2 * BUSY_POLL_MS);
}

function start(newView) {
  enqueue(() => {
    [view, limit, isInUse] = [newView, PAGE, false];
    return refresh([]);
  });
}

function step(by) {
  select(rows()[rows().indexOf(selected()) + by] ?? selected(), true);
}

list.addEventListener("pointermove", () => (isInUse ||= rows().length > 0));
list.addEventListener("click", ({ target, detail }) => {
  const row = target.closest("#rows > li");
  const action = target.dataset.action;
  if (!row || (detail > 1 && action !== "open")) return; // A double click would teach the next.
  isInUse = true;
  select(row);
  if (action) enqueue(() => act(row, action));
});
find("nav").addEventListener("click", ({ target }) => {
  const tab = target.closest("button");
  if (tab) start(tab.dataset.view);
});
find("#search").addEventListener("input", ({ target }) => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(() => start(target.value.trim() ? "all" : "review"), 150);
});
find("#more").addEventListener("click", () => {
  limit += PAGE;
  enqueue(() => refresh(shownIds()));
});
find("#undo").addEventListener("click", () => enqueue(() => undo(lastDecided)));
window.addEventListener("focus", () => enqueue(update));
document.addEventListener("keydown", (event) => {
  const { key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === find("#search")) {
    if (key === "Escape" || key === "Enter") event.target.blur();
    return;
  }
  if (key === "/") find("#search").focus();
  else if (key === "j" || key === "ArrowDown") enqueue(() => step(1));
  else if (key === "k" || key === "ArrowUp") enqueue(() => step(-1));
  else if (event.repeat) return; // A key held down must not teach a whole list.
  else if (key === "u") enqueue(() => undo(lastDecided));
  else if (KEYS[key]) enqueue(() => act(selected(), KEYS[key]));
  else return;
  isInUse = true;
  event.preventDefault();
});

start("review");
enqueue(showModel);
