// Names and numbers for people.

/** @type {Record<string, string>} */
export const ROLES = { k: "king", q: "queen", r: "rook", b: "bishop", n: "knight", p: "pawn" };
export const COUNTS = ["", "one", "two", "three", "four", "five"];

/** @param {Side} side */
export const sideName = (side) => (side === "w" ? "White" : "Black");

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} letter As in FEN. */
export function pieceName(letter) {
  const role = letter.toLowerCase();
  return `${role === letter ? "black" : "white"} ${ROLES[role]}`;
}

/**
 * Such as `Rook and two pawns against rook`.
 * @param {string} ending
 */
export function endingName(ending) {
  const sides = ending.split("v").map((side) => {
    const runs = side.slice(1).match(/(.)\1*/g) ?? ["K"];
    const names = runs.map((run) => {
      const role = ROLES[run.charAt(0).toLowerCase()];
      return run.length > 1 ? `${COUNTS[run.length] ?? run.length} ${role}s` : `${role}`;
    });
    return new Intl.ListFormat("en-GB").format(names);
  });
  return capitalised(sides.join(" against "));
}

/**
 * @param {number} count
 * @param {string} one
 */
export function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  const share = (100 * part) / whole;
  if (part > 0 && share < 0.1) return "<0.1%";
  return part < whole && share > 99.9 ? ">99.9%" : `${share.toFixed(1)}%`;
}

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  const units = ["KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.max(Math.floor(Math.log2(bytes) / 10), 1), units.length);
  const amount = bytes / 1024 ** power;
  return `${amount.toFixed(amount < 10 ? 1 : 0)} ${units[power - 1]}`;
}

/**
 * Such as `3 minutes`.
 * @param {number} seconds
 */
export function duration(seconds) {
  if (seconds < 90) return counted(Math.max(Math.round(seconds), 1), "second");
  if (seconds < 90 * 60) return counted(Math.round(seconds / 60), "minute");
  return counted(Math.round(seconds / 3600), "hour");
}
