import { expect, test } from '@playwright/test';
import { isPrivateAddress } from '../src/politeness/address-guard.ts';
import { RobotsRules } from '../src/politeness/robots-rules.ts';

const allows = (text: string, path: string) =>
  new RobotsRules(text).forbidding(new URL(`https://example.org${path}`)) === undefined;

const RULES: [rule: string, forbidden: string[], allowed: string[]][] = [
  ['/admin', ['/admin', '/admin/x', '/%61dmin'], ['/Admin', '/x/admin']],
  ['/*?', ['/x?', '/x?a=1'], ['/x', '/x!', '/x%3F']],
  ['/*?f[a]=', ['/x?f[a]=1', '/x?f%5Ba%5D=1'], ['/x?fa=1']],
  ["/*?q='a|b'", ["/?q='a|b'"], ['/?q=a']],
  ['/~me', ['/%7Eme', '/~me'], ['/me']],
  ['/a%2Ab%24', ['/a*b$'], ['/axb']],
  ['/*.pdf$', ['/a.pdf', '/a.pdf#page=2'], ['/a.pdf?x', '/a.pdfs']],
  ['/café', ['/caf%C3%A9', '/caf%c3%a9'], ['/cafe']],
  ['/a/b', ['/a/b'], ['/a%2Fb']],
  ['/go?u=https://a', ['/go?u=https%3A%2F%2Fa'], ['/go?u=http']],
  ['/', ['/', '/x'], ['/robots.txt']],
];

for (const [rule, forbidden, allowed] of RULES) {
  test(`Disallow: ${rule}`, () => {
    const text = `User-agent: *\nDisallow: ${rule}`;
    expect([...forbidden, ...allowed].filter((path) => allows(text, path))).toEqual(allowed);
  });
}

const GROUPS: Record<string, [text: string, allowsX: boolean]> = {
  'a byte order mark': ['\uFEFFUser-agent: *\r\nDisallow: /x', false],
  'a missing colon, and comments': ['user-agent * # all\nDISALLOW /x # not here', false],
  'a sitemap between two agents': ['User-agent: *\nSitemap: https://example.org/s\nUser-agent: b\nDisallow: /', false],
  'our own group, with a version': ['User-agent: *\nAllow: /\n\nUser-agent: Dowser/1.0\nDisallow: /x', false],
  'our own group, with no rules': ['User-agent: *\nDisallow: /\n\nUser-agent: dowser', true],
  'a longer name than ours': ['User-agent: dowser-news\nDisallow: /', true],
  'two groups for us': [
    'User-agent: dowser\nDisallow: /y\nUser-agent: b\nDisallow: /\nUser-agent: dowser\nDisallow: /x',
    false,
  ],
  'the longest match': ['User-agent: *\nDisallow: /\nAllow: /x', true],
  'a tie': ['User-agent: *\nDisallow: /x\nAllow: /x', true],
  'an empty rule': ['User-agent: *\nDisallow:\nUser-agent: b\nDisallow: /', true],
};

for (const [name, [text, expected]] of Object.entries(GROUPS))
  test(name, () => expect(allows(text, '/x')).toBe(expected));

test('the rule is named as the site wrote it', () => {
  expect(
    new RobotsRules('User-agent: *\nAllow: /a\nDisallow: /b\nDisallow: /*?').forbidding(new URL('http://h/c?d')),
  ).toBe('Disallow: /*?');
});

test('Crawl-delay is read from our group only', () => {
  const delay = (text: string) => new RobotsRules(text).crawlDelay;
  expect(['2', '0,5', '10s', '-3', ''].map((value) => delay(`User-agent: *\nCrawl-delay: ${value}`))).toEqual([
    2, 0.5, 10, 0, 0,
  ]);
  expect(delay('User-agent: slowbot\nCrawl-delay: 99\n\nUser-agent: *\nDisallow: /x')).toBe(0);
});

test('private addresses are known in every spelling', () => {
  const inside = [
    '127.8.0.1',
    '10.1.2.3',
    '172.31.0.1',
    '192.168.1.1',
    '169.254.1.1',
    '100.64.0.1',
    '0.0.0.0',
    '::1',
    'fd12::1',
    'fe80::1',
    '::ffff:10.0.0.1',
  ];
  expect([...inside, '203.0.113.9', '172.32.0.1', '2001:db8::1'].filter(isPrivateAddress)).toEqual(inside);
});
