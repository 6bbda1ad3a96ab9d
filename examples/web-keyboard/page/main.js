// The page: a message list, a text field, three suggestions and keys.
import { loadEngine, UNSPACED } from "./engine.js";

const [field, strip, keys, messages, status] = ["field", "strip", "keys", "messages", "status"].map(
  (id) => document.getElementById(id),
);
const ROWS = [[..."qwertyuiop"], [..."asdfghjkl'"], ["⇧", ..."zxcvbnm", "⌫"], [",", "?", "space", ".", "send"]];
let isShifted = false, pending = Promise.resolve(), suggest;

const beforeCursor = () => field.value.slice(0, field.selectionStart);
const startsSentence = (text) => /(^|\n|[.!?]\s)\s*$/.test(text);

function button(label, action) {
  const element = Object.assign(document.createElement("button"), { textContent: label, onclick: action });
  // The field keeps the focus, and so its cursor.
  element.onpointerdown = (event) => event.preventDefault();
  return element;
}

function replace(length, text) {
  field.setRangeText(text, field.selectionStart - length, field.selectionEnd, "end");
  refresh();
}

function dressed(word, typed, before) {
  if (typed.length > 1 && typed === typed.toUpperCase()) word = word.toUpperCase();
  else if (typed ? /^\p{Lu}/u.test(typed) : startsSentence(before)) word = word.replace(/^./u, (c) => c.toUpperCase());
  return before.includes("’") ? word.replaceAll("'", "’") : word;
}

function refresh() {
  pending = pending.then(async () => {
    const before = beforeCursor(), start = performance.now();
    const { typed, words } = await suggest(before);
    status.textContent = `In this browser · ${(performance.now() - start).toFixed(1)} ms`;
    strip.replaceChildren(...words.map((word) => {
      const text = dressed(word, typed, before), space = new RegExp(UNSPACED, "u").test(word) ? "" : " ";
      return button(text, () => replace(typed.length, (/[.,!?]$/.test(before) ? space : "") + text + space));
    }));
  });
}

function press(key) {
  const before = beforeCursor();
  if (key === "⇧") {
    isShifted = !isShifted;
  } else if (key === "⌫") {
    const last = [...new Intl.Segmenter().segment(before)].at(-1)?.segment ?? "";
    replace(field.selectionStart === field.selectionEnd ? last.length : 0, "");
  } else if (key === "send") {
    if (field.value.trim()) messages.append(Object.assign(document.createElement("p"), { textContent: field.value }));
    messages.scrollTop = messages.scrollHeight;
    field.value = "";
    refresh();
  } else {
    const text = key === "space" ? " " : isShifted || startsSentence(before) ? key.toUpperCase() : key;
    isShifted = false;
    replace(Number(",?.".includes(key) && before.endsWith(" ")), text);
  }
  keys.classList.toggle("shifted", isShifted);
}

try {
  window.suggest = suggest = await loadEngine("model", "litert/core/wasm/");
} catch (error) {
  status.textContent = `The model did not load: ${error.message}`;
  throw error;
}
for (const row of ROWS) {
  const buttons = row.map((key) => Object.assign(button(key, () => press(key)), { value: key }));
  keys.appendChild(document.createElement("div")).append(...buttons);
}
for (const type of ["input", "click", "keyup"]) field.addEventListener(type, refresh);
field.onkeydown = (event) => {
  if (event.key === "Tab" && strip.firstChild && !event.shiftKey) pending.then(() => strip.firstChild?.click());
  else if (event.key === "Enter" && !event.isComposing) press("send");
  else return;
  event.preventDefault();
};
field.disabled = false;
field.focus();
refresh();
