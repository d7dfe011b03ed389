// For all the project's JavaScript. Patterns are relative to the checkout, where scripts/lint runs.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
  { files: ["assets/**"], languageOptions: { globals: globals.browser } },
  { ignores: ["assets/**"], languageOptions: { globals: globals.nodeBuiltin } },
];
