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
