// Next words and completions from an exported keyboard model. This is all that a port needs.
import { loadAndCompile, loadLiteRt, Tensor } from "@litertjs/core";

const UNKNOWN = 1, START = 3;
const SCRIPTS = ["Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar"];
export const UNSPACED = `[${SCRIPTS.map((name) => `\\p{sc=${name}}`).join("")}ー]`;
const LETTERS = `(?:(?!${UNSPACED})[\\p{L}\\p{M}\\p{Nd}_])+`;
const WORD = `${LETTERS}(?:['’]${LETTERS})*`;
const TOKEN = new RegExp(`(${UNSPACED}{1,8})|${WORD}|\\S[\\p{M}\\p{EMod}]*(?:\\u200d\\S\\p{M}*)*`, "u");
const PARTIAL_WORD = new RegExp(`(?:${WORD}['’]?)?$`, "u");

const fold = (text) => text.normalize("NFC").toLowerCase().replaceAll("’", "'");

export async function loadEngine(folder, wasmFolder) {
  await loadLiteRt(wasmFolder);
  const model = await loadAndCompile(`${folder}/model.tflite`, { accelerator: "wasm" });
  const { settings } = await (await fetch(`${folder}/manifest.json`)).json();
  const words = (await (await fetch(`${folder}/vocabulary.txt`)).text()).split("\n").slice(0, -1);
  const keys = words.map(fold), idOf = new Map(keys.map((key, id) => [key, id]));
  const { shape } = model.signatures.step.getInputDetails().find(({ name }) => name === "state");
  let steps = [];

  async function run(signature, inputs) {
    const tensors = Object.fromEntries(Object.entries(inputs).map(([name, values]) =>
      [name, new Tensor(values, values instanceof Int32Array ? [1] : [1, values.length])]));
    const outputs = await model.run(signature, tensors);
    const arrays = Object.entries(outputs).map(([name, tensor]) => [name, tensor.toTypedArray().slice()]);
    for (const tensor of [...Object.values(tensors), ...Object.values(outputs)]) tensor.delete();
    return Object.fromEntries(arrays);
  }

  function encode(text) {
    const ids = [START];
    for (let found; (found = TOKEN.exec(text)); ) {
      let letters = [...found[0]];
      // Unspaced scripts are cut by longest match.
      while (found[1] && letters.length > 1 && !idOf.has(letters.join(""))) letters.pop();
      const token = letters.join("");
      const standIn = /^\p{Nd}/u.test(token) ? "<0>" : `<-${letters.slice(-2).join("")}>`;
      ids.push(idOf.get(token) ?? idOf.get(standIn) ?? UNKNOWN);
      text = text.slice(found.index + token.length);
    }
    return ids;
  }

  function firstIdFrom(key) {
    let low = settings.first_word, high = keys.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      keys[middle] < key ? (low = middle + 1) : (high = middle);
    }
    return Int32Array.of(low);
  }

  // Await each call before the next: the steps of the last text are kept for it.
  return async function suggest(text) {
    const line = text.slice(text.lastIndexOf("\n") + 1), typed = PARTIAL_WORD.exec(line.slice(-96))[0];
    const ids = encode(fold(line.slice(0, line.length - typed.length)));
    const changed = steps.findIndex((step, at) => step.id !== ids[at]);
    if (changed >= 0) steps = steps.slice(0, changed);
    for (const id of ids.slice(steps.length)) {
      const state = steps.at(-1)?.state ?? new Float32Array(shape[1]);
      steps.push({ id, ...(await run("step", { token: Int32Array.of(id), state })) });
    }
    const [first, end] = [fold(typed), `${fold(typed)}\uffff`].map(firstIdFrom);
    const ranked = await run("rank", { vector: steps.at(-1).vector, first, end });
    const best = [...ranked.ids].filter((_, at) => ranked.scores[at] >= 0).slice(0, 3);
    return { typed, ids, best, words: best.map((id) => words[id]) };
  };
}
