import { holdsExamples } from '../../extract/column-examples.ts';
import { type Dom, type DomNode, readText } from '../../extract/formats/dom.ts';
import { withCellsAsText } from '../../extract/formats/html-cells.ts';
import { inMainPart } from '../../extract/lists/neighbours.ts';
import { RecordReader } from '../../extract/records.ts';
import { beginsWithName, compileField, partsOfExpression } from '../../extract/selectors/fields.ts';
import { markupSelectorOf, type RecordsSpec, type Selection, selectorOf } from '../../extract/spec.ts';
import { UsageError } from '../../model/errors.ts';
import { type Exchange, wasAnswered } from '../../model/observation.ts';
import { distance, isPageOf } from '../traffic/kinship.ts';
import { type Collection, collectionsOf, readLike } from './collections.ts';
import type { ListView } from './list-view.ts';

const LIST_AND_REST =
  /^(\$(?:\.[\p{L}_$@][\p{L}\p{N}_$@-]*|\[-?\d+\]|\['(?:[^'\\]|\\.)*'\]|\[\?@\.\w+=='[\w .:-]*'\](?=.*\[\*\])|\[\*\](?=.*\[[*?]))*)(\[\*\]|\.\*|(?=\[\?)|$)(.*)$/su;

/** Parts a JSONPath into the list that pages, and what is then picked from each of its records. */
function listAndPick(given: string): Pick<RecordsSpec, 'path' | 'pick'> {
  const written = given.replace(/^(?![$.[])/, '.').replace(/^(?!\$)/, '$$');
  const [, list, every = '', rest = ''] = LIST_AND_REST.exec(written) ?? [];
  if (list !== undefined)
    return { path: every || rest ? `${list}[*]` : list, pick: rest ? `$${every && '[*]'}${rest}` : undefined };
  const descent = /\.\..*/s.exec(written)?.[0];
  if (descent) return { pick: `$${descent}` };
  throw new UsageError(`scrape cannot page by ${given}; name the whole list with [*] or a filter.`);
}

export interface Constraints {
  /** The page is about one thing, whatever lists it shows. */
  one?: boolean;
  /** How the page's one thing has been read, as it is then read again. */
  usual?: RecordsSpec;
  /** A field may name one of a record's own page. */
  hasDetails?: boolean;
  /** The user has asked for some of the page's lists as child tables. */
  hasChildren?: boolean;
  /** The records must come from the page's markup, as those of the recipe that is being healed did. */
  markupOnly?: boolean;
  /** Which parts of the list are taken: those that page it, or a filter's choices too. Default: the one shown. */
  parts?: 'paging' | 'all';
  /** The values that a sweep goes through itself, in lower case. */
  swept?: string[];
  /** Values that the records must hold, since columns are to be found by them. */
  examples?: string[];
  /** The user's other options, where they name fields. */
  named?: string[];
  /** Codes stay as they are, as in the recipe that is being healed. */
  keepsCodes?: boolean;
  /** The site's names stay as they are, since healing maps them to the recipe's. */
  keepsNames?: boolean;
  /** The name of the pager, where the user has given it. */
  pager?: string;
  /** The list of a child table, by what its pages call it. */
  list?: ListName;
  /** The records must be these, and their other pages. */
  only?: Collection;
}

/** What the user has said about which list to take. Whatever is left unsaid, learning decides. */
export class Choice {
  /** Texts from different rows of the list. One may be its heading. */
  readonly want: string[] | undefined;
  readonly selection: Selection;
  readonly constraints: Constraints;
  /** For a selector in markup: the parts of a page that hold its records. */
  readonly rowsIn: ((dom: Dom) => DomNode[]) | undefined;
  /** For a JSONPath: the list that pages, and what is then picked from each of its records. */
  readonly #path: Pick<RecordsSpec, 'path' | 'pick'> = {};

  constructor(want?: string | string[], selection: Selection = {}, constraints: Constraints = {}) {
    this.constraints = constraints;
    const texts = [want ?? []].flat().filter((text) => text.trim() !== '');
    this.want = texts.length > 0 ? texts : undefined;
    this.selection = selection;
    const reader = markupSelectorOf(selection) === undefined ? undefined : new RecordReader(selection);
    this.rowsIn = reader && ((dom) => reader.rowsIn(dom));
    if (selection.path === undefined) return;
    if (reader) throw new UsageError('scrape takes one of --jsonpath and a selector in markup; leave one out.');
    this.#path = listAndPick(selection.path);
  }

  /** The list that a JSONPath of the user's names. */
  get path(): string | undefined {
    return this.#path.path;
  }

  /** The user has written selectors for the records or their fields. */
  get isSelective(): boolean {
    return selectorOf(this.selection) !== undefined || this.selection.fields !== undefined;
  }

  /** Nothing says which records are meant. */
  get isOpen(): boolean {
    return !this.want && !this.rowsIn && !this.namesData && !this.constraints.list;
  }

  get namesData(): boolean {
    return this.#path.path !== undefined || this.constraints.only !== undefined;
  }

  /** The lists in this traffic that the choice allows. */
  collectionsIn(exchanges: Exchange[]): Collection[] {
    const { path } = this.#path;
    const { only } = this.constraints;
    const isKin = ({ request, isSuperseded }: Exchange): boolean =>
      !isSuperseded &&
      distance(request, only?.exchange.request ?? request) < 10 &&
      isPageOf(request, only?.exchange.request ?? request);
    if (only)
      return exchanges
        .filter(wasAnswered)
        .filter(isKin)
        .flatMap((exchange) => readLike(only, exchange) ?? []);
    if (path === undefined) return exchanges.flatMap(collectionsOf);
    const spec = { path, ...(this.selection.orBlank && { orBlank: true }) };
    return exchanges
      .filter(wasAnswered)
      .flatMap((exchange) => (!exchange.isSuperseded && readLike({ spec, isSingle: false }, exchange)) || []);
  }

  /** Whether the records may come from data, as opposed to the page's markup. */
  allowsData({ records, spec }: Collection): boolean {
    const { regex, fields = {} } = this.selection;
    if (this.namesData) return true;
    if (this.rowsIn || regex !== undefined || this.constraints.markupOnly) return false;
    // With no selector to give the fields their language, they are JSONPath if that finds something.
    return Object.entries(fields).every(([name, field]) => {
      const head = typeof field === 'string' ? partsOfExpression(field)[0] : '';
      const names = spec.xpath ? (spec.known ?? {}) : withCellsAsText(records[0] ?? {}, spec.html ?? [], '');
      if (
        Object.hasOwn(names, head) ||
        head.startsWith('value:') ||
        (this.constraints.hasDetails && beginsWithName(head))
      )
        return true;
      if (spec.xpath) return false;
      try {
        const read = compileField(name, field, 'jsonpath', this.selection);
        return records.some((record) => [read(record, { base: '', taken: [], misfits: [] }) ?? []].flat().length > 0);
      } catch {
        return false;
      }
    });
  }

  /** Whether a call's records lack a value that the page shows and that a column is to be found by. */
  lacksExample(feeders: Collection[], { text, items }: ListView): boolean {
    const shown = items.map((item) => ({ text: readText(text.dom, item) }));
    const records = feeders.flatMap((one) => one.records);
    return (this.constraints.examples ?? []).some(
      (one) => holdsExamples(shown, [one]) && !holdsExamples(records, [one]),
    );
  }

  /** Rows that the user has pointed at are read wherever they stand. */
  reaching(spec: RecordsSpec, { items }: ListView): RecordsSpec {
    return (this.want || this.constraints.list) && spec.xpath && inMainPart(items).length < items.length
      ? { ...spec, anywhere: true }
      : spec;
  }

  /** A spec that was learned, with what the user chose in place of what was found. */
  over(learned: RecordsSpec): RecordsSpec {
    const { path: _, ...chosen } = Object.fromEntries(
      Object.entries(this.selection).filter(
        ([name, value]) => value !== undefined && (name !== 'markdown' || learned.thing),
      ),
    ) as Selection;
    // The standard fields are found among those that were learned, so the user's only add to these.
    const { known, skip, optional: rare } = learned;
    const added = chosen.kind &&
      learned.fields &&
      known && { fields: { ...learned.fields, ...chosen.fields }, known, skip, optional: rare };
    if (this.rowsIn) return { ...chosen, ...(chosen.table === undefined && added) };
    const { fields, optional, rest, fallback, part, ...list } = learned;
    const isReshaped = chosen.fields !== undefined || chosen.regex !== undefined;
    const kept = isReshaped ? { ...list, ...(fallback?.xpath && { fallback: { xpath: fallback.xpath } }) } : learned;
    return { ...kept, ...(this.#path.pick && { pick: this.#path.pick }), ...chosen, ...added };
  }
}

/** With none of these, it is the list that the page is about. */
export interface ListName {
  /** Its heading, its key in data, or a name in its markup. */
  name?: string;
  /** A text in one of its rows, on some page. */
  text?: string;
  rows?: Selection;
  /** The user has chosen the rows' fields too, so none is learned. */
  hasFields?: boolean;
  /** The texts of another record's page. */
  elsewhere?: Set<string>;
}
