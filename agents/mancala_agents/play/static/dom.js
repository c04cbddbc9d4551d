// Small things that every part of the page needs. Text is only ever set as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function makeButton(properties, ...children) {
  return make("button", { type: "button", ...properties }, ...children);
}

/** Hand the person a file that holds this text. */
export function download(fileName, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  make("a", { href, download: fileName }).click();
}
