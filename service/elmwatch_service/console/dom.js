// Builds elements. Strings only ever become text nodes, so no data can turn into markup.

/** `h("a.button", {href, onclick}, "text", child)`. The attributes may be left out. */
export const h = (selector, ...rest) =>
  build(document.documentElement.namespaceURI, selector, rest);
export const svg = (selector, ...rest) => build("http://www.w3.org/2000/svg", selector, rest);
export const icon = (name) =>
  svg("svg.icon", { "aria-hidden": "true" }, svg("use", { href: `#icon-${name}` }));

const isPresent = (value) => value !== null && value !== undefined && value !== false;
const present = (children) => children.flat(Infinity).filter(isPresent);

function build(namespace, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElementNS(namespace, tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style")
      Object.assign(element.style, value); // the policy bars style attributes
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.classList.add(...classes);
  element.append(...present(rest));
  return element;
}

const keyOf = (control) => control.dataset.key ?? control.getAttribute("href");

/** Replaces what is in `parent`, and keeps the user's place in it: the focus and a table's scroll. */
export function fill(parent, ...children) {
  const key = parent.contains(document.activeElement) && keyOf(document.activeElement);
  const scrolled = parent.querySelector(".scroller")?.scrollLeft;
  parent.replaceChildren(...present(children));
  if (scrolled) parent.querySelector(".scroller")?.scrollTo(scrolled, 0);
  if (!key) return;
  const controls = [...parent.querySelectorAll("[data-key], a")];
  controls.find((control) => keyOf(control) === key)?.focus({ preventScroll: true });
}
