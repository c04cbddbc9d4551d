// Small things that every part of the page needs. Text is only ever set as text, never as markup.

export const byId = (id) => document.getElementById(id);
export const signed = (value) => (value > 0 ? `+${value}` : `${value}`.replace("-", "−"));
export const margin = ({ value, exact }) => (exact ? "" : "≈ ") + signed(value);
export const counted = (count, word) => `${count} ${word}${count === 1 ? "" : "s"}`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** One line for each key. Lines that stay are not made again, or a click on them could be lost. */
export function showLines(list, keys, build) {
  const wanted = new Set(keys);
  for (const line of [...list.children]) if (!wanted.has(line.key)) line.remove();
  const kept = new Map([...list.children].map((line) => [line.key, line]));
  keys.forEach((key, at) => {
    const line = kept.get(key) ?? make("li", { key }, build(at));
    if (list.children[at] !== line) list.insertBefore(line, list.children[at] ?? null);
  });
}
