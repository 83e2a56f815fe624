// Keeps the server's health on the screen, and notices when it is back after an outage.

import { events, send } from "./api.js";
import { el, fill } from "./dom.js";
import { announce } from "./live.js";
import { word } from "./words.js";

const PATIENCE_SECONDS = 15;
const USUAL_MILLISECONDS = 15_000;
const RETRY_MILLISECONDS = 1500;

const notice = el("p.warning", { role: "status" });
let timer;
let isChecking = false;
let hadOutage = false;

function show(state, reason) {
  const label = document.querySelector("#health");
  if (label.textContent !== state) fill(label, state).dataset.state = state;
  if (!reason) notice.remove();
  else if (!notice.isConnected || notice.textContent !== reason) {
    document.querySelector("#notices").prepend(fill(notice, reason));
  }
}

export async function checkHealth() {
  if (isChecking) return;
  clearTimeout(timer);
  isChecking = true;
  let pause = USUAL_MILLISECONDS;
  try {
    const { status, reason } = await send(
      "AdminService/GetHealth",
      {},
      { seconds: PATIENCE_SECONDS },
    );
    show(word(status), reason && `The server is ${word(status)}: ${reason}`);
    if (hadOutage) announce();
    hadOutage = word(status) === "critical"; // its database may be away
  } catch (error) {
    if (error.code === "unauthenticated") return;
    show(
      error.code === "outage" ? "unreachable" : "unknown",
      `${error.message} The console keeps trying.`,
    );
    hadOutage = true;
    pause = RETRY_MILLISECONDS;
  } finally {
    isChecking = false;
  }
  timer = setTimeout(() => document.hidden || checkHealth(), pause);
}

events.addEventListener("outage", () => {
  hadOutage = true;
  checkHealth();
});
document.addEventListener("visibilitychange", () => document.hidden || checkHealth());
