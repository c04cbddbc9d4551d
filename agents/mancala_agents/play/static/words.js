// Numbers and names as people read them.

export const SEAT_NAMES = ["A", "B"];

export function counted(count, word) {
  return count === 1 ? `1 ${word}` : `${count} ${word}s`;
}

export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A move's value, such as "+4", or "≈ −2" if it is an estimate. */
export function margin({ value, exact }) {
  const signed = value > 0 ? `+${value}` : String(value).replace("-", "−");
  return exact ? signed : `≈ ${signed}`;
}
