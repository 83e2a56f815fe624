// The public JSON API. Screens reach it through loading.js, which cancels and reports for them.

/** Where the server is, with any prefix that a proxy adds. */
export const ROOT = new URL("../../", import.meta.url);
/** Tells of an "outage", and of a call that was "unauthenticated". */
export const events = new EventTarget();

const TOKEN = `memgrpc token for ${ROOT.pathname}`;
const PATIENCE_SECONDS = 120;
const STREAM_TYPE = "application/connect+json";
const ENVELOPE_BYTES = 5;
const IS_END = 2;
const unanswered = new Map(); // the request id of each write whose outcome is unknown

export class ApiError extends Error {
  /** The code is the API's, or "outage" if no reply came from it. */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const storedToken = () => sessionStorage.getItem(TOKEN);

export function storeToken(secret) {
  if (secret) sessionStorage.setItem(TOKEN, secret);
  else sessionStorage.removeItem(TOKEN);
}

/** Gives no response if the server cannot be reached. */
function post(method, type, body, signal, token = storedToken()) {
  const headers = { "Content-Type": type, ...(token && { Authorization: `Bearer ${token}` }) };
  return fetch(new URL(`memgrpc.v1.${method}`, ROOT), {
    method: "POST",
    headers,
    body,
    signal,
  }).catch(() => null);
}

/** Anything but an error of the API's, such as a proxy's page, counts as no answer. */
function failure(error, response) {
  if (typeof error?.code !== "string" || !error.message) {
    events.dispatchEvent(new Event("outage"));
    const cause = response
      ? ` Something in front of it replied with status ${response.status}.`
      : "";
    return new ApiError("outage", `The server does not answer.${cause}`);
  }
  if (error.code === "unauthenticated") events.dispatchEvent(new Event("unauthenticated"));
  return new ApiError(error.code, error.message);
}

/** send("MemoryService/GetMemory", {…}) gives the reply, or throws an ApiError. */
export async function send(
  method,
  request = {},
  { signal, seconds = PATIENCE_SECONDS, token } = {},
) {
  const until = AbortSignal.any([AbortSignal.timeout(1000 * seconds), signal].filter(Boolean));
  const response = await post(method, "application/json", JSON.stringify(request), until, token);
  const reply = await response?.json().catch(() => null);
  signal?.throwIfAborted();
  if (response?.ok && reply) return reply;
  throw failure(reply, response);
}

/** Yields the replies of a streaming method. Each message follows a byte of flags and its size. */
export async function* stream(method, request, signal) {
  const message = new TextEncoder().encode(JSON.stringify(request));
  const envelope = new DataView(new ArrayBuffer(ENVELOPE_BYTES));
  envelope.setUint32(1, message.length);
  const response = await post(method, STREAM_TYPE, new Blob([envelope, message]), signal);
  signal.throwIfAborted();
  if (response?.headers.get("Content-Type") !== STREAM_TYPE) {
    throw failure(await response?.json().catch(() => null), response);
  }
  const reader = response.body.getReader();
  let unread = new Uint8Array();
  async function take(size) {
    while (unread.length < size) {
      const { value } = await reader.read();
      if (!value) throw new ApiError("outage", "The stream was cut off.");
      unread = new Uint8Array([...unread, ...value]);
    }
    const taken = unread.slice(0, size);
    unread = unread.subarray(size);
    return taken.buffer;
  }
  while (true) {
    const head = new DataView(await take(ENVELOPE_BYTES));
    const reply = JSON.parse(new TextDecoder().decode(await take(head.getUint32(1))));
    if (!(head.getUint8(0) & IS_END)) yield reply;
    else if (reply.error) throw failure(reply.error);
    else return;
  }
}

/** Sends a write. If its reply is lost and it is sent again, the server still applies it once. */
export async function write(method, request) {
  const key = JSON.stringify([method, request]);
  const requestId = unanswered.get(key) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered.delete(key);
  try {
    return await send(method, { ...request, requestId });
  } catch (error) {
    if (["outage", "unavailable", "deadline_exceeded"].includes(error.code))
      unanswered.set(key, requestId);
    throw error;
  }
}
