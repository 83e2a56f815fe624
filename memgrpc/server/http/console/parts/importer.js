// Imports a file. An export holds the API's own records, so the page can send it. Reading any other
// format is the command's job.

import { ApiError } from "../core/api.js";
import { dim, el, fill, warnings } from "../core/dom.js";
import { field } from "../core/forms.js";
import { act } from "../core/loading.js";
import { count, number, shellWord } from "../core/words.js";
import { snippet } from "./snippet.js";

const MOST_BYTES = 100e6; // the page holds the whole file
const BATCH = { records: 200, characters: 1e6 };
const PROBLEMS_SHOWN = 20;

/** `chosenScope()` gives the scope for the command to name. */
export function importer(chosenScope) {
  const report = el("div", { role: "status" });
  const chooser = el("input", { type: "file" });
  chooser.onchange = () =>
    act(chooser, async (write) => {
      const [file] = chooser.files;
      chooser.value = ""; // so that the same file can be chosen again
      fill(report);
      if (!file) return;
      if (!(await file.slice(0, 100).text()).includes('"memgrpc_export"')) {
        fill(
          report,
          dim("The page cannot read this format, so nothing was stored."),
          command(file, chosenScope()),
        );
      } else if (file.size > MOST_BYTES) {
        fill(report, dim("This export is over 100 MB, so nothing was stored."), command(file));
      } else {
        await sendAll(write, readExport(await file.arrayBuffer()), report);
      }
    });
  return [el("div.actions", field("File to import", chooser, "whole")), report];
}

function command(file, scope) {
  const ids = scope ? { namespace: scope.namespace, user: scope.userId, model: scope.modelId } : {};
  const flags = Object.entries(ids)
    .filter(([, id]) => id)
    .map(([flag, id]) => `--${flag}=${shellWord(id)}`);
  return [
    snippet(
      "Run this in the file's folder",
      ["memgrpc import", shellWord(`./${file.name}`), ...flags].join(" "),
    ),
    dim("Give it the same --data as the server, or the server's --address."),
  ];
}

/** The first line is a header and the last a count. Those between are records. */
function readExport(bytes) {
  const refuse = (problem) => new ApiError("invalid_argument", `Nothing was stored: ${problem}.`);
  let text;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw refuse("the export is not in UTF-8. The command memgrpc import reads other encodings");
  }
  const lines = text.split("\n").flatMap((line, at) => {
    try {
      return line.trim() ? { place: at + 1, size: line.length, value: JSON.parse(line) } : [];
    } catch {
      throw refuse(`line ${at + 1} is not JSON`);
    }
  });
  const [header, records] = [lines[0].value, lines.slice(1, -1)];
  if (header.memgrpc_export !== 1)
    throw refuse("the page reads only version 1 of the export format");
  if (lines.at(-1).value?.record_count !== records.length)
    throw refuse("the export was cut off or changed");
  return { embedder: header.embedder, records };
}

function* batchesOf(records) {
  let [batch, size] = [[], 0];
  for (const record of records) {
    if (batch.length === BATCH.records || (batch.length && size + record.size > BATCH.characters)) {
      yield batch;
      [batch, size] = [[], 0];
    }
    batch.push(record);
    size += record.size;
  }
  if (batch.length) yield batch;
}

async function sendAll(write, { embedder, records }, report) {
  const [problems, notes] = [[], new Set()];
  let [added, present] = [0, 0];
  const show = () =>
    fill(
      report,
      el(
        "p",
        `Of ${count(records.length, "record")}: `,
        `${number(added)} added, `,
        `${number(present)} already there, `,
        `${number(problems.length)} refused.`,
      ),
      warnings([...notes, ...problems.slice(0, PROBLEMS_SHOWN)]),
      problems.length > PROBLEMS_SHOWN &&
        dim("The command memgrpc import lists the other problems."),
    );
  show();
  for (const batch of batchesOf(records)) {
    const reply = await write("TransferService/ImportRecords", {
      embedder,
      records: batch.map(({ value }) => value),
    });
    reply.results.forEach(({ outcome, problem }, at) => {
      if (outcome === "IMPORT_OUTCOME_ADDED") added += 1;
      else if (outcome === "IMPORT_OUTCOME_PRESENT") present += 1;
      else problems.push(`Line ${batch[at].place}: ${problem}`);
    });
    for (const note of reply.warnings ?? []) notes.add(note);
    show();
  }
  if (problems.length && !report.isConnected) {
    throw new ApiError(
      "invalid_argument",
      `The import refused ${count(problems.length, "record")}. ${problems[0]}`,
    );
  }
}
