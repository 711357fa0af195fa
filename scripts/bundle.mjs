// Joins the command and the libraries that every run needs into a few files. Node takes longer to find and link some
// hundreds of modules than a short run takes to fetch its pages. The library in dist/ stays as tsc wrote it.
import { readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const ON_EVERY_RUN = [
  'commander',
  'css-what',
  'domhandler',
  'encoding-sniffer',
  'nth-check',
  'p-queue',
  'proxy-from-env',
  'robots-parser',
  'undici',
  'winston',
  'yaml',
  'zod',
];
const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

rmSync('dist/bin', { recursive: true, force: true });
await build({
  entryPoints: { dowser: 'src/cli/main.ts' },
  outdir: 'dist/bin',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  minifyWhitespace: true,
  minifySyntax: true,
  // undici looks at this as it loads, which makes Node load its own second copy of undici.
  define: { 'globalThis.Headers': 'undefined' },
  external: Object.keys(dependencies).filter((name) => !ON_EVERY_RUN.includes(name)),
  banner: {
    js: "import { createRequire as requireFor } from 'node:module'; const require = requireFor(import.meta.url);",
  },
  logLevel: 'warning',
});
