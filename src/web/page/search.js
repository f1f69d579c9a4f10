// Finding endings by what people call them: `KRPvKR`, `KRKN`, `queen vs rook`, `king and pawn`.

import { COUNTS, ROLES } from "./words.js";

const VERSUS = /\s(?:v|vs?\.?|versus|against|-)\s|(?<=[qrbnpk])(?:vs?\.?|-)(?=[qrbnpk])/;
const FILLERS = [
  "and",
  "with",
  "plus",
  "a",
  "an",
  "the",
  "lone",
  "bare",
  "ending",
  "endings",
  "endgame",
  "endgames",
];

/**
 * The letters of the pieces that `text` names, or `null` if it has another word.
 * @param {string} text
 */
function army(text) {
  let [letters, count] = ["", 0];
  for (const word of text.match(/\d|[^\s\d,+&]+/g) ?? []) {
    // The last word may be half typed.
    const named = Object.entries(ROLES).find(([, name]) => `${name}s`.startsWith(word));
    const number = /\d/.test(word) ? +word : COUNTS.indexOf(word);
    if (number > 0) {
      count = number;
    } else if (/^[kqrbnp]+$/.test(word) || named) {
      const one = /^[kqrbnp]+$/.test(word) ? word : (named?.[0] ?? "");
      letters += one.repeat(count || (word.endsWith("s") ? 2 : 1));
      count = 0;
    } else if (![...FILLERS, "vs", "versus", "against"].some((other) => other.startsWith(word))) {
      return null;
    }
  }
  return letters;
}

/**
 * @param {string} pieces
 * @param {string} wanted
 */
function includes(pieces, wanted) {
  const count = (/** @type {string} */ text, /** @type {string} */ letter) =>
    text.split(letter).length;
  return [...wanted].every(
    (letter) => letter === "k" || count(pieces, letter) >= count(wanted, letter),
  );
}

/**
 * An ending matches if it has the pieces named, with the sides in either order.
 * @param {string} sought
 * @returns {(ending: string) => boolean}
 */
export function matcher(sought) {
  const text = sought
    .toLowerCase()
    .trim()
    .replace(/(?<=[qrbnpk])vs?$/, "");
  const parts = text.match(/^(k[qrbnp]*)\s*(k[qrbnp]*)$/)?.slice(1) ?? text.split(VERSUS);
  const [one, other, ...rest] = parts.map(army);
  if (one === null || other === null || rest.length > 0) return () => false;
  /** @type {(side: string, wanted: string) => boolean} A king that is named alone is bare. */
  const fits = (side, wanted) => (wanted === "k" ? side === "k" : includes(side, wanted));
  return (ending) => {
    if (other === undefined) return includes(ending.toLowerCase(), one);
    const [white, black] = ending.toLowerCase().split("v");
    return (fits(white, one) && fits(black, other)) || (fits(white, other) && fits(black, one));
  };
}
