import type { Kind } from '../model/kinds.ts';
import type { Lookups } from './formats/lookups.ts';
import type { ExpressionOptions, FieldSpec, FieldSpecs } from './selectors/fields.ts';
import type { PatternOptions } from './selectors/pattern.ts';

/** Records and fields as a person chooses them. */
export interface Selection extends ExpressionOptions {
  xpath?: string;
  css?: string;
  /** XPath, CSS, or the table's place from 1. */
  table?: string | number;
  /** JSONPath. With `xpath`, `css` or `table` as well, it leads to HTML within the data. */
  path?: string;
  /** Each match is a record. With another selector, it applies to the text of what that finds. */
  regex?: string;
  fields?: FieldSpecs;
  /** Give the standard fields of this kind of thing. */
  kind?: Kind;
  /** A page that is read as one thing has its main content as `text`, in Markdown. */
  markdown?: boolean;
  /** @internal A page with no match gives one record, which has only the fields that are read from the whole page. */
  orBlank?: boolean;
}

/** What is done to the final records, by the names that they are written with. */
export interface Shape extends PatternOptions {
  /** The fields to write, in order. Each is a name, `NEW=NAME` with stages, a glob, or `-NAME` to leave one out. */
  columns?: string[];
  /** The types of fields, by name; `rows.price` is a field within a list. */
  types?: Record<string, string>;
  /** Keep only the records whose fields match these patterns. The name `*` stands for any field, and one such as `price<` compares. */
  keep?: Record<string, string>;
  /** Write a row for each member of this field, with the other fields repeated. */
  explode?: string;
}

/** Where the records are, with what learning found out about them. */
export interface RecordsSpec extends Selection {
  /** JSONPath into an array of one record, for what is written of it. The whole record still decides its identity. */
  pick?: string;
  /** For each dotted name, the field of the site's that is written under it. */
  rename?: Record<string, string>;
  /** For a `kind`: the expression that gives each standard field from the record. One that is absent is null. */
  standard?: Record<string, string>;
  /** The standard fields that the first records of data lacked. Later ones are searched for them, by name. */
  unmapped?: string[];
  /** The page is about one thing, and is read whole as one record: of this kind, or of none. */
  thing?: boolean | 'page' | Kind;
  /** The path leads to a chart's series, and each of their points is a record. `labelled` gives each label of a series a field. */
  series?: boolean | 'labelled';
  /** Names for the cells of records that are arrays. */
  columns?: string[];
  /** The field that gets each record's key, where the records are the values of an object. */
  keyAs?: string;
  /** Where the records are values of an object: the path to the keys of those that are in the list. */
  order?: string;
  /** Members with one of these values in a field are other things than records. */
  except?: Record<string, string[]>;
  lookups?: Lookups;
  /** The path leads to parallel arrays, and each index across them is a record. */
  parallel?: boolean;
  /** A first or last member that lacks this field is a note about the list, and no record. */
  having?: string;
  /** For XML: the elements whose text is in `#text`. Without this, each is as its page has it. */
  withAttributes?: string[];
  /** Paths to rows that the list shows but its paging does not count, such as featured ones. */
  pinned?: string[];
  /** Skip elements that are hidden or hold nothing. */
  visible?: boolean;
  /** Elements beside or within the matches that are built like them are records too, and a title bar is none. */
  neighbours?: boolean;
  /** The closed panels of tabs and accordions are read as if they were open. */
  panels?: boolean;
  /** @internal For a saved page: what it hides until its scripts have run is read too. */
  revealed?: boolean;
  /** With `visible`: matches in a side column, or below a notice that nothing was found, are records too. */
  anywhere?: boolean;
  /** What gives a record its `_part`: XPath to the headings of groups, or in data the field that names a group. */
  part?: string;
  /** A record is an element and its siblings up to the next such element. */
  siblings?: boolean;
  /** With `siblings`: how many lines of the text before that element belong to its record. */
  linesBefore?: number;
  /** Fields that may match nothing in a whole run. */
  optional?: string[];
  /** The fields as they were learned. Others may name them, and their text never goes to `rest`. */
  known?: Record<string, string>;
  /** The headings of a table's columns as the fields were learned. Under others, each field follows its own. */
  header?: string[];
  /** What is no part of any field: XPath from the record, or `text:` and the words of a label or a button. */
  skip?: string[];
  /** The cells of data that hold HTML, of which the text and the link are written. */
  html?: string[];
  /** For a cell of data that holds HTML: more fields, by XPath within it. */
  within?: Record<string, Record<string, string>>;
  /** The keys of data that only wrap values, and are left out of the names. */
  unwrap?: string[];
  /** The field that gets a record's text that no other field took. */
  rest?: string;
  /** XPath that needs no class that a bundler made, for when those change. */
  fallback?: { xpath?: string; fields?: Record<string, string> };
}

/** The selector of records that are elements. */
export function markupSelectorOf({ xpath, css, table }: Selection): string | undefined {
  return xpath ?? css ?? (table === undefined ? undefined : `table ${table}`);
}

/** What a spec selects by, for messages; undefined if it leaves the choice to Dowser. */
export function selectorOf(spec: Selection): string | undefined {
  return markupSelectorOf(spec) ?? spec.path ?? spec.regex;
}

/** The fields that must match something in a run. */
export function neededFieldsOf({ fields = {}, optional = [] }: RecordsSpec): string[] {
  const mayBeEmpty = ([name, field]: [string, FieldSpec]): boolean =>
    optional.includes(name) || /\|>\s*optional\b/.test(typeof field === 'string' ? field : (field.select ?? ''));
  return Object.entries(fields).flatMap((field) => (mayBeEmpty(field) ? [] : field[0]));
}
