// The ways to enter a game: the text box, pasting, files, and the clock and the fifty-move rule.

import { onRefusal } from "./api.js";
import { byId, refill, whileBusy } from "./dom.js";
import { inputs } from "./inputs.js";
import { openFiles, openText } from "./opening.js";
import { withCode } from "./problem.js";
import { current } from "./scene.js";
import { capitalised } from "./words.js";

const [form, text] = [byId("entry", HTMLFormElement), byId("text", HTMLTextAreaElement)];
const [clock, rule] = [byId("clock", HTMLInputElement), byId("rule", HTMLInputElement)];
const file = byId("file", HTMLInputElement);

/** The fields in which the user has typed something, and not yet entered it. */
const drafts = new Set();
/** The position that the text box was last given. */
let written = "";

/** @param {import("./scene.js").Scene} scene */
export function showEntry({ fen, placement, state }) {
  rule.checked = state.rule;
  const isFree = (/** @type {Element} */ field) =>
    !drafts.has(field) || document.activeElement !== field;
  if (isFree(clock)) clock.value = placement.clock;
  if (fen === written) return;
  written = fen;
  if (!isFree(text)) return;
  showFen();
}

function showFen() {
  text.value = written;
  if (document.activeElement === text) text.select();
  refill(byId("refusal", HTMLElement));
}

const refused = onRefusal(({ kind, message }) => {
  const words = kind === "no-server" ? "start `endbase web` again" : message;
  const place = form.checkVisibility() ? "refusal" : "complaint";
  refill(byId(place, HTMLElement), ...withCode(capitalised(words)));
});

function submit() {
  const body = text.value;
  drafts.delete(text);
  // The box shows the board's own position, and opening that would only drop its moves.
  if (!body.trim() || body.trim() === written) return showFen();
  if (document.activeElement === text) text.select();
  inputs.whenReady(async () => {
    const scene = current();
    await openText(body, { scene }).then(() => {
      if (drafts.has(text)) return;
      showFen();
      // The arrow keys are wanted for stepping through a new game.
      const { game } = current().state;
      if (game !== scene.state.game && !game.isEmpty) text.blur();
    }, refused);
  });
}

form.onsubmit = (event) => {
  event.preventDefault();
  submit();
};
text.onfocus = () => text.select();
text.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey) return;
  event.preventDefault();
  submit();
};
for (const field of [text, clock]) field.oninput = () => drafts.add(field);

addEventListener("paste", (event) => {
  const pasted = event.clipboardData?.getData("text");
  const replacesAll = text.selectionEnd - text.selectionStart === text.value.length;
  const isInField =
    event.target instanceof Element && event.target.matches("textarea, [type=number]");
  const isEditing = event.target === text ? !replacesAll : isInField;
  if (!pasted || isEditing || !form.checkVisibility()) return;
  event.preventDefault();
  text.value = pasted;
  submit();
});

clock.onchange = () => {
  if (!clock.reportValidity()) return;
  const plies = `${+clock.value}`;
  drafts.delete(clock);
  inputs.whenReady(() => current().edit({ ...current().placement, clock: plies }));
};
rule.onchange = () => current().go({ rule: rule.checked });

/** @param {FileList | null | undefined} files */
function open(files) {
  if (files?.length) whileBusy(openFiles(Array.from(files)).catch(refused));
}

byId("browse", HTMLElement).onclick = () => file.click();
file.onchange = () => {
  open(file.files);
  file.value = "";
};
for (const type of /** @type {const} */ (["dragover", "drop"])) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (type === "drop") open(event.dataTransfer.files);
  });
}
