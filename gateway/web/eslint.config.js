import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["built", "test-results", "src/api/types.gen.ts"] },
  js.configs.recommended,
  { files: ["public/*.js"], languageOptions: { globals: { self: "readonly", fetch: "readonly", Response: "readonly" } } },
  {
    files: ["pinboard/**/*.{js,mjs}"],
    languageOptions: { globals: { console: "readonly", crypto: "readonly", document: "readonly", fetch: "readonly", process: "readonly" } },
  },
  {
    files: ["**/*.{ts,tsx}"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  {
    files: ["src/**/*.{ts,tsx}"],
    plugins: { "react-hooks": hooks },
    rules: {
      "react-hooks/rules-of-hooks": "error",
      "react-hooks/exhaustive-deps": "error",
      "no-restricted-syntax": [
        "error",
        {
          selector: "Identifier[name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/], JSXIdentifier[name=dangerouslySetInnerHTML]",
          message: "Text stays text.",
        },
      ],
    },
  },
);
