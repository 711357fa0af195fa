import type { Command } from 'commander';
import type { FieldSpecs } from '../extract/selectors/fields.ts';
import { shapeOver } from '../extract/shape/shape-over.ts';
import type { Selection, Shape } from '../extract/spec.ts';
import { UsageError } from '../model/errors.ts';
import { KINDS } from '../model/kinds.ts';
import { splitColumns } from '../model/names.ts';
import { repeated } from './flags.ts';

export interface SelectionFlags
  extends Pick<Selection, 'xpath' | 'css' | 'table' | 'regex' | 'kind' | 'ignoreCase' | 'literal'> {
  jsonpath?: string;
  columns?: string[];
  explode?: string;
  field?: string[];
  type?: string[];
  keep?: string[];
  namespace?: string[];
  detailField?: string[];
}

export const WANT = 'take the list that holds this text, or has it as its heading; give it twice to name two rows';

export function withSelectionFlags(command: Command, isForList = true): Command {
  command.optionsGroup('Choosing records and fields (see docs/selectors.md):');
  if (isForList) command.option('--want <text>', WANT, repeated);
  command
    .option('--kind <kind>', `write exactly the standard fields of a ${KINDS.join(', ').replace(/, (?=\w+$)/, ' or ')}`)
    .option('--xpath <expression>', 'each match is a record')
    .option('--css <selector>', 'each match is a record')
    .option('--jsonpath <path>', 'each match is a record')
    .option('--regex <pattern>', 'each match is a record, with named groups as fields')
    .option('--table <selector|n>', 'each row of this table is a record')
    .option('--field <name=expression>', "a field's name, or a selector within the record; stages follow |>", repeated)
    .option('--namespace <prefix=uri>', 'a prefix for XPath on XML', repeated);
  return withShapeFlags(command);
}

export function withShapeFlags(command: Command): Command {
  return command
    .optionsGroup('Shaping the records (see docs/columns.md):')
    .option(
      '--columns <names>',
      "pick, order and rename, as in 'name=title,price,url'",
      (text: string, earlier: string[] = []) => [...earlier, ...splitColumns(text)],
    )
    .option(
      '--type <name=type>',
      'number, date, boolean, url or scale:FACTOR; number-or-null for the like of "n/a"',
      repeated,
    )
    .option('--keep <[name=]pattern>', 'keep only the records that match', repeated)
    .option('--explode <name>', "a row for each member of this field, with the record's others repeated")
    .option('--ignore-case', 'in every pattern')
    .option('--literal', 'every pattern is plain text');
}

function named(flag: string, texts: string[] | undefined, form: string): [string, string][] | undefined {
  const entries = texts?.map((text): [string, string] => {
    // A type has no equals sign, and a heading may.
    const [, name, value] = (flag === 'type' ? /^(.+)=(.+)$/s : /^([^=]+)=(.+)$/s).exec(text) ?? [];
    if (!name || !value) throw new UsageError(`--${flag} ${text} is not of the form ${form}; correct it.`);
    return [name.trim(), value];
  });
  const twice = entries?.find(([name], index) => entries.findIndex(([other]) => other === name) < index);
  if (twice) throw new UsageError(`--${flag} names "${twice[0]}" twice; give it once.`);
  return entries;
}

/** `seller.name` is a field within `seller`: within what that selects, if it is a field itself. */
function nested(entries: [string, string][]): FieldSpecs {
  const heads = new Set(entries.map(([name]) => name.split('.')[0] as string));
  return Object.fromEntries(
    [...heads].map((head) => {
      const select = entries.find(([name]) => name === head)?.[1];
      const inner = entries
        .filter(([name]) => name.startsWith(`${head}.`))
        .map(([name, text]): [string, string] => [name.slice(head.length + 1), text]);
      return [head, inner.length > 0 ? { select, fields: nested(inner) } : (select as string)];
    }),
  );
}

export function selectionFrom(flags: SelectionFlags): Selection & Shape {
  const { xpath, css, table, regex, explode, ignoreCase, literal, jsonpath: path } = flags;
  const fields = named('field', flags.field, 'NAME=EXPRESSION');
  const keep = flags.keep?.map((text) =>
    /^[\p{L}\p{N}_][\p{L}\p{N}_. -]*=./u.test(text) || text.startsWith('*=') ? text : `*=${text}`,
  );
  const [types, filters, namespaces] = [
    named('type', flags.type, 'NAME=TYPE'),
    named('keep', keep, 'NAME=PATTERN'),
    named('namespace', flags.namespace, 'PREFIX=URI'),
  ].map((entries) => entries && Object.fromEntries(entries));
  return {
    xpath,
    css,
    table,
    regex,
    kind: flags.kind,
    path,
    fields: fields && nested(fields),
    types,
    keep: filters,
    columns: flags.columns,
    explode,
    ignoreCase,
    literal,
    namespaces,
  };
}

export function withDetailFlags(command: Command): Command {
  return command
    .option('--details [pattern]', "merge in each record's own page; a pattern such as '/item/{id}' says where that is")
    .option('--detail-field <name=expression>', "take this field from each record's own page", repeated)
    .option('--detail-rows <selector>', "write a row for each match on a record's own page");
}

export function detailFieldsFrom({ detailField }: SelectionFlags): FieldSpecs | undefined {
  const fields = named('detail-field', detailField, 'NAME=EXPRESSION');
  return fields && nested(fields);
}

/** For a recipe, whose selectors are written already: a `--field` names one of its columns. */
export function shapeFrom(flags: SelectionFlags): Shape {
  const { columns, types, keep, explode, ignoreCase, literal } = selectionFrom(flags);
  return { ...shapeOver({ columns: flags.field }, { columns }), types, keep, explode, ignoreCase, literal };
}
