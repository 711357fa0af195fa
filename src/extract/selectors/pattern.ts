import { createContext, Script } from 'node:vm';
import { messageOf, UsageError } from '../../model/errors.ts';
import { badExpression, placeOfError } from './bad-expression.ts';

export interface PatternOptions {
  ignoreCase?: boolean;
  /** Patterns are plain text. */
  literal?: boolean;
}

const WORD = String.raw`\p{L}\p{M}\p{N}_`;
const POSIX: Record<string, string> = {
  alpha: String.raw`\p{L}\p{M}`,
  digit: String.raw`\p{Nd}`,
  alnum: String.raw`\p{L}\p{M}\p{Nd}`,
  upper: String.raw`\p{Lu}`,
  lower: String.raw`\p{Ll}`,
  space: String.raw`\s`,
  blank: String.raw`\t\p{Zs}`,
  punct: String.raw`\p{P}$+<=>\^\x60|~`,
  cntrl: String.raw`\p{Cc}`,
  graph: String.raw`\p{L}\p{M}\p{N}\p{P}\p{S}`,
  print: String.raw`\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs}`,
  xdigit: '0-9A-Fa-f',
  word: WORD,
};
const ESCAPES: Record<string, string> = {
  w: `[${WORD}]`,
  W: `[^${WORD}]`,
  b: `(?:(?<=[${WORD}])(?![${WORD}])|(?<![${WORD}])(?=[${WORD}]))`,
  B: `(?:(?<=[${WORD}])(?=[${WORD}])|(?<![${WORD}])(?![${WORD}]))`,
  A: '(?<![^])',
  Z: '(?![^])',
  z: '(?![^])',
};
const TOKEN =
  /\\Q(.*?)(?:\\E|$)|\[:(\w+):\]|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\\[pPu]\{[^}]*\}|\\.|\(\?P[<=]\w*\)?|\{(?:\d+(?:,\d*)?|,\d+)\}|[{}\]]/gsu;
const TIME_LIMIT = 2000;

const escaped = (text: string): string =>
  text.replace(/[^\p{L}\p{N}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);

function posix(name: string): string {
  if (Object.hasOwn(POSIX, name)) return POSIX[name] as string;
  throw new Error(`there is no class [:${name}:]`);
}

function translateClass(source: string): string {
  const [, negation, body = ''] = /^\[(\^?)(.*)\]$/s.exec(source) ?? [];
  const parts: string[] = body.match(/\[:\w+:\]|\\[pPu]\{[^}]*\}|\\.|./gsu) ?? [];
  const isSet = (part = ''): boolean => /^(?:\[:|\\[wWdDsSpP])/.test(part);
  const members = parts.map((part, index) => {
    if (part.startsWith('[:')) return posix(part.slice(2, -2));
    if (part === '\\w' || part === '\\W') return part === '\\w' ? WORD : '';
    const isPlainDash = part === '-' && (isSet(parts[index - 1]) || isSet(parts[index + 1]));
    return isPlainDash || part === ']' || /^\\[^a-z\d]$/iu.test(part) ? escaped(part.replace(/^\\/, '')) : part;
  });
  const rest = members.join('');
  if (!parts.includes('\\W')) return `[${negation}${rest}]`;
  return negation ? `(?:(?![${rest}])[${WORD}])` : `(?:[^${WORD}]|[${rest}])`;
}

const CASE_CHANGES: Record<string, 'toUpperCase' | 'toLowerCase' | 'toString'> = {
  U: 'toUpperCase',
  L: 'toLowerCase',
  E: 'toString',
};
const CHARACTERS: Record<string, string> = { n: '\n', t: '\t', '\\': '\\' };

function expanded(replacement: string, match: RegExpMatchArray): string {
  let change: (typeof CASE_CHANGES)[string] = 'toString';
  return replacement.replace(
    /(?:\\g|\$)<(\w+)>|[\\$](\d)|\$&|\$\$|\\([ULEnt\\])/g,
    (token, name?: string, digit?: string, code = '') => {
      change = CASE_CHANGES[code] ?? change;
      if (code) return CHARACTERS[code] ?? '';
      return token === '$$' ? '$' : (match.groups?.[name ?? ''] ?? match[Number(name ?? digit ?? 0)] ?? '')[change]();
    },
  );
}

function translateToken(token: string, quoted?: string, name?: string): string {
  if (quoted !== undefined) return escaped(quoted);
  if (name) return `[${posix(name)}]`;
  if (token.startsWith('{,')) return `{0${token.slice(1)}`;
  if (token.startsWith('[')) return translateClass(token);
  if (token.startsWith('(?P')) return token[3] === '<' ? `(?${token.slice(3)}` : `\\k<${token.slice(4, -1)}>`;
  if (token.length === 1 || /^\\[^a-z\d]$/iu.test(token)) return escaped(token.replace(/^\\/, ''));
  return ESCAPES[token.slice(1)] ?? token;
}

/** A pattern as R, Python or PCRE users write it, in JavaScript's Unicode syntax. */
function translate(source: string, { ignoreCase, literal }: PatternOptions): RegExp {
  const [prefix = '', own = ''] = (!literal && /^\(\?([ims]+)\)/.exec(source)) || [];
  const body = literal ? escaped(source) : source.slice(prefix.length).replace(TOKEN, translateToken);
  return new RegExp(body, [...new Set(`gu${own}${ignoreCase ? 'i' : ''}`)].join(''));
}

// Only a script's time limit can interrupt a regular expression.
const watch = { script: new Script('work()'), context: undefined as { work?: () => unknown } | undefined };

/** Does work that a runaway pattern could make endless, and stops it with a message. */
export function withTimeLimit<T>(pattern: string, length: number, work: () => T): T {
  const timeout = Math.ceil(TIME_LIMIT * (1 + length / 2e6));
  watch.context ??= createContext({});
  watch.context.work = work;
  try {
    return watch.script.runInContext(watch.context, { timeout });
  } catch (error) {
    if ((error as { code?: string }).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new UsageError(
      `The pattern ${pattern} was stopped after ${Math.round(timeout / 1000)} s on one text; look for a repetition within a repetition, such as (a+)+.`,
    );
  } finally {
    watch.context.work = undefined;
  }
}

export class Pattern {
  readonly #source: string;
  readonly #regex: RegExp;

  constructor(source: string, options: PatternOptions = {}) {
    this.#source = source;
    try {
      this.#regex = translate(source, options);
    } catch (error) {
      const place = placeOfError(source, (text) => translate(text, options), ['x', ':x', 'x>x', '>x']);
      throw badExpression(
        'pattern',
        source,
        place,
        messageOf(error)
          .replace(/^Invalid regular expression: .*: /s, '')
          .toLowerCase(),
      );
    }
  }

  test(text: string): boolean {
    return this.#on(text, () => text.search(this.#regex) >= 0);
  }

  matches(text: string): RegExpMatchArray[] {
    return this.#on(text, () => [...text.matchAll(this.#regex)]);
  }

  /** The replacement may refer to groups as `\1`, `$1`, `$<name>` or `\g<name>`, and change their case after `\U` or `\L`. */
  replace(text: string, replacement: string): string {
    const matches = this.matches(text);
    const ends = [0, ...matches.map(({ 0: whole, index = 0 }) => index + whole.length)];
    return (
      matches.map((match, place) => text.slice(ends[place], match.index) + expanded(replacement, match)).join('') +
      text.slice(ends.at(-1))
    );
  }

  /** Unlike `String.split`, gives no groups of the separator. */
  split(text: string): string[] {
    const cuts = this.matches(text).filter(
      ({ 0: whole, index = 0 }) => whole !== '' || (index > 0 && index < text.length),
    );
    const starts = [0, ...cuts.map(({ 0: whole, index = 0 }) => index + whole.length)];
    return starts.map((start, place) => text.slice(start, cuts[place]?.index));
  }

  #on<T>(text: string, work: () => T): T {
    return withTimeLimit(this.#source, text.length, work);
  }
}
