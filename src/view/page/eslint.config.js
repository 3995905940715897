import js from "@eslint/js";

const node = Object.fromEntries(["process", "console", "URL"].map((name) => [name, "readonly"]));

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names must stay text.",
        })),
      ],
    },
  },
  // tsc knows the browser's globals.
  { files: ["**/scripts/*.js"], rules: { "no-undef": "off" } },
  { files: ["tests/**", "bench/**"], languageOptions: { globals: node } },
];
