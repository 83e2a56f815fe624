// Who is calling, and what they may do. A change of token reloads the page, so nothing outlives it.

import { send, storeToken } from "./api.js";
import { currentRoute } from "./route.js";
import { word } from "./words.js";

/** The reply of GetCaller, once it has come. */
export let caller;

export async function identify(call) {
  caller = await call("AccessService/GetCaller");
}

export const canWrite = () => caller.level !== "ACCESS_LEVEL_READ";
export const accessInWords = () => (caller.token ? `${word(caller.level)} access` : "");

/** A scope for a first memory, within the token's reach. */
export function suggestedScope() {
  const { namespace = "default", userId = "ana" } = caller.token ?? {};
  return { namespace, userId, modelId: "assistant" };
}

/** A link that was opened before signing in still leads to its screen, if the token reaches it. */
export async function useToken(secret) {
  const { token } = await send("AccessService/GetCaller", {}, { token: secret });
  const { scope } = currentRoute();
  const isReached = ["namespace", "userId"].every(
    (id) => !token?.[id] || token[id] === scope?.[id],
  );
  storeToken(secret);
  restart(scope && !isReached ? "" : location.hash);
}

export function signOut() {
  storeToken(null);
  restart("");
}

function restart(hash) {
  history.replaceState(null, "", hash || "#");
  location.reload();
}
