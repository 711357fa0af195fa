// Gives a spec the mapping to the standard fields of its kind.

import { DowserError } from '../../model/errors.ts';
import type { JsonObject } from '../../model/json.ts';
import { stringifyJson } from '../../model/json.ts';
import { type Kind, STANDARD_FIELDS } from '../../model/kinds.ts';
import { type Row, recordsIn } from '../../model/row.ts';
import { languageOf } from '../formats/dom.ts';
import { declaredThings } from '../items/declared-things.ts';
import { readThing } from '../items/read-thing.ts';
import type { DomList } from '../lists/dom-list.ts';
import { specOfList } from '../lists/list-spec.ts';
import type { PageText } from '../page-text.ts';
import { RecordReader } from '../records.ts';
import type { Locale } from '../shape/money.ts';
import { refinedRows } from '../shape/refine.ts';
import { markupSelectorOf, type RecordsSpec } from '../spec.ts';
import { DATE_FIELD, findMapping } from './find-mapping.ts';
import type { Mapping } from './readings.ts';
import { compileMapping } from './readings.ts';

/** The page that some records are from, and the list on it that shows them. With no list, it is about the one record. */
export interface Shown extends Partial<Pick<DomList, 'items' | 'siblings'>> {
  text: PageText;
}

function examplesOn({ text, items, siblings }: Shown, kind: Kind, isMarkup: boolean, locale: Locale): JsonObject[] {
  if (!items) return [readThing(text, kind) ?? []].flat();
  const declared = declaredThings(text.dom, kind);
  if (isMarkup || items.length === 0) return declared;
  const { records } = new RecordReader(specOfList({ text, items, siblings })).readDom(text.dom);
  const read = compileMapping(kind, findMapping(kind, records, declared, locale));
  // "3 March" is no date by itself, but it shows which of the data's fields is the date.
  const day = STANDARD_FIELDS[kind].find((name) => DATE_FIELD.test(name));
  const shown = records.map((record) => {
    const one = read(record, locale);
    return day ? { ...one, [day]: one[day] ?? record.date ?? null } : one;
  });
  return shown.map((one, at) => ({
    ...one,
    ...Object.fromEntries(Object.entries(declared[at] ?? {}).filter(([name]) => one[name] === null)),
  }));
}

/** Throws if the records have not even a name. A page that is read whole has its standard fields already. */
export function withKind(spec: RecordsSpec, rows: Row[], base: string, views: Shown[] = []): RecordsSpec {
  const { kind, thing, standard, xpath } = spec;
  const [shown] = views;
  if (!kind || thing || standard || xpath === '/*') return spec;
  const records = recordsIn(refinedRows(spec, rows, base));
  const locale = { base, language: rows[0]?.language ?? (shown && languageOf(shown.text.dom)) };
  const met = views.flatMap((view) => examplesOn(view, kind, markupSelectorOf(spec) !== undefined, locale));
  // A page that is drawn anew shows its earlier records again.
  const examples = views.length > 1 ? [...new Map(met.map((one) => [stringifyJson(one), one])).values()] : met;
  const chosen = Object.entries(spec.fields ?? {}).flatMap(([name, field]) =>
    field === spec.known?.[name] ? [] : name,
  );
  const mapping = findMapping(kind, records, examples, locale, chosen);
  const [name] = STANDARD_FIELDS[kind];
  if (!mapping[name] && records.length > 0)
    throw new DowserError(
      `None of the fields ${Object.keys(records[0] ?? {})
        .slice(0, 12)
        .join(', ')} is recognisably the ${name} of each ${kind}; say which is, with --field ${name}=….`,
    );
  const found: Mapping = shown && !shown.items ? { ...mapping, url: 'link:' } : mapping;
  // Markup has the columns that it was learned with, but data may leave out a field where it is empty.
  const unmapped = markupSelectorOf(spec) === undefined ? STANDARD_FIELDS[kind].filter((one) => !found[one]) : [];
  return { ...spec, standard: found, ...(unmapped.length > 0 && { unmapped }) };
}
