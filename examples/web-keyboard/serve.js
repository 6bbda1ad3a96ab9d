// Gathers the page, LiteRT.js and a model in one folder, and serves it as plain files.
// npm start -- [--model DIR] [--site DIR] [--port N]
import { cpSync, existsSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import sirv from "sirv";

const here = fileURLToPath(new URL(".", import.meta.url));
const { values } = parseArgs({
  options: {
    model: { type: "string", default: join(here, "../../saved_models/keyboard_en") },
    site: { type: "string", default: join(here, "dist") },
    port: { type: "string", default: "8000" },
  },
});
// npm runs scripts in this folder, but a path is meant from where the command was typed.
const [model, site] = [values.model, values.site].map((path) =>
  resolve(process.env.INIT_CWD ?? "", path),
);

for (const name of ["vocabulary.txt", "model.tflite", "manifest.json"]) {
  if (!existsSync(join(model, name))) {
    console.error(`${model} has no ${name}. Give --model the folder of a keyboard model.`);
    process.exit(2);
  }
  cpSync(join(model, name), join(site, "model", name));
}
cpSync(join(here, "page"), site, { recursive: true });
for (const part of ["core/dist/index.js", "core/wasm", "wasm-utils/dist/index.js"]) {
  cpSync(join(here, "node_modules/@litertjs", part), join(site, "litert", part), { recursive: true });
}

const server = createServer(sirv(site, { dev: true }));
server.on("error", (error) => {
  console.error(`${error.message}. Choose another --port.`);
  process.exit(2);
});
server.listen(Number(values.port), "127.0.0.1", () =>
  console.log(`Open http://127.0.0.1:${server.address().port}/`),
);
