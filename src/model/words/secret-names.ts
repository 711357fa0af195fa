// Which named values are credentials. A name alone seldom says: `session` may be a parliament's, and `key` a column.

import { wordsOf } from '../names.ts';
import { isPagingName } from './position-names.ts';

const SECRET_NAME =
  /authori[sz]ation|\bauth\b|token|secret|passw|csrf|xsrf|\bjwt\b|bearer|credential|signature|nonce|sess(?:ion)? ?(?:id|key)?$|\b(?:sid|sig|sign|pwd)\b|(?:api|app|access|client|subscription|private) ?key/;
const ONLY_SECRET =
  /secret\b|passw|\bpwd\b|csrf|xsrf|\bjwt\b|(?:api|app|access|client|subscription|private) ?key|(?:access|api|auth|refresh|\bid) ?token/;
const OFTEN_DATA = /sess(?:ion)? ?(?:id|key)?$|\b(?:sid|sign)\b|secretar|credential/;
const KEY_NAME = /key$|\b(?:app|application|client|consumer) ?id$/;
// A product's code has up to 14 characters, and a code that opens something has more.
const SHORTEST_SECRET_CODE = 16;

/** Whether a name is one that credentials have. For a header that is enough. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(wordsOf(name)) && !isPagingName(name);
}

export function isCredentialHeader(name: string): boolean {
  return name === 'cookie' || isSecretName(name);
}

/** Whether credentials are all that this name is ever used for. */
export function isOnlySecretName(name: string): boolean {
  return ONLY_SECRET.test(wordsOf(name)) && !isPagingName(name);
}

/** Whether some value could make a credential of a parameter with this name. */
export function mayNameSecret(name: string): boolean {
  return isSecretName(name) || ((KEY_NAME.test(wordsOf(name)) || wordsOf(name) === 'code') && !isPagingName(name));
}

const AGAINST_FORGERY = /nonce|csrf|xsrf|sess ?key|form ?key|authenticity|verification token|^security$/;

const turnsIn = (text: string): number => text.match(/[a-z]\d|\d[a-z]/gi)?.length ?? 0;

/** Whether text looks made by a machine to be unguessable. */
export function looksOpaque(text: string): boolean {
  if (!/^[\w+/=.~:%|-]{12,}$/.test(text) || /^\d{4}-\d\d-\d\d/.test(text)) return false;
  return turnsIn(text) >= 3 || (text.length >= 20 && (text.match(/[a-z][A-Z]/g)?.length ?? 0) >= 5);
}

/** The same for a value that is suspect already, which may then be shorter, or all digits. */
export function looksRandom(text: string): boolean {
  if (!/^\S{8,}$/.test(text) || /^\d{4}-\d\d-\d\d/.test(text)) return false;
  return looksOpaque(text) || turnsIn(text) >= 3 || /^(?=.*\d)(?=.*[a-f])[\da-f]+$|\d{10}|[a-z]{20}/i.test(text);
}

/** Such as `2021-22`, `43rd`, `spring2021` and `Leo`. */
function isWordsAndYears(text: string): boolean {
  return !looksRandom(text) && !/\d{5}/.test(text.replace(/(?:19|20)\d\d/g, '-'));
}

/** Whether a parameter is a credential, by its name and its value together. */
export function holdsSecret(name: string, value: string): boolean {
  if (!mayNameSecret(name)) return false;
  if (isOnlySecretName(name)) return true;
  const words = wordsOf(name);
  if (OFTEN_DATA.test(words)) return !isWordsAndYears(value);
  if (isSecretName(name)) return !/^(?:\p{L}{1,11}|\d{1,4})$/u.test(value);
  return looksRandom(value) && (words !== 'code' || value.length >= SHORTEST_SECRET_CODE);
}

/** The segments of a path, less any extension, that could be keys: long and random, where a slug has words. */
export function suspectsInPath(url: string): string[] {
  const isSlug = (text: string): boolean =>
    (text.match(/(?<![^\W_])(?![a-f]+\b)\p{L}?\p{Ll}{2,}(?![^\W_])/gu)?.length ?? 0) > 1;
  return new URL(url).pathname
    .split('/')
    .map((segment) => segment.replace(/\.[a-z]{2,7}$/, ''))
    .filter((text) => text.length >= SHORTEST_SECRET_CODE && !text.includes('%') && looksOpaque(text) && !isSlug(text));
}

/** An error about a credential. */
export const TELLS_OF_KEY = /(?<![a-z])(?:(?:api|access)?key|token|secret|credentials?|unauthori[sz]ed)(?![a-z])/i;

/** A value in a link that makes it good for one visitor or one use. */
export interface LinkToken {
  value: string;
  /** It guards against forged requests, which a page that is only read has no need of. Others may sign an address. */
  guardsAction: boolean;
}

/** The one-time token in a link, if its name gives it away. A session and an API key are none. */
export function tokenIn(url: string): LinkToken | undefined {
  const { pathname, search, hash } = new URL(url);
  const segments = pathname.split('/');
  const inPath = segments
    .map((name, index) => [name, segments[index + 1] ?? ''])
    .filter(([, value = '']) => looksOpaque(value) && !value.includes('-'));
  const inQuery = [search, hash.replace(/^[^?]*/, '')].flatMap((query) => [...new URLSearchParams(query)]);
  for (const [name = '', value = ''] of [...inQuery, ...inPath]) {
    // Joomla makes the token the name.
    if (/^[\da-f]{32}$/.test(name) && value === '1') return { value: name, guardsAction: true };
    const words = wordsOf(name);
    if (AGAINST_FORGERY.test(words) && !/^(?:\p{Ll}{0,11}|\d{1,4})$/u.test(value)) return { value, guardsAction: true };
  }
  const [, value] =
    inQuery.find(([name, one]) => /token|\bauth\b|\bsig(?:nature)?\b/.test(wordsOf(name)) && holdsSecret(name, one)) ??
    [];
  return value === undefined ? undefined : { value, guardsAction: false };
}

export const PLAINLY_SECRET =
  /passw|\bpwd\b|secret|\bjwt\b|(?:access|refresh|auth|id|api|session|csrf|xsrf) ?(?:token|key)|authori[sz]ation/;
