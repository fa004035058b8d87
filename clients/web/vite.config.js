import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { defaultClientConditions, defineConfig } from "vite";

const server = process.env.HUBBUB_URL ?? "http://127.0.0.1:8080";

/** Gives the service worker the files to keep for offline starts. Their names change with each build, so it does too. */
const listShell = {
  name: "list-shell",
  enforce: "post",
  generateBundle(_, bundle) {
    const shell = Object.keys(bundle).filter((name) => name.startsWith("assets/index"));
    const worker = bundle["service-worker.js"];
    worker.code = `const SHELL_FILES = ${JSON.stringify(shell)};\n${worker.code}`;
  },
};

/** The service worker is a classic script, so it gets its own copy of a module, where the page would share a chunk. */
const copyForWorker = {
  name: "copy-for-worker",
  enforce: "pre",
  resolveId: (source, importer) =>
    importer?.endsWith("/service-worker.ts") ? `${join(importer, "..", source)}?copy` : null,
};

/** Once here, rather than on each request. */
const compress = {
  name: "compress",
  writeBundle({ dir }) {
    for (const name of readdirSync(dir, { recursive: true }).filter((name) => /\.(js|css|svg)$/.test(name))) {
      const content = readFileSync(join(dir, name));
      writeFileSync(join(dir, `${name}.br`), brotliCompressSync(content));
      writeFileSync(join(dir, `${name}.gz`), gzipSync(content, { level: 9 }));
    }
  },
};

export default defineConfig({
  base: "./", // a proxy may mount the app under any path
  plugins: [copyForWorker, listShell, compress],
  resolve: { conditions: ["hubbub-source", ...defaultClientConditions] },
  server: { proxy: { "/api": server, "/socket.io": { target: server, ws: true } } },
  build: {
    target: ["chrome123", "firefox128", "safari17.5"],
    license: { fileName: "licenses.txt" },
    rolldownOptions: {
      input: { index: "index.html", "service-worker": "worker/service-worker.ts" },
      output: { entryFileNames: ({ name }) => (name === "index" ? "assets/[name]-[hash].js" : "[name].js") },
    },
  },
});
