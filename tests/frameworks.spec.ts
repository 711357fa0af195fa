// What the frameworks' own encoders write comes back whole.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { resolve } from 'node:path';
import { expect, test } from '@playwright/test';
import { uneval } from 'devalue';
import { extract, parse } from 'dowser';
import fc from 'fast-check';
import { Server } from 'socket.io';
import { encode } from 'turbo-stream';
import { encode as encodeThree } from 'turbo-stream-3';
import { layout, tile } from '../fixtures/pages.ts';
import { plants } from '../fixtures/plants.ts';
import { decodeData } from '../src/extract/formats/decoders.ts';
import { reported } from './support/command.ts';

const data = plants(12);
const dated = () => data.map((plant) => ({ ...plant, added: new Date(plant.added) }));
const later = (value: unknown) => new Promise((settle) => setTimeout(settle, 5, value));
const textOf = async (stream: AsyncIterable<string | Uint8Array>) => {
  let text = '';
  for await (const piece of stream) text += Buffer.from(piece);
  return text;
};

for (const [name, encoder] of Object.entries({ 'turbo-stream 2': encode, 'turbo-stream 3': encodeThree })) {
  test(`${name}: a rejected promise leaves the later values right`, async () => {
    const text = await textOf(encoder({ ads: Promise.reject(new Error('down')), rows: later(dated()) }));
    expect(decodeData(text, 'text/x-script')).toEqual({ ads: null, rows: data });
  });

  test(`${name}: dates, repeated objects and promises come back`, async () => {
    const member = fc.dictionary(
      fc.stringMatching(/^[a-z]{1,6}$/),
      fc.oneof(fc.string({ unit: 'grapheme' }), fc.integer(), fc.date({ noInvalidDate: true })),
      { noNullPrototype: true },
    );
    await fc.assert(
      fc.asyncProperty(fc.array(member, { maxLength: 4 }), async (rows) => {
        const text = await textOf(encoder({ at: new Date(0), rows, again: Promise.resolve([...rows]) }));
        expect(decodeData(text, 'text/x-script')).toEqual(
          JSON.parse(JSON.stringify({ at: new Date(0), rows, again: rows })),
        );
      }),
      { seed: 20_241_231, numRuns: 100 },
    );
  });
}

test("React's flight data: typed arrays are lists of numbers", () => {
  const server = resolve(import.meta.dirname, '../fixtures/flight-server.mjs');
  for (const NODE_ENV of ['production', 'development']) {
    const bytes = execFileSync(process.execPath, ['--conditions=react-server', server, JSON.stringify(data)], {
      env: { NODE_ENV },
    });
    expect(decodeData(bytes.toString(), 'text/x-component', bytes).rows).toEqual(
      data.map((plant) => ({ ...plant, ratings: [10, plant.id % 256], sizes: [plant.cost] })),
    );
  }
});

for (const [version, settle] of Object.entries({
  newer: `resolve(1, () => ${uneval([dated()])})`,
  older: `resolve(${uneval({ id: 1, data: dated(), error: undefined })})`,
})) {
  test(`SvelteKit, ${version}: a streamed promise takes its place in the page's data`, async () => {
    const start = `kit.start(app, element, { node_ids: [0, 2], data: [null, { type: "data", data: { stock: __sveltekit_1x.defer(1) } }] })`;
    const page = layout(
      `<ul>${data.map(tile).join('')}</ul><script>{ Promise.all([]).then(([kit, app]) => { ${start}; }); }</script><script>__sveltekit_1x.${settle}</script>`,
    );
    expect(await extract(parse(page)).toArray()).toEqual(data);
  });
}

for (const transports of [['polling', 'websocket'], ['polling']]) {
  test(`Socket.IO over ${transports.join(', then ')} delivers its list`, async () => {
    const script = `const tile = ${tile}; io({ transports: ${JSON.stringify(transports)} }).on('stock', (rows) => { document.querySelector('ul.all').innerHTML = rows.map(tile).join(''); });`;
    const page = layout(
      `<ul class="all"></ul><script src="/socket.io/socket.io.js"></script><script>${script}</script>`,
    );
    const server = createServer(({ url }, answer) =>
      answer
        .writeHead(url === '/' ? 200 : 404, { 'content-type': 'text/html; charset=utf-8' })
        .end(url === '/' ? page : ''),
    );
    const io = new Server(server);
    io.on('connection', (socket) => socket.emit('stock', data));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { code, records, report, stderr } = await reported(['scrape', `http://127.0.0.1:${server.address().port}/`]);
    await io.close();
    expect([code, report.source, records], stderr).toEqual([0, 'api', data]);
  });
}
