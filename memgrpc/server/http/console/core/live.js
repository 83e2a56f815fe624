// Follows one scope's records, and new users, through Watch.

import { stream } from "./api.js";

const KINDS = ["memory", "message", "tool_call", "blob", "entry", "event", "scope"];
const MOST_DELAY_MILLISECONDS = 5000; // for a proxy that holds a stream back
const RETRY_MILLISECONDS = 1500;
const NEWEST_KEPT = 5;

const changes = new EventTarget();
let following;

/** The scopes that were made since the page was opened, the latest first. */
export const newestScopes = [];

/** Calls `listener(hasChanged)` until the signal ends. `hasChanged` takes a kind, or "connection". */
export function onChange(signal, listener) {
  changes.addEventListener("change", ({ detail }) => listener(detail), { signal });
}

/** With no kinds, it says that anything may have changed, as after an outage. */
export function announce(kinds) {
  changes.dispatchEvent(
    new CustomEvent("change", { detail: (kind) => !kinds || kinds.includes(kind) }),
  );
}

export function stopFollowing() {
  following?.controller.abort();
  following = null;
}

/** Resolves once the watch has begun, has failed, or has kept the screen waiting long enough. */
export function follow(scope) {
  const key = JSON.stringify(scope);
  if (following?.key !== key) {
    stopFollowing();
    const controller = new AbortController();
    const begun = new Promise((begin) => watch(scope, controller.signal, begin));
    following = { key, controller, begun };
  }
  return following.begun;
}

async function watch(scope, stopped, onBegun) {
  let resumeToken;
  let isScreenShown = false;
  const begin = () => {
    isScreenShown = true;
    onBegun();
  };
  setTimeout(begin, MOST_DELAY_MILLISECONDS);
  while (!stopped.aborted) {
    // A hidden tab lets go, since a browser has only six connections for all of a host's tabs.
    const attempt = new AbortController();
    onVisibilityChange(() => document.hidden && attempt.abort(), { signal: attempt.signal });
    try {
      const signal = AbortSignal.any([stopped, attempt.signal]);
      if (document.hidden) attempt.abort();
      for await (const reply of stream(
        "WatchService/Watch",
        { scope, kinds: KINDS, resumeToken },
        signal,
      )) {
        const told = reply.changes ?? [];
        newestScopes.unshift(...told.flatMap((change) => change.scope ?? []).reverse());
        newestScopes.splice(NEWEST_KEPT);
        if (resumeToken) announce(told.map((change) => change.kind));
        else if (isScreenShown) announce(); // it may have read before the watch began
        resumeToken = reply.resumeToken;
        begin();
      }
    } catch (error) {
      if (error.code === "out_of_range") resumeToken = undefined;
    }
    attempt.abort();
    begin();
    if (document.hidden) await new Promise((resume) => onVisibilityChange(resume, { once: true }));
    else await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
  }
}

function onVisibilityChange(listener, options) {
  document.addEventListener("visibilitychange", listener, options);
}
