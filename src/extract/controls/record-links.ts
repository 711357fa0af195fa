import { asText, isScalar, type Json } from '../../model/json.ts';
import { membersOf } from '../../model/path.ts';
import { filled, patternsFor, WHOLE_FORMS } from '../../model/patterns.ts';
import { canonicalUrl } from '../../model/urls.ts';

const SAMPLE = 6;
const encoded = (text: string): string => encodeURIComponent(text).replaceAll('%2F', '/');

function valuesOf(value: Json, name = '', depth = 0): [string, string][] {
  if (isScalar(value))
    return value === null || typeof value === 'boolean' || asText(value).length > 2000
      ? []
      : [[name || 'value', asText(value)]];
  const members = depth < 4 ? membersOf(value).slice(0, Array.isArray(value) ? 8 : 200) : [];
  return members.flatMap(([key, member]) => valuesOf(member, name ? `${name}.${key}` : `${key}`, depth + 1));
}

/** The address that a pattern such as `/jobs/{id}` gives for a record. Of several forms of it, the first that has a value counts. */
export function linkFor(pattern: string, base: string, ...forms: Json[]): string | undefined {
  const values = new Map(forms.toReversed().flatMap((form) => valuesOf(form)));
  // A table's heading may have any character in it.
  const asNamed = /^\{.*\}$/s.test(pattern) ? values.get(pattern.slice(1, -1)) : undefined;
  if (asNamed !== undefined || /^\{[^{}]*\s[^{}]*\}$/.test(pattern))
    return asNamed ? canonicalUrl(asNamed, base) : undefined;
  const link = filled(
    pattern,
    (name) => values.get(name) || undefined,
    /^\{[^{}]*\}$/.test(pattern) ? undefined : encoded,
  );
  return link === undefined ? undefined : canonicalUrl(link, base);
}

/** The pattern that turns most of some records into these links, and the links that it gives. Earlier links are preferred. */
export function linkPattern(
  records: Json[],
  links: string[],
  base: string,
): { pattern: string; found: Set<string> } | undefined {
  // A link's query may say only where it was clicked.
  const spellings = new Map([
    ...links.map((link) => [link.replace(/\?[^#]*/, ''), link] as const),
    ...links.map((link) => [link, link] as const),
  ]);
  const candidates = new Set<string>();
  const stride = Math.ceil(Math.min(records.length, links.length * 2) / SAMPLE);
  for (const record of records.filter((_, index) => index < 2 || index % stride === 0).slice(0, SAMPLE + 2)) {
    const values = valuesOf(record);
    for (const link of [...links.slice(0, 200), ...spellings.keys()].slice(0, 400)) {
      for (const [name, value] of values)
        if (/[/?#]/.test(value) && canonicalUrl(value, base) === link) candidates.add(`{${name}}`);
      const { origin } = new URL(link);
      for (const pattern of patternsFor(link.slice(origin.length), values, WHOLE_FORMS, encoded).slice(0, 4))
        candidates.add(origin + pattern);
    }
  }
  const rated = [...candidates].slice(0, 300).map((pattern) => {
    const made = records.slice(0, 300).flatMap((record) => linkFor(pattern, base, record) ?? []);
    return {
      pattern,
      found: new Set(made.flatMap((link) => spellings.get(link) ?? [])),
      isWhole: made.some((link) => links.includes(link)),
    };
  });
  const [best] = rated.sort((a, b) => b.found.size - a.found.size || Number(b.isWhole) - Number(a.isWhole));
  return best?.found.size ? best : undefined;
}
