import robotsParserModule from 'robots-parser';

interface Parser {
  isAllowed(url: string, agent: string): boolean | undefined;
  getMatchingLineNumber(url: string, agent: string): number;
}

// The package's typings do not describe its CommonJS export.
const robotsParser = robotsParserModule as unknown as (url: string, text: string) => Parser;

const TOKEN = 'dowser';
// The parser only compares paths, so one stand-in origin serves for every site.
const ORIGIN = 'http://site';
const LINE = /^[^a-z#]*(user[ -]?agent|allow|disallow|crawl-delay)\s*[:\s]\s*([^#]*)/i;

interface Group {
  agents: string[];
  rules: { allow: boolean; pattern: string }[];
  delays: number[];
}

function groupsIn(text: string): Group[] {
  const groups: Group[] = [];
  let named: string[] = [];
  let previous = '';
  for (const line of text.split(/\r\n?|\n/)) {
    const [, name = '', rest = ''] = LINE.exec(line) ?? [];
    const field = name.toLowerCase();
    const value = rest.trim();
    if (field.startsWith('user')) {
      // By RFC 9309 only a rule ends a run of User-agent lines.
      if (groups.at(-1)?.rules.length !== 0) groups.push({ agents: [], rules: [], delays: [] });
      const agent = /^(?:\*|[a-z_-]*)/.exec(value.toLowerCase())?.[0] ?? '';
      groups.at(-1)?.agents.push(agent);
      named = previous.startsWith('user') ? [...named, agent] : [agent];
    } else if (field === 'crawl-delay') {
      // A delay is meant for the agents named just above it, even where the group runs on.
      const delay = Number.parseFloat(value.replace(',', '.'));
      if (delay > 0 && named.some((agent) => agent === TOKEN || agent === '*')) groups.at(-1)?.delays.push(delay);
    } else if (field) {
      groups.at(-1)?.rules.push({ allow: field === 'allow', pattern: value });
    }
    previous = field || previous;
  }
  return groups;
}

function escaped(character: string): string {
  return [...Buffer.from(character)].map((byte) => `%${byte.toString(16).padStart(2, '0').toUpperCase()}`).join('');
}

/**
 * One spelling for rules and URLs alike, since robots-parser encodes the two differently and then misses matches.
 * It also drops a bare trailing `?`, so `!` stands in for that.
 */
function canonical(text: string): string {
  const queryStart = text.indexOf('?');
  return text
    .replace(/%([0-9a-f]{2})/gi, (whole, hex: string, place: number) => {
      const character = String.fromCharCode(Number.parseInt(hex, 16));
      const isHarmless = queryStart >= 0 && place > queryStart ? /[\w.~:/@,;-]/ : /[\w.~:@,;-]/;
      return isHarmless.test(character) ? character : whole.toUpperCase();
    })
    .replace(/[^\w.~:/@,;%&=+?*$-]|%(?![0-9A-F]{2})/gu, escaped)
    .replaceAll('?', '!');
}

function canonicalRule(pattern: string): string {
  const rooted = /^[/*]/.test(pattern) ? pattern : `/${pattern}`;
  return canonical(rooted)
    .replace(/\$(?!$)/g, '%24')
    .replace(/\*+/g, '*');
}

/** What one robots.txt asks of Dowser. */
export class RobotsRules {
  /** Seconds between requests; 0 where none is asked. */
  readonly crawlDelay: number;
  readonly sitemaps: string[];
  /** It came from another origin than was asked. */
  readonly wasRedirected: boolean;
  readonly #rules: Group['rules'];
  readonly #parser: Parser;

  constructor(text: string, wasRedirected = false) {
    this.sitemaps = [...text.matchAll(/^[^\S\n\r]*site-?map[^\S\n\r]*:[^\S\n\r]*([^\s#]+)/gim)].map(
      ([, url]) => url as string,
    );
    this.wasRedirected = wasRedirected;
    const all = groupsIn(text);
    const ours = all.filter(({ agents }) => agents.includes(TOKEN));
    const groups = ours.length ? ours : all.filter(({ agents }) => agents.includes('*'));
    this.crawlDelay = Math.max(0, ...groups.flatMap(({ delays }) => delays));
    this.#rules = groups.flatMap(({ rules }) => rules).filter(({ pattern }) => pattern !== '');
    const lines = this.#rules.map(({ allow, pattern }) => `${allow ? 'Allow' : 'Disallow'}: ${canonicalRule(pattern)}`);
    this.#parser = robotsParser(`${ORIGIN}/robots.txt`, [`User-agent: ${TOKEN}`, ...lines].join('\n'));
  }

  /** The rule that forbids a URL, as the site wrote it; undefined if the URL is allowed. */
  forbidding(url: URL): string | undefined {
    const bareQuestionMark = !url.search && url.href.split('#')[0]?.endsWith('?') ? '?' : '';
    const path = url.pathname + url.search + bareQuestionMark;
    if (path === '/robots.txt') return undefined;
    const target = ORIGIN + canonical(path).replace(/[*$]/g, escaped);
    if (this.#parser.isAllowed(target, TOKEN) === true) return undefined;
    return `Disallow: ${this.#rules[this.#parser.getMatchingLineNumber(target, TOKEN) - 2]?.pattern}`;
  }
}
