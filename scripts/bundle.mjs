// Joins the command and the libraries that most runs need into one file, and keeps V8's compiled code beside it. Node takes
// longer to find and compile some hundreds of modules than a short run takes to fetch its pages. The library in dist/ stays
// as tsc wrote it.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { promisify } from 'node:util';
import { build } from 'esbuild';

/** Those that `onDemand` loads. In the bundle too, each is run only when it is first used. */
const ON_DEMAND = ['cheerio', 'css-select', 'parse5-htmlparser2-tree-adapter', 'tldts', 'tough-cookie', 'xpath'];
/** Any other is loaded by `require`, so it must not be an ES module with a default export. */
const BUNDLED = [
  ...ON_DEMAND,
  'commander',
  'css-what',
  'dom-serializer',
  'domhandler',
  'encoding-sniffer',
  'htmlparser2',
  'mime',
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
const common = { bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' };

const namingOnDemand = {
  name: 'on-demand',
  setup: (bundler) =>
    bundler.onLoad({ filter: /on-demand\.ts$/ }, ({ path }) => {
      const choices = ON_DEMAND.map((one) => `name === '${one}' ? require('${one}') : `).join('');
      return { contents: readFileSync(path, 'utf8').replace('load(name)', `${choices}load(name)`), loader: 'ts' };
    }),
};

for (const folder of ['dist/bin', 'dist/ui']) rmSync(folder, { recursive: true, force: true });
// The front end, which is put into the app's page and into each page that --html writes.
await build({
  entryPoints: [
    { in: 'src/ui/index.tsx', out: 'ui' },
    { in: 'src/ui/style.css', out: 'ui' },
  ],
  outdir: 'dist',
  bundle: true,
  minify: true,
  target: 'es2023',
  logLevel: 'warning',
});
await build({ ...common, entryPoints: ['src/ui/prerender.tsx'], outfile: 'dist/ui-prerender.cjs' });
await build({ ...common, entryPoints: ['src/cli/start.ts'], outfile: 'dist/bin/dowser.js', format: 'esm' });
await build({
  ...common,
  entryPoints: ['src/cli/main.ts'],
  outfile: 'dist/bin/command.cjs',
  minifyWhitespace: true,
  minifySyntax: true,
  supported: { 'dynamic-import': false },
  // undici looks at the first as it loads, which makes Node load its own second copy of undici.
  define: { 'globalThis.Headers': 'undefined', 'import.meta.url': 'bundleUrl' },
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
  banner: { js: '(function (require, bundleUrl) {"use strict";' },
  footer: { js: '})' },
  plugins: [namingOnDemand],
});

// V8 compiles a function when it is first called, so the code is taken from a process that has read a list.
const server = createServer((_, answer) => answer.end('<ul><li><a href="/1">1</a><li><a href="/2">2</a></ul>'));
await once(server.listen(0, '127.0.0.1'), 'listening');
const recipe = `{version: 1, page: "http://127.0.0.1:${server.address().port}/", source: dom, records: {xpath: //li}}`;
const warmUp = `
  import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
  import { tmpdir } from 'node:os';
  const folder = mkdtempSync(tmpdir() + '/dowser-');
  writeFileSync(folder + '/r.yaml', process.argv[1]);
  process.argv = ['node', 'dowser', 'run', folder + '/r.yaml', '--delay', '0'];
  const { script } = await import('./dist/bin/dowser.js');
  process.on('exit', () => {
    writeFileSync('dist/bin/command.cjs.cache', script.createCachedData());
    rmSync(folder, { recursive: true });
  });`;
// Without it the command only starts more slowly.
await promisify(execFile)(process.execPath, ['--input-type=module', '-e', warmUp, recipe]).catch(console.warn);
server.close();
