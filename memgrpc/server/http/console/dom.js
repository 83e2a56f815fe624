// Builds elements. A string is only ever a text node, so stored text cannot become markup.

import { call } from "./api.js";

/** el("p.dim", {title: "…"}, "text", child). Children that are false or missing are left out. */
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

/** Runs an action, and shows its failure. */
export async function attempt(action) {
  const problem = document.querySelector("#problem");
  problem.hidden = true;
  try {
    await action();
  } catch (error) {
    problem.textContent = error.message;
    problem.hidden = false;
  }
}

export function button(label, action, name = "button") {
  return el(name, { type: "button", onclick: (event) => attempt(() => action(event.currentTarget)) }, label);
}

export function form(submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(() => submit(Object.fromEntries(new FormData(event.target))));
  };
  return el("form", { onsubmit }, ...children);
}

export function select(name, ariaLabel, options) {
  const items = Object.entries(options).map(([value, label]) => el("option", { value }, label));
  return el("select", { name, ariaLabel }, items);
}

export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const word = (value) => value.replace(/^[A-Z]+_[A-Z]+_/, "").replace("_", " ").toLowerCase();
export const chips = (...labels) => labels.flat().filter(Boolean).map((label) => el("span.chip", label));
export const nothing = (text) => el("p.dim", text);
export const warnings = (info) => (info?.warnings ?? []).map((text) => el("p.bad", text));

/** The first page of a List method, with a button for each further one. */
export async function paged(method, request, field, show, empty) {
  const list = el("div");
  async function load(pageToken) {
    const reply = await call(method, { ...request, pageSize: 50, pageToken });
    const items = (reply[field] ?? []).map(show);
    list.append(...items);
    if (reply.nextPageToken) {
      const more = async (pressed) => {
        pressed.disabled = true;
        const [first] = await load(reply.nextPageToken).finally(() => (pressed.disabled = false));
        pressed.remove();
        if (first) Object.assign(first, { tabIndex: 0 }).focus();
      };
      list.append(button("Show more", more));
    }
    return items;
  }
  return (await load("")).length ? list : nothing(empty);
}

/** A bar chart that is also a table. Each row is a label, a number and its text. */
export function chart(title, rows, bar = "div.bar") {
  const most = Math.max(...rows.map(([, value]) => value)) || 1;
  const lines = rows.map(([label, value, text]) => {
    const shape = el(bar);
    shape.style.width = `${(100 * value) / most}%`;
    return el("tr", el("th", { scope: "row" }, label), el("td", shape), el("td", text));
  });
  return el("article", el("table", el("caption", title), el("tbody", lines)));
}
