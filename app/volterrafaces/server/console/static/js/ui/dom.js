// Builds elements. A string child is always a text node, so nothing that a user wrote becomes markup.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function build(create, selector, children) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  element.append(...present(children));
  return element;
}

/** `h("a.card", {href}, "text", child)`. The attributes are optional, and absent children are skipped. */
export const h = (selector, ...children) => build((tag) => document.createElement(tag), selector, children);

export const svg = (selector, ...children) =>
  build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, children);

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

/** A person's name, isolated so that right-to-left text cannot reorder the sentence around it. */
export const named = (name) => h("bdi", name);
