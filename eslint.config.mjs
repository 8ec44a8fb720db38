import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  js.configs.recommended,
  ...typescript.configs.recommended.map((each) => ({ ...each, files: ["**/*.ts"] })),
  { files: ["console/**"], languageOptions: { globals: { ...globals.browser, Chart: "readonly" } } },
  { files: ["tests/**"], languageOptions: { globals: globals.node } },
];
