import { unescape as percentDecode } from 'node:querystring';
import { isPagingName, unusedName, wordsOf } from './names.ts';

const SECRET_NAME =
  /authori[sz]ation|\bauth\b|token|secret|passw|csrf|xsrf|\bjwt\b|bearer|credential|signature|nonce|sess(?:ion)? ?(?:id|key)?$|\b(?:sid|sig|sign|pwd)\b|(?:api|app|access|client|subscription|private) ?key/;

/** Whether a header or parameter is a credential by its name. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(wordsOf(name)) && !isPagingName(name);
}

/** Whether text looks made by a machine to be unguessable. */
export function looksOpaque(text: string): boolean {
  if (!/^[\w+/=.~:%|-]{12,}$/.test(text) || /^\d{4}-\d\d-\d\d/.test(text)) return false;
  const turns = text.match(/[a-z]\d|\d[a-z]/gi)?.length ?? 0;
  return turns >= 3 || (text.length >= 20 && (text.match(/[a-z][A-Z]/g)?.length ?? 0) >= 5);
}

const SHORTEST_MASKED = 6;

/** The secrets that a run has met, so that no message or report repeats one. */
export class Secrets {
  /** Those that the user gave, each with the name of the environment variable that stands for it. */
  readonly given = new Map<string, string>();
  readonly #values = new Set<string>();

  add(value: string): void {
    // An error page may echo the token without its "Bearer".
    for (const form of [
      value,
      encodeURIComponent(value),
      new URLSearchParams({ a: value }).toString().slice(2),
      value.replace(/^\w+ /, ''),
    ]) {
      if (form.length >= SHORTEST_MASKED) this.#values.add(form);
    }
  }

  /** Notes the keys in an address that the user gave. */
  addFromUrl(url: string): void {
    for (const [, name = '', value = ''] of url.matchAll(/[?&#]([^=&?#]+)=([^&#]+)/g)) {
      if (isSecretName(name)) this.addGiven(percentDecode(value), name);
    }
  }

  /** Notes a header of the user's. One such as `Accept-Language: en` must not make a secret of every "en". */
  addHeader(name: string, value: string): void {
    if (value.length >= SHORTEST_MASKED || isSecretName(name)) this.addGiven(value, name);
  }

  /** Notes a secret of the user's own, such as a password that a step typed, or an environment variable. */
  addGiven(value: string, name: string): void {
    const variable = `DOWSER_${name
      .toUpperCase()
      .replace(/^DOWSER_/, '')
      .replace(/\W/g, '_')}`;
    if (!this.given.has(value)) this.given.set(value, unusedName(variable, new Set(this.given.values())));
    this.add(value);
  }

  /** Text that can be stored: each of the user's secrets is replaced by a mark, which `unsealed` turns back. */
  sealed(text: string): string {
    return this.#marks().reduce((result, [value, mark]) => result.replaceAll(value, () => mark), text);
  }

  unsealed(text: string): string {
    return this.#marks().reduce((result, [value, mark]) => result.replaceAll(mark, () => value), text);
  }

  /** Whether a text holds one of the user's secrets. */
  isIn(text: string): boolean {
    return this.sealed(text) !== text;
  }

  #marks(): [value: string, mark: string][] {
    return [...this.given].flatMap(([value, name]) =>
      [value, encodeURIComponent(value), value.replace(/^\w+ /, '')].flatMap((form, index): [string, string][] =>
        form.length >= SHORTEST_MASKED ? [[form, `\x1a${name}.${index}\x1a`]] : [],
      ),
    );
  }

  mask(text: string): string {
    let masked = text.replace(/([?&;])([^=&;?\s]+)=([^&?\s]+)/g, (pair, mark: string, name: string) =>
      isSecretName(name) ? `${mark}${name}=***` : pair,
    );
    for (const value of this.#values) masked = masked.replaceAll(value, '***');
    return masked;
  }
}
