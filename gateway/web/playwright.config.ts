import { defineConfig } from "@playwright/test";
import { findProgram } from "./tests/harness/programs";

const patience = Number(process.env.HOULE_TEST_PATIENCE_MS ?? 90_000);

export default defineConfig({
  testDir: "tests",
  fullyParallel: true,
  workers: 2,
  reporter: "list",
  forbidOnly: true,
  // As in a run, a test that fails is tried once more, and is reported as flaky if it then passes.
  retries: 1,
  // These only end a test that has already failed. Speed is measured apart.
  timeout: 480_000,
  expect: { timeout: patience },
  use: {
    viewport: { width: 1360, height: 820 },
    locale: "en-GB",
    actionTimeout: patience,
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: process.env.HOULE_TEST_CHROMIUM ?? findProgram("chromium", "chromium-browser", "google-chrome"),
      args: ["--disable-gpu", "--disable-quic", "--disable-sync"],
    },
  },
  projects: [
    { name: "test", testMatch: "*.spec.ts" },
    { name: "speed", testMatch: "speed.ts", workers: 1 },
    { name: "screenshots", testMatch: "screenshots.ts" },
  ],
});
