// Builds elements. A string is only ever a text node, so stored text cannot become markup.

/** el("p.dim", {title: "…"}, "text", [child]). Children that are false or missing are left out. */
export function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    const { data, style, ...properties } = children.shift();
    Object.assign(element.dataset, data);
    Object.assign(element.style, style);
    Object.assign(element, properties);
  }
  return fill(element, children);
}

/** Replaces an element's children, which are given as to `el`. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const dim = (...children) => el("p.dim", children);
export const link = (href, ...children) => el("a", { href }, children);
export const section = (title, ...children) =>
  el("section", { ariaLabel: title }, el("h2", title), children);
export const empty = (title, ...advice) => el("div.empty", el("strong", title), dim(advice));
export const warnings = (sentences = []) => sentences.map((sentence) => el("p.warning", sentence));
export const chip = (label, tone = "plain") => label && el(`span.chip.${tone}`, label);
export const facts = (...items) => el("span.dim", items.flat().filter(Boolean).join(" · "));
export const storedText = (...children) => el("p.text", { dir: "auto" }, children);

const CONTROLS = "a, button, input, select, textarea, summary";

/** Makes a change, and gives the focus back to the like of the control that had it. */
export function keepingFocus(root, change) {
  const focused = document.activeElement;
  if (focused === root || !root.contains(focused)) return change();
  const id = focused.closest("[data-id]")?.dataset.id;
  const controls = () => {
    const card =
      id && [root, ...root.querySelectorAll("[data-id]")].find((one) => one.dataset.id === id);
    return [...((id ? card : root)?.querySelectorAll(CONTROLS) ?? [])];
  };
  const place = controls().indexOf(focused);
  change();
  root.tabIndex = -1;
  (controls()[place] ?? root).focus({ preventScroll: true });
}
