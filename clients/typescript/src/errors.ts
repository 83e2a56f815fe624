import { Code, ConnectError } from "@connectrpc/connect";

// In the order of gRPC's numbers, from 1.
const CODES = [
  "CANCELLED",
  "UNKNOWN",
  "INVALID_ARGUMENT",
  "DEADLINE_EXCEEDED",
  "NOT_FOUND",
  "ALREADY_EXISTS",
  "PERMISSION_DENIED",
  "RESOURCE_EXHAUSTED",
  "FAILED_PRECONDITION",
  "ABORTED",
  "OUT_OF_RANGE",
  "UNIMPLEMENTED",
  "INTERNAL",
  "UNAVAILABLE",
  "DATA_LOSS",
  "UNAUTHENTICATED",
] as const;

export type ErrorCode = (typeof CODES)[number];

/** What every call throws when it fails. */
export class MemgrpcError extends Error {
  override readonly name = "MemgrpcError";
  /** The gRPC status. */
  readonly code: ErrorCode;
  /** Stays the same between releases. It is the code, unless there is more to tell. */
  readonly reason: string;
  /** The part of the request at fault, or "". */
  readonly field: string;

  constructor(
    code: ErrorCode,
    message: string,
    details: { reason?: string; field?: string; cause?: unknown } = {},
  ) {
    super(message, details);
    this.code = code;
    this.reason = details.reason || code;
    this.field = details.field ?? "";
  }
}

export function invalid(field: string, problem: string): MemgrpcError {
  return new MemgrpcError("INVALID_ARGUMENT", `${field} ${problem}`, { field });
}

/** The error for a failed call. `unreachable` words one that got no answer. */
export function translate(failure: unknown, unreachable: (why: string) => string): MemgrpcError {
  const cause = ConnectError.from(failure);
  const { metadata, rawMessage: message } = cause;
  const code = CODES[cause.code - 1] ?? "UNKNOWN";
  const reason = metadata.get("memgrpc-reason");
  if (reason) {
    const field = decodeURIComponent(metadata.get("memgrpc-field") ?? "");
    return new MemgrpcError(code, message, { reason, field });
  }
  // The rest come from gRPC itself, a proxy or the connection.
  if (message.startsWith("serialize binary")) {
    return new MemgrpcError("INVALID_ARGUMENT", `the request has a bad value: ${message}`);
  }
  if (cause.code === Code.ResourceExhausted && message.includes("larger than max")) {
    const problem = `the request is past the server's max_message_bytes: ${message}`;
    return new MemgrpcError("INVALID_ARGUMENT", problem, { reason: "LIMIT_EXCEEDED" });
  }
  if (cause.code === Code.ResourceExhausted) {
    const problem = `the server's queue is full (max_waiting): ${message}`;
    return new MemgrpcError(code, problem, { reason: "OVERLOADED" });
  }
  // Connect gives a broken connection one of several codes, according to when it broke.
  const isAnswer = metadata.has("grpc-status") && code !== "UNAVAILABLE" && code !== "CANCELLED";
  if (isAnswer || cause.code === Code.DeadlineExceeded) {
    return new MemgrpcError(code, message, { cause });
  }
  return new MemgrpcError("UNAVAILABLE", unreachable(message), { cause });
}
