// Keeps the server's health on the screen, and notices when it is back after an outage.

import { events, send } from "./api.js";
import { el, fill, link } from "./dom.js";
import { announce } from "./live.js";
import { address } from "./route.js";
import { word } from "./words.js";

const PATIENCE_SECONDS = 15;
const USUAL_MILLISECONDS = 15_000;
const RETRY_MILLISECONDS = 1500;

const notice = el("div.warning", { role: "status" });
let timer;
let isChecking = false;
let hadOutage = false;

function show(state, reason, remedy) {
  const label = document.querySelector("#health");
  if (label.textContent !== state) fill(label, state).dataset.state = state;
  if (!reason) notice.remove();
  else if (!notice.isConnected || notice.firstChild.data !== reason) {
    document.querySelector("#notices").prepend(fill(notice, reason, remedy));
  }
}

export async function checkHealth() {
  if (isChecking) return;
  clearTimeout(timer);
  isChecking = true;
  let pause = USUAL_MILLISECONDS;
  try {
    const { status, reason, embedder, setAsideCount } = await send(
      "AdminService/GetHealth",
      {},
      { seconds: PATIENCE_SECONDS },
    );
    const remedy = setAsideCount > 0 && el("p", link(address("review"), "See what is set aside"));
    show(word(status), reason && `The server is ${word(status)}: ${reason}`, remedy);
    if (embedder?.state === "EMBEDDER_STATE_LOADING") pause = RETRY_MILLISECONDS;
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
