// Building elements, and bringing the page up to date with them. Text is only ever set as text.

const SVG_TAGS = new Set(["svg", "g", "path", "circle", "line", "polyline", "text"]);

export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  const { flags = {}, style, value, ...rest } = properties;
  element.classList.add(...classes, ...Object.keys(flags).filter((flag) => flags[flag]));
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  element.live = value === undefined ? {} : { value };
  for (const [name, given] of Object.entries(rest)) {
    if (name.startsWith("on") || name === "checked") {
      element.live[name] = given;
    } else if (name.startsWith("aria-") ? given !== undefined : given || given === 0) {
      element.setAttribute(name, given);
    }
  }
  if (style) element.style.cssText = style;
  return Object.assign(element, element.live);
}

function updateAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
}

function updateLive(old, fresh) {
  for (const name of Object.keys({ ...old.live, ...fresh.live })) {
    if (old[name] !== fresh.live[name]) old[name] = fresh.live[name] ?? null;
  }
  old.live = fresh.live;
}

// Elements that stay are kept, so a late answer never takes away the focus or spoils a click.
export function update(parent, children) {
  children.forEach((fresh, index) => {
    const old = parent.childNodes[index];
    if (!old) {
      parent.append(fresh);
    } else if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) {
      old.replaceWith(fresh);
    } else if (old.nodeType === Node.TEXT_NODE) {
      if (old.data !== fresh.data) old.data = fresh.data;
    } else {
      updateAttributes(old, fresh);
      update(old, [...fresh.childNodes]);
      updateLive(old, fresh);
    }
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

export function redraw() {
  dispatchEvent(new Event("redraw"));
}
