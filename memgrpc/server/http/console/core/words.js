// Numbers, times and the API's names as words.

export const timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;

export const when = (time) =>
  time && new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const number = (value = 0) => Number(value).toLocaleString();
export const milliseconds = (value = 0) =>
  `${value.toLocaleString([], { maximumSignificantDigits: 3 })} ms`;

/** "1 message", "2 messages". */
export const count = (value = 0, one, many = `${one}s`) =>
  `${number(value)} ${Number(value) === 1 ? one : many}`;
export const countMemories = (value) => count(value, "memory", "memories");

/** "tool call" for RECORD_KIND_TOOL_CALL. */
export const word = (value) => value.split("_").slice(2).join(" ").toLowerCase();

export function scopeName({ namespace, userId, modelId }) {
  return [namespace !== "default" && namespace, userId, modelId].filter(Boolean).join(" / ");
}

/** One word for a POSIX shell. */
export const shellWord = (text) =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
