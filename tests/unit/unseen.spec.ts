import { expect, test } from '@playwright/test';
import { unseenIn } from '../../src/discover/leads.ts';

const SITE = 'https://nursery.test';
const exchange = (url: string, kind: string, text = '[]') => ({
  request: { method: 'GET', url, headers: {} },
  response: { url, status: 200, headers: {}, body: Buffer.from(text) },
  kind,
});
const unseen = (code: string, ...called: string[]) =>
  unseenIn([exchange(`${SITE}/app.js`, 'script', code), ...called.map((url) => exchange(url, 'data'))], SITE).map(
    ({ url }) => url,
  );

for (const [name, call] of Object.entries({
  'a client': (path: string) => `client.get("${path}");`,
  'a template': (path: string) => `fetch(\`\${BASE}${path}\`);`,
  'a sum': (path: string) => `fetch(config.base + '${path}');`,
}))
  test(`an unseen endpoint has the base that ${name} was seen with`, () => {
    const code = `${call('/plants')}${call('/growers')}fetch("/health/live");`;
    expect(unseen(code, 'https://data.nursery.test/shop/v2/plants?page=1')).toEqual([
      'https://data.nursery.test/shop/v2/growers',
      `${SITE}/health/live`,
    ]);
  });

test('calls that disagree about a base give none', () => {
  const code = 'e.get("/plants");e.get("/beds");e.get("/growers");';
  expect(unseen(code, `${SITE}/one/plants`, `${SITE}/other/beds`)).toEqual([`${SITE}/growers`]);
});
