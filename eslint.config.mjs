import js from "@eslint/js";
import globals from "globals";

const rules = {
  ...js.configs.recommended.rules,
  eqeqeq: "error",
  "prefer-const": "error",
  "no-var": "error",
};

export default [
  {
    files: ["tools/analyzer/page/*.js"],
    languageOptions: { sourceType: "script" },
    rules: {
      ...rules,
      // The build joins these files into one script. tsc sees them together, and finds undefined names.
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      "no-eval": "error",
      // Names from a trace must stay text.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "write"].map((property) => ({ property })),
      ],
    },
  },
  { files: ["**/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } }, rules },
];
