import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { languageOptions: { globals: { ...globals.browser, ...globals.node } } },
  {
    // These are joined into one script, and tsc checks the names that they share.
    files: ["src/site/page/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-undef": "off", "no-unassigned-vars": "off", "no-unused-vars": ["error", { vars: "local" }] },
  },
];
