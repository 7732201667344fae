import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

// The SDK prefers its v2 schema, which older Grafana versions cannot load.
const CLASSIC_SCHEMA = ["Dashboard", "DashboardBuilder"];

export default defineConfig(js.configs.recommended, {
  files: ["**/*.ts"],
  extends: [typescript.configs.strictTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: { "@typescript-eslint/no-deprecated": ["error", { allow: CLASSIC_SCHEMA }] },
});
