// Paths are relative to the crate, from which `npm run lint` runs eslint.

import js from "@eslint/js";
import globals from "globals";

const PARSE_MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "createContextualFragment"];

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "prefer-const": ["error", { destructuring: "all" }],
      "no-eval": "error",
      "max-lines": ["error", 400],
      "no-restricted-properties": [
        "error",
        ...PARSE_MARKUP.map((property) => ({ property, message: "Names and values stay text." })),
      ],
    },
  },
  { files: ["page/**"], languageOptions: { globals: globals.browser } },
  // Tests pass functions to the browser.
  { files: ["browser/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
