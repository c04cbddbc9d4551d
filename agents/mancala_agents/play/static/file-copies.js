// Copies of the files that were opened last. A page cannot open a file again after a reload.

const STORE = "files";
const MOST_FILES = 5; // Each tab may have its own.
const MOST_BYTES = 100e6; // Of one file.

function completed(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function openStore(mode) {
  const opening = indexedDB.open("mancala-files", 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  const database = await completed(opening);
  return database.transaction(STORE, mode).objectStore(STORE);
}

/** `id` is the time at which the file was opened. If no copy can be made, `loadCopy` finds none. */
export async function keepCopy(id, file) {
  if (file.size > MOST_BYTES) return;
  try {
    // The browser may store a file from the disk as a mere link, which breaks if that file grows.
    const copy = new File([await file.arrayBuffer()], file.name);
    const files = await openStore("readwrite");
    files.put(copy, id);
    const ids = await completed(files.getAllKeys());
    for (const old of ids.slice(0, -MOST_FILES)) files.delete(old);
  } catch {
    // Storage is full or switched off. That only matters after a reload, which says so.
  }
}

/** Gives undefined if the browser has no such copy. */
export async function loadCopy(id) {
  try {
    const files = await openStore("readonly");
    return await completed(files.get(id));
  } catch {
    return undefined;
  }
}
