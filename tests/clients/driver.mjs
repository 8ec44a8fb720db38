// Makes the calls that test_clients.py sends, all at once. Its argument is the client's options.
import { createInterface } from "node:readline";

import { Bursar, BursarError } from "../../clients/typescript/dist/index.js";

const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const options = Object.entries(JSON.parse(process.argv[2])).map(([name, value]) => [camel(name), value]);
const bursar = new Bursar(Object.fromEntries(options));

async function answer(method, fields) {
  const made = bursar[camel(method)](fields);
  if (made instanceof Promise) return made;
  const all = [];
  try {
    for await (const each of made) all.push(each);
  } catch (cause) {
    if (cause instanceof BursarError) return { thrown: cause.result };
    throw cause;
  }
  return all;
}

for await (const line of createInterface({ input: process.stdin })) {
  const [number, method, fields] = JSON.parse(line);
  void answer(method, fields).then((result) => console.log(JSON.stringify([number, result])));
}
