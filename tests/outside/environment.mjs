import assert from "node:assert/strict";

export function required(name) {
  assert(process.env[name], `set ${name}`);
  return process.env[name];
}
