import type { PageSample } from '../../harvest/items/page-sample.ts';
import type { TemplateReader } from '../../harvest/items/template-reader.ts';
import { DowserError, orNothing } from '../../model/errors.ts';
import { groupBy } from '../../model/groups.ts';
import { isOtherThing, printOf } from '../../model/identity.ts';
import type { JsonObject } from '../../model/json.ts';
import type { HttpResponse } from '../../model/observation.ts';
import type { Row } from '../../model/row.ts';
import { formOf } from '../../model/urls.ts';
import { Choice } from '../../network-sniffer/ranking/choice.ts';
import type { Template } from '../../recipe/schema.ts';
import type { Comparison, HealedTemplate, Prints } from '../heal/compare-pages.ts';
import { healFields, healSelection, printsOf } from '../heal/compare-pages.ts';
import type { Templates } from '../item/templates.ts';

/** How a trial gets at a site's pages. */
export interface ItemSite {
  get(url: string): Promise<HttpResponse>;
  sample(url: string, choice: Choice): Promise<PageSample>;
  /** A page's record in the last run. */
  earlier?(url: string): Promise<JsonObject | undefined>;
  /** The last run's records, each with its page as `_url`. */
  lastRun?(): Promise<JsonObject[]>;
}

/** How many pages of the last run the user's healed selectors are proved on. */
const PROOF_PAGES = 30;

/** The first record of some pages: a few for each field, so that a rare one is seen, and the rest from all over. */
function spreadOver(records: JsonObject[]): JsonObject[] {
  const firsts = [...groupBy(records, ({ _url }) => `${_url}`).values()].map(([first]) => first as JsonObject);
  const names = Object.keys(firsts[0] ?? {});
  const filled = names.flatMap((name) => firsts.filter((record) => printOf(record[name])).slice(0, 3));
  const step = Math.max(1, firsts.length / PROOF_PAGES);
  return [...new Set([...filled, ...firsts.filter((_, index) => index % step < 1)])];
}

/** Sees whether a saved template still fits the pages that it was learned from, and has it healed at most once in a run. */
export class TemplateTrial {
  /** What has changed, for the next page that is read to report. */
  readonly changes: string[] = [];
  readonly #templates: Templates;
  readonly #site: ItemSite;
  readonly #mayHeal: boolean;
  readonly #inspected = new Set<TemplateReader>();
  /** The templates that have been found out of date, each with why it could not be healed. */
  readonly #tried = new Map<TemplateReader, DowserError | undefined>();
  /** By form of address and path of the record, the names that the fields of healed pages keep. */
  readonly #renames = new Map<string, Record<string, string> | undefined>();

  constructor(templates: Templates, site: ItemSite, mayHeal: boolean) {
    this.#templates = templates;
    this.#site = site;
    this.#mayHeal = mayHeal;
  }

  hasInspected(reader: TemplateReader): boolean {
    return this.#inspected.has(reader) || !this.#mayHeal;
  }

  faultOf(reader: TemplateReader): DowserError | undefined {
    return this.#tried.get(reader);
  }

  /** The names that a rendered page's fields are to have. */
  renameFor({ url, spec: { path } }: PageSample): Record<string, string> | undefined {
    const kind = `${formOf(url)} ${path}`;
    if (this.#renames.has(kind)) return this.#renames.get(kind);
    return this.#templates.readersFor(url).find(({ template }) => template.records.path === path)?.template.records
      .rename;
  }

  /** Whether a template has read a page in this run, trying those that it was learned from. `whole`: with all its fields. */
  async works(reader: TemplateReader, whole = false): Promise<boolean> {
    const hasWorked = (): boolean => (whole ? reader.hasBeenWhole : reader.fitted > 0);
    for (const url of Object.keys(reader.template.child.prints ?? {}))
      if (!hasWorked()) await orNothing(reader.read(url, () => this.#site.get(url)));
    return hasWorked();
  }

  /** Whether the user's selectors give a page none of the values that it had, as when they have come to match a promotion. */
  async contradictsLastRun(url: string, [first]: Row[]): Promise<boolean> {
    const earlier = first && this.#templates.choice.isSelective && (await this.#site.earlier?.(url));
    return Boolean(earlier && isOtherThing(earlier, first.record));
  }

  /** For a template that reads its pages but misses a field, or has the user's selectors. Failing, it leaves things as they are. */
  async inspect(reader: TemplateReader, url: string, isAstray = false): Promise<void> {
    if (this.hasInspected(reader)) return;
    const isOutOfDate = isAstray || !(await this.works(reader, true));
    const { template } = reader;
    const { selection } = this.#templates.choice;
    const isChosen = this.#templates.choice.isSelective;
    const open = new Choice(undefined, {}, { markupOnly: isChosen && template.source === 'dom' });
    const known = isOutOfDate && isChosen ? await this.#lastRunOf(reader, open) : [];
    const pages = isOutOfDate && known.length === 0 ? await this.#comparisons(template, url, open) : known;
    this.#inspected.add(reader);
    if (pages.length === 0) return;
    const healed = isChosen ? healSelection(selection, template, pages) : healFields(template, pages);
    if (typeof healed === 'string' && isChosen) await this.#templates.noteNotHealed(healed);
    if (typeof healed === 'object' && (healed.selection || healed.rename)) await this.#adopt(reader, healed, pages);
  }

  /** For a template that does not fit a page that has been rendered. Throws if it is out of date and cannot be healed. */
  async heal(reader: TemplateReader, sample: PageSample): Promise<void> {
    const { template } = reader;
    const lacksOnlyCredentials =
      template.credentials &&
      this.#templates.predicts(reader, sample) &&
      template.child.fields.every((name) => name in (sample.records[0] ?? {}));
    if (this.#tried.has(reader) || lacksOnlyCredentials || (await this.works(reader))) return;
    const pages = this.#mayHeal ? await this.#comparisons(template, sample.url, this.#templates.choice, sample) : [];
    this.#tried.set(reader, undefined);
    // With nothing to compare, this may simply be a page of another kind. The recipe's expectations have the last word.
    if (this.#mayHeal && pages.length === 0) return;
    const healed = this.#mayHeal ? healFields(template, pages) : '--no-heal forbids learning it again';
    if (typeof healed === 'object') return this.#adopt(reader, healed, pages);
    this.#tried.set(
      reader,
      new DowserError(`The template for pages like ${template.page} no longer fits, and ${healed}.`),
    );
    throw this.faultOf(reader);
  }

  /** The template's example pages then and now; failing those, the page at hand and its record in the last run. */
  async #comparisons(template: Template, url: string, choice: Choice, sample?: PageSample): Promise<Comparison[]> {
    // The last run's record stands in where a private recipe has no prints, unless the user's fields have renamed its data.
    const isComparable = template.source === 'dom' || !template.records.fields;
    const compare = async (page: string, saved: Prints): Promise<Comparison[]> => {
      const hasPrints = Object.keys(saved).length > 0;
      const then = hasPrints ? saved : printsOf((isComparable && (await this.#site.earlier?.(page))) || {});
      if (Object.keys(then).length === 0) return [];
      const now = (page === url && sample) || (await orNothing(this.#site.sample(page, choice)));
      return now ? [[then, now]] : [];
    };
    const pages: Comparison[] = [];
    for (const [page, saved] of Object.entries(template.child.prints ?? {}))
      pages.push(...(await compare(page, saved)));
    return pages.length > 0 ? pages : compare(url, {});
  }

  /** Pages of the last run, then and now. */
  async #lastRunOf(reader: TemplateReader, choice: Choice): Promise<Comparison[]> {
    if (reader.template.source !== 'dom') return [];
    const records = ((await this.#site.lastRun?.()) ?? []).filter(
      ({ _url }) => typeof _url === 'string' && reader.covers(_url),
    );
    const pages: Comparison[] = [];
    for (const { _url, ...record } of spreadOver(records)) {
      const now = await orNothing(this.#site.sample(_url as string, choice));
      if (now) pages.push([printsOf(record), now]);
    }
    return pages;
  }

  async #adopt(
    reader: TemplateReader,
    { rename, selection, changes }: HealedTemplate,
    pages: Comparison[],
  ): Promise<void> {
    const [, { url, spec }] = pages[0] as Comparison;
    this.#renames.set(`${formOf(url)} ${spec.path}`, rename);
    this.changes.push(...changes);
    await (selection ? this.#templates.select(selection) : this.#templates.drop(reader));
  }
}
