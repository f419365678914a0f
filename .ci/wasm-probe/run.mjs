// Calls the named exports of the probe: `node run.mjs MODULE CHECK...`.
import { readFile } from "node:fs/promises";

const [path, ...checks] = process.argv.slice(2);
const module = await WebAssembly.compile(await readFile(path));

for (const check of checks) {
  const fail = (text, length) => {
    throw new Error(new TextDecoder().decode(new Uint8Array(exports.memory.buffer, text, length)));
  };
  // A new instance each, so that no check leans on what another has set up.
  const { exports } = await WebAssembly.instantiate(module, { host: { fail } });
  // Twice, because the linker may run the constructors that register types on every call.
  exports[check]();
  exports[check]();
  console.log(`${check}: ok`);
}
