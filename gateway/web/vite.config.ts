import react from "@vitejs/plugin-react";
import { gzipSync } from "node:zlib";
import { defineConfig, type Plugin } from "vite";

/** The gateway serves these beside their originals, so it compresses nothing itself. */
const compress: Plugin = {
  name: "compress",
  enforce: "post",
  generateBundle: {
    order: "post",
    handler(_, bundle) {
      for (const [name, file] of Object.entries(bundle)) {
        if (/\.(js|css)$/.test(name)) {
          this.emitFile({
            type: "asset",
            fileName: `${name}.gz`,
            source: gzipSync(file.type === "chunk" ? file.code : file.source, { level: 9 }),
          });
        }
      }
    },
  },
};

export default defineConfig({
  plugins: [react(), compress],
  // The gateway puts a new nonce in its place with each page.
  html: { cspNonce: "NONCE" },
  build: {
    outDir: "built/app",
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    rolldownOptions: {
      onLog: (level, log, report) => log.code === "MODULE_LEVEL_DIRECTIVE" || report(level, log),
      // What the first screen needs comes as one file, not as twenty small ones.
      output: { codeSplitting: { groups: [{ name: "first", tags: ["$initial"] }] } },
    },
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
  },
});
