import { hash } from 'node:crypto';
import { wholeOf } from '../../extract/lineage.ts';
import { pointOf } from '../../model/geo.ts';
import { flatEntries, type JsonObject, stringifyJson } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';

const RELATIVE =
  /\b(?:dist|distance|distanz|distancia|distanza|entfernung|afstand|avstånd|miles|km|score|relevance|relevancy|rank|ranking|position|highlight\w*|snippet|matched|sort|query id|tracking)\b/;
const NAMING = /\b(?:id|uuid|sku|key|url|link|slug|name|title|address)$/;

/** A field by which an answer about a place is sorted is its distance, whatever it is called. */
function sortedFields(records: JsonObject[]): string[] {
  if (records.length < 5 || !pointOf(records[0] as JsonObject)) return [];
  const columns = flatEntries(records[0] as JsonObject).filter(
    ([name, value]) => typeof value === 'number' && !NAMING.test(wordsOf(name)),
  );
  const rows = records.map((record) => new Map(flatEntries(record)));
  return columns
    .map(([name]) => name)
    .filter((name) => {
      const values = rows.map((row) => Number(row.get(name)));
      return (
        values.every((value, index) => value >= (values[index - 1] ?? 0)) &&
        new Set(values).size > values.length / 2 &&
        !/\b(?:lat|lng|lon)/.test(wordsOf(name))
      );
    });
}

/** Tells the records that several queries have found. Two are one only if all that is not about the query agrees. */
export class Sightings {
  readonly #seen = new Set<string>();
  readonly #relative = new Set<string>();

  /** Undefined for a row with nothing to name it, such as a month's count, which two queries may share by chance. */
  identitiesOf(rows: JsonObject[], isPlace = false): (string | undefined)[] {
    const wholes = rows.map(wholeOf);
    for (const name of sortedFields(wholes)) this.#relative.add(name);
    const counts = new Map<string, number>();
    return wholes.map((whole, index) => {
      const fields = flatEntries(whole).filter(([name]) => !this.#relative.has(name) && !RELATIVE.test(wordsOf(name)));
      if (!isPlace && !fields.some(([name]) => NAMING.test(wordsOf(name)) || name === 'links')) return undefined;
      // The rows that one record was exploded into share it.
      const text = hash(
        'sha1',
        stringifyJson([
          fields,
          rows[index] === whole
            ? null
            : flatEntries(rows[index] as JsonObject).filter(
                ([name]) => !RELATIVE.test(wordsOf(name)) && !this.#relative.has(name),
              ),
        ]),
        'base64',
      );
      counts.set(text, (counts.get(text) ?? 0) + 1);
      return `${text}${counts.get(text)}`;
    });
  }

  /** Whether no earlier query has found it. */
  isNew(identity: string | null | undefined): boolean {
    return !identity || (!this.#seen.has(identity) && Boolean(this.#seen.add(identity)));
  }
}
