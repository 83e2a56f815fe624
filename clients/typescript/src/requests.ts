// Checks a request against its schema. Types do not guard plain JavaScript, and the encoder would
// drop a misspelt field, store an object as "[object Object]" and take "false" as true.

import { type DescField, type DescMessage, ScalarType } from "@bufbuild/protobuf";
import { invalid } from "./errors.js";
import { flag, kindOf, object, text } from "./values.js";

export function checkRequest(schema: DescMessage, request: unknown, path = ""): void {
  const within = path && `${path}.`;
  for (const [name, value] of Object.entries(object(path || "request", request as object))) {
    if (value == null || name === "$typeName" || name === "$unknown") continue;
    const member = schema.members.find(({ localName }) => localName === name);
    if (!member) throw invalid(within + name, `is not a field of ${schema.name}`);
    if (member.kind === "field") {
      checkField(member, value, within + member.name);
    } else if (value.case !== undefined || !("case" in object(within + name, value))) {
      const chosen = member.fields.find(({ localName }) => localName === value.case);
      const cases = member.fields.map(({ localName }) => localName).join(", ");
      if (!chosen) throw invalid(within + name, `must have a value, and a case out of ${cases}`);
      checkField(chosen, value.value, within + chosen.name);
    }
  }
}

function checkField(field: DescField, value: unknown, path: string): void {
  if (field.fieldKind === "list") {
    if (!Array.isArray(value)) throw invalid(path, `must be a list, not ${kindOf(value)}`);
    for (const [at, item] of value.entries()) checkValue(field, item, `${path}[${at}]`);
  } else if (field.fieldKind === "map") {
    for (const [key, item] of Object.entries(object(path, value as object))) {
      checkValue(field, item, `${path}[${JSON.stringify(key)}]`);
    }
  } else {
    checkValue(field, value, path);
  }
}

function checkValue({ message, scalar }: DescField, value: unknown, path: string): void {
  if (message) checkRequest(message, value, path);
  else if (scalar === ScalarType.STRING) text(path, value as string);
  else if (scalar === ScalarType.BOOL) flag(path, value as boolean);
  else if (scalar === ScalarType.BYTES) {
    if (!ArrayBuffer.isView(value)) throw invalid(path, `must be bytes, not ${kindOf(value)}`);
  } else if (typeof value !== "number" && typeof value !== "bigint") {
    throw invalid(path, `must be a number, not ${kindOf(value)}`);
  }
}
