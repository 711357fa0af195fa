import { unescape as percentDecode } from 'node:querystring';
import { UsageError } from '../model/errors.ts';
import type { Json } from '../model/json.ts';
import { asText, isObject, tryParseJson } from '../model/json.ts';
import { getRequest, type HttpRequest } from '../model/observation.ts';
import type { Address } from '../model/request-tree.ts';
import { leavesOf, withValues } from '../model/request-tree.ts';
import type { Secrets } from '../model/secrets.ts';
import type { CredentialPlan, CredentialSource, Expectations, Recipe } from './schema.ts';

/** The request that a recipe's pages are made from. */
export function requestOf(recipe: Recipe): HttpRequest {
  return recipe.request ?? getRequest(recipe.page);
}

/** `to` is the address that the text is sent to. A step's value has none. */
type Change = (text: string, within: 'url' | 'body' | 'text', to?: string) => string;

function editRequest({ url, headers, body, ...rest }: HttpRequest, change: Change): HttpRequest {
  return {
    ...rest,
    url: change(url, 'url', url),
    headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, change(value, 'text', url)])),
    ...(body !== undefined && {
      body: change(body, /urlencoded/.test(headers['content-type'] ?? '') ? 'url' : 'body', url),
    }),
  };
}

/** Changes every address, every request and every step's value, wherever in the recipe they stand. */
export function withTexts<T>(part: T, change: Change, key = ''): T {
  if (typeof part === 'string')
    return (
      /^(?:page|goto|url)$/.test(key) ? change(part, 'url', part) : key === 'value' ? change(part, 'text') : part
    ) as T;
  if (Array.isArray(part))
    return part.map((member) =>
      withTexts(member, change, /^(?:start|sitemaps|menu|_url)$/.test(key) ? 'url' : ''),
    ) as T;
  if (!isObject(part) || /^(?:records|inputs|expect|schema|fingerprint|prints|take|send)$/.test(key)) return part;
  if (/^(?:request|totalRequest)$/.test(key)) return editRequest(part as unknown as HttpRequest, change) as T;
  return Object.fromEntries(Object.entries(part).map(([name, member]) => [name, withTexts(member, change, name)])) as T;
}

function spelt(value: string, within: Parameters<Change>[1]): string {
  return within === 'url' ? encodeURIComponent(value) : within === 'body' ? JSON.stringify(value).slice(1, -1) : value;
}

/** Swaps the credentials that the user gave, in the page's URL, a header or a password field, for environment variables. */
export function withoutGivenSecrets<T extends { page: string; credentials?: CredentialPlan }>(
  recipe: T,
  secrets: Secrets,
): T {
  const swap = (value: string, plain = value): string =>
    secrets.given.has(plain) ? `\${${secrets.given.get(plain)}}` : value;
  const swapped = withTexts(recipe, (text, within) => {
    // A site must not be able to name a variable, and have its value sent to it by a later run.
    const safe = text.replace(/\$+\{DOWSER_/g, (mark) => `$${mark}`);
    if (within === 'url')
      return safe
        .replace(/(?<=[=/])[^&#/?]+/g, (value) =>
          swap(
            value,
            [value, value.replaceAll('+', ' ')].map((one) => percentDecode(one)).find((one) => secrets.given.has(one)),
          ),
        )
        .replace(/(?<=\/)[^&#/?]{16,}(?=\.[a-z]+(?:[/?#]|$))/g, (stem) => swap(stem));
    if (within === 'text')
      return safe.replace(/^(\w+ (?=\S+$))?(.*)$/s, (whole, scheme = '', value) =>
        secrets.given.has(whole) ? swap(whole) : scheme + swap(value),
      );
    return safe.replace(
      /"((?:[^"\\]|\\.)*)"/g,
      (whole, value) => `"${swap(value, asText(tryParseJson(whole) ?? ''))}"`,
    );
  });
  // A sign-in that holds the password in some other form, such as base64, is left to the browser.
  const holdsOne = ({ request }: CredentialSource): boolean =>
    leavesOf(request).some(
      ({ value }) =>
        secrets.isIn(asText(value)) ||
        secrets.isIn(Buffer.from(asText(value).replace(/^\w+ /, ''), 'base64').toString()),
    );
  return swapped.credentials?.from?.some(holdsOne)
    ? { ...swapped, credentials: { ...swapped.credentials, from: undefined } }
    : swapped;
}

/** Puts in the environment variables that a recipe's requests and steps name. */
export function withEnvironment<T>(recipe: T, environment: NodeJS.ProcessEnv, secrets: Secrets): T {
  // Only our own prefix, so that a recipe from elsewhere cannot send out whatever the environment holds.
  return withTexts(recipe, (text, within) =>
    text.replace(/(\$*)\$\{([A-Z][A-Z\d_]*)\}/g, (whole, escapes: string, name: string) => {
      const value = environment[name];
      if (name.startsWith('DOWSER_') && escapes) return whole.slice(1);
      if (!name.startsWith('DOWSER_') && (value === undefined || escapes)) return whole;
      if (!name.startsWith('DOWSER_'))
        throw new UsageError(
          `A recipe reads only variables that begin with DOWSER_; rename ${name} to DOWSER_${name}.`,
        );
      if (!value) throw new UsageError(`The environment variable ${name} is not set; set it to the secret.`);
      secrets.addGiven(value, name);
      return spelt(value, within);
    }),
  );
}

/** What is expected of the list itself. The fields of a record's own page are not the list's to give. */
export function listExpectations({ details, fingerprint }: Recipe, expected: Expectations = {}): Expectations {
  const isOwn = (name: string): boolean => !details || name in (fingerprint?.fields ?? {});
  return {
    ...expected,
    fields: expected.fields?.filter(isOwn),
    required: expected.required?.filter(isOwn),
    filled: Object.fromEntries(Object.entries(expected.filled ?? {}).filter(([name]) => isOwn(name))),
  };
}

/** A recipe with other values in its requests. Null takes a value out. */
export function narrowed(recipe: Recipe, set: [Address, Json | undefined][]): Recipe {
  const edits = set.map(([at, value]): [Address, Json | undefined] => [at, value ?? undefined]);
  const first = recipe.first && { ...recipe.first, request: withValues(recipe.first.request, edits) };
  return { ...recipe, request: withValues(requestOf(recipe), edits), first };
}
