// Conveniences only: every page works without them.
/* global AbortSignal, DOMParser, Node, addEventListener, clearTimeout, document, fetch, getSelection,
   location, navigator, performance, setTimeout */

const PATIENCE_MS = 15_000;
/** So an open page takes at most a twentieth of a thread. */
const REST_PER_WORK = 20;
/** What the reader or this script has set, which an update must leave alone. */
const KEPT_WHOLE = "select, textarea, #stale, [data-copies], [data-counts]";
const KEPT_ATTRIBUTES = ["open", "checked"];

function showCounts() {
  for (const button of document.querySelectorAll("[data-copies]")) {
    button.hidden = false;
  }
  for (const button of document.querySelectorAll("[data-counts]")) {
    const label = (button.dataset.label ??= button.textContent);
    const ticked = button.form.querySelectorAll(`[name="${button.dataset.counts}"]:checked`).length;
    const words = ticked > 0 ? `${label} (${ticked})` : label;
    if (button.textContent !== words) button.textContent = words;
    button.disabled = "exactly" in button.dataset && ticked !== Number(button.dataset.exactly);
  }
}

async function copy(button) {
  const source = document.getElementById(button.dataset.copies);
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    // Plain http has no clipboard, but for localhost.
    button.textContent = "Selected: copy it with the keyboard";
  }
}

/** Nodes with the same key stand for the same thing, in their order. */
function keyOf(node) {
  return node.id || `${node.nodeName} ${node.classList?.[0]} ${node.type === "checkbox" && node.value}`;
}

/** Changes only what differs, so that focus, ticks and open menus stay. */
function update(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = fresh.nodeValue;
    return;
  }
  if (node.matches(KEPT_WHOLE)) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (KEPT_ATTRIBUTES.includes(name) || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  const unused = Map.groupBy(node.childNodes, keyOf);
  const pairs = [...fresh.childNodes].map((child) => [unused.get(keyOf(child))?.shift(), child]);
  [...unused.values()].flat().forEach((child) => child.remove());
  let place = node.firstChild;
  for (const [kept, child] of pairs) {
    if (kept) update(kept, child);
    // A node that is moved loses the focus, so the others move round it.
    if (kept && (kept === place || kept.contains(document.activeElement))) place = kept.nextSibling;
    else node.insertBefore(kept ?? child, place);
  }
}

let timer;
let isUpdating = false;
let updatedAt = new Date();

/** Gives why the page could not be updated, if it could not. */
async function fetchUpdate() {
  try {
    const address = location.origin + location.pathname + location.search;
    const reply = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (!reply.ok || !fresh.getElementById("stale")) {
      return fresh.getElementById("problem")?.textContent ?? `The answer has status ${reply.status}.`;
    }
    update(document.body, fresh.body);
    updatedAt = new Date();
    showCounts();
    return null;
  } catch {
    return "crawlsight does not answer.";
  }
}

async function follow() {
  clearTimeout(timer);
  if (document.hidden || isUpdating || !document.body.dataset.updates) return;
  isUpdating = true;
  const began = performance.now();
  const trouble = await fetchUpdate();
  const time = updatedAt.toISOString().slice(0, 19).replace("T", " ");
  const [notice, words] = [document.getElementById("stale"), trouble ? `${trouble} This page is from ${time} UTC.` : ""];
  if (notice.textContent !== words) notice.textContent = words;
  isUpdating = false;
  followLater(trouble ? 0 : performance.now() - began);
}

function followLater(workMs) {
  timer = setTimeout(follow, Math.max(1000 * (document.body.dataset.updates ?? 0), REST_PER_WORK * workMs));
}

addEventListener("click", ({ target }) => {
  if (target.dataset?.copies) copy(target);
  if (!target.closest?.(".sites")) document.querySelector(".sites")?.removeAttribute("open");
});
addEventListener("keydown", ({ key }) => {
  const menu = document.querySelector(".sites[open]");
  if (key !== "Escape" || !menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});
addEventListener("change", showCounts);
addEventListener("pageshow", ({ persisted }) => {
  // After Back a browser shows the boxes as they were left, and the list as it was before.
  if (persisted) document.querySelectorAll(".filters").forEach((form) => form.reset());
  showCounts();
});
document.addEventListener("visibilitychange", follow);
showCounts();
followLater(0);
