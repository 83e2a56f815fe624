// The one way to load, to show an error and to cancel: a `panel` reads, and `act` writes.

import { send, write } from "./api.js";
import { dim, el, fill, keepingFocus } from "./dom.js";
import { onChange } from "./live.js";

const PAGE_SIZE = 50;
const REFRESH_MILLISECONDS = 400;
// What a refresh would take from under the user's hands.
const IN_USE =
  "[aria-expanded=true], [aria-disabled=true], [data-in-use], details[open], .problem, :active";

let screen = new AbortController();

/** Cancels what the panels on the screen are loading, and ends their following of changes. */
export function cancelLoads() {
  screen.abort();
  screen = new AbortController();
}

function problem(error, ...controls) {
  if (!error.code) reportError(error); // a fault of the page itself
  return el("div.problem", { role: "alert" }, el("span", error.message), controls);
}

/**
 * An element that shows what `load(call)` returns, or else its error. Its `reload()` cancels the
 * load before, so the latest always wins. It loads again when a kind of record that it `follows`
 * changes, and after an outage. `shown` runs once new content is in the page.
 */
export function panel(load, { follows = [], shown } = {}) {
  const body = el("div", dim("Loading…"));
  const offer = el(
    "button.changed",
    { hidden: true, onclick: () => reload() },
    "Show the latest changes",
  );
  const element = el("div.panel", offer, body);
  const alive = screen.signal;
  let running, timer, hasFailed, isStale;
  let pause = REFRESH_MILLISECONDS;

  const isInUse = () => {
    const selection = getSelection();
    const isSelected = !selection.isCollapsed && body.contains(selection.anchorNode);
    return !hasFailed && (isSelected || body.querySelector(IN_USE));
  };

  async function reload({ isRefresh = false } = {}) {
    running?.abort();
    running = new AbortController();
    const signal = AbortSignal.any([alive, running.signal]);
    const call = Object.assign((method, request) => send(method, request, { signal }), { signal });
    isStale = false;
    if (!isRefresh) element.ariaBusy = "true";
    const began = performance.now();
    let content, failure;
    try {
      content = await load(call);
    } catch (error) {
      failure = error;
    }
    if (signal.aborted) return;
    running = element.ariaBusy = null;
    pause = Math.max(REFRESH_MILLISECONDS, performance.now() - began); // or a busy scope keeps a worker
    if (isRefresh && isInUse()) return refreshSoon();
    hasFailed = Boolean(failure);
    if (failure) content = problem(failure, el("button", { onclick: () => reload() }, "Try again"));
    keepingFocus(element, () => {
      offer.hidden = true;
      fill(body, content);
    });
    if (!failure) shown?.(body);
    if (isStale) refreshSoon();
  }

  function refreshSoon() {
    isStale = true;
    timer ??= setTimeout(() => {
      timer = null;
      if (alive.aborted || !element.isConnected || !isStale || running) return;
      offer.hidden = !isInUse();
      if (offer.hidden) reload({ isRefresh: true });
      else refreshSoon();
    }, pause);
  }

  onChange(alive, (hasChanged) => {
    if (hasFailed ? hasChanged("connection") : follows.some(hasChanged)) refreshSoon();
  });
  reload();
  return Object.assign(element, { reload });
}

/** A List method's first page, and a button for each further one. Returns `reply` and `list`. */
export async function paged(call, method, request, field, show) {
  const fetchPage = (pageToken) => call(method, { ...request, pageSize: PAGE_SIZE, pageToken });
  const list = el("div.list");
  function add(reply) {
    const items = (reply[field] ?? []).map((item) => show(item));
    list.append(...items);
    if (reply.nextPageToken) list.append(button("Show more", (_, pressed) => more(reply, pressed)));
    return items;
  }
  async function more({ nextPageToken }, pressed) {
    const [first] = add(await fetchPage(nextPageToken));
    list.dataset.inUse = "";
    pressed.remove();
    if (first) Object.assign(first, { tabIndex: 0 }).focus();
  }
  const reply = await fetchPage();
  return { reply, list: add(reply).length ? list : null };
}

/**
 * Runs `action(write, control)`, but not while that control's last action still runs. It is never
 * cancelled, since a write may be on its way. Its error is shown beside the control.
 */
export async function act(control, action) {
  if (control.ariaDisabled) return;
  const place = control.closest("form, .actions") ?? control;
  if (place.nextElementSibling?.matches(".problem")) place.nextElementSibling.remove();
  control.ariaDisabled = "true"; // `disabled` would drop the focus
  try {
    await action(write, control);
  } catch (error) {
    if (error.name === "AbortError" || error.code === "unauthenticated") return;
    const shown = problem(error, el("button", { onclick: () => shown.remove() }, "Dismiss"));
    if (place.isConnected) place.after(shown);
    else document.querySelector("#notices").append(shown);
  } finally {
    control.ariaDisabled = null;
  }
}

/** The second click of a double click does nothing, even if it lands on a button that is new. */
export const isRepeat = (click) => click.detail > 1;

export function button(label, action, name = "button") {
  const onclick = (click) => isRepeat(click) || act(click.currentTarget, action);
  return el(name, { type: "button", onclick }, label);
}

/** A button that opens and closes what `build()` returns, in its `area`. */
export function disclosure(label, build) {
  const area = el("div.opened");
  const toggle = el("button.quiet", { type: "button", ariaExpanded: "false" }, label);
  function setOpen(isOpen) {
    toggle.ariaExpanded = String(isOpen);
    fill(area, isOpen && build());
  }
  toggle.onclick = (click) => isRepeat(click) || setOpen(toggle.ariaExpanded === "false");
  return { toggle, area, setOpen };
}
