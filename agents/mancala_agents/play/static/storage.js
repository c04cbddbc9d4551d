// JSON in the browser's storage, which may be full or switched off.
// `area` is "sessionStorage", for this tab alone, or "localStorage", for all tabs and for good.

/** Gives null if nothing can be read. */
export function load(area, key) {
  try {
    return JSON.parse(window[area].getItem(key));
  } catch {
    return null;
  }
}

/** Says whether the browser took the value. */
export function store(area, key, value) {
  try {
    window[area].setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
