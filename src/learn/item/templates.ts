import { runsScripts } from '../../extract/controls/links.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { RecordReader } from '../../extract/records.ts';
import type { RecordsSpec, Selection } from '../../extract/spec.ts';
import { neededFieldsOf } from '../../extract/spec.ts';
import type { Context } from '../../harvest/context.ts';
import type { Auth } from '../../harvest/credentials.ts';
import { authFrom } from '../../harvest/credentials.ts';
import type { PageSample } from '../../harvest/items/page-sample.ts';
import { callOfSample } from '../../harvest/items/page-sample.ts';
import { TemplateReader } from '../../harvest/items/template-reader.ts';
import { orNothing } from '../../model/errors.ts';
import { type JsonObject, stringifyJson } from '../../model/json.ts';
import { nameOf } from '../../model/observation.ts';
import { changedLeaves, differences } from '../../model/request-tree.ts';
import { filledNamesOf, recordsIn } from '../../model/row.ts';
import { formOf } from '../../model/urls.ts';
import { Choice } from '../../network-sniffer/ranking/choice.ts';
import { isSameMarkupRecord } from '../../network-sniffer/ranking/item-data.ts';
import { placeOf, withPage } from '../../recipe/inputs.ts';
import type { Template } from '../../recipe/schema.ts';
import { withEnvironment, withoutGivenSecrets } from '../../recipe/values.ts';
import { printsOf } from '../heal/compare-pages.ts';
import { inputsBetween } from '../inputs/bindings.ts';
import { draftTemplate, type LinkInterest } from './template.ts';
import type { TemplateStore } from './template-store.ts';
import { knowledgeIn, putNotHealed, putSelection, putTemplate, selectionPrintOf } from './template-store.ts';

const SAMPLES_KEPT = 3;
const MOST_FORMS = 20;
const MOST_FAILED_PROOFS = 4;
const READ_FROM = { api: 'their API', dom: 'their HTML', embedded: 'the state that they embed' };

/** A view count or the time may move between two answers. */
function isMostlySame(one: JsonObject, other: JsonObject): boolean {
  const names = Object.keys(one);
  const equal = names.filter((name) => stringifyJson(one[name] ?? null) === stringifyJson(other[name] ?? null));
  return names.every((name) => name in other) && equal.length >= names.length * 0.7;
}

/** The templates of a run, and the learning of new ones from the pages that had to be rendered. */
export class Templates {
  /** What the user's selectors choose, as they stand after any healing. */
  choice: Choice;
  /** The store has been read once. */
  readonly ready: Promise<void>;
  #readers: TemplateReader[] = [];
  /** By the text of each template as the store has it. */
  readonly #stored = new Map<string, TemplateReader>();
  /** By form of address, the rendered pages that have not given a template yet. */
  readonly #samples = new Map<string, { samples: PageSample[]; failures: number; asSent: Set<string> }>();
  /** By form of address, how its pages were read, even if that template has since been dropped. */
  readonly #usual = new Map<string, RecordsSpec>();
  readonly #context: Context;
  readonly #store: TemplateStore;
  readonly #interest: LinkInterest | undefined;

  constructor(context: Context, store: TemplateStore, selection?: Selection, interest?: LinkInterest) {
    this.choice = new Choice(undefined, selection);
    this.#context = context;
    this.#store = store;
    this.#interest = interest;
    this.ready = this.refresh();
    this.ready.catch(() => undefined);
  }

  /** The templates that may fit a page, the most used first. */
  readersFor(url: string): TemplateReader[] {
    return this.#readers.filter((reader) => reader.covers(url)).sort((a, b) => b.fitted - a.fitted);
  }

  /** How pages of this form have been read. A recipe whose pages have no standard fields gets none for a new form either. */
  usualFor(url: string): RecordsSpec | undefined {
    const form = formOf(url);
    const usual =
      this.readersFor(url)[0]?.template.records ?? this.#samples.get(form)?.samples[0]?.spec ?? this.#usual.get(form);
    return usual ?? [...this.#usual.values()].find(({ thing }) => thing === true);
  }

  /** Takes up what other workers have learned. */
  async refresh(): Promise<void> {
    const { environment, secrets } = this.#context;
    const { templates, selection = {} } = await knowledgeIn(this.#store, this.choice.selection);
    if (selectionPrintOf(selection) !== selectionPrintOf(this.choice.selection)) {
      this.choice = new Choice(undefined, selection);
      this.#samples.clear();
    }
    this.#readers = templates.map((template) => {
      const text = JSON.stringify(template);
      const reader =
        this.#stored.get(text) ?? new TemplateReader(withEnvironment(template, environment, secrets), this.#context);
      this.#stored.set(text, reader);
      this.#usual.set(formOf(template.page), template.records);
      return reader;
    });
  }

  async drop({ template }: TemplateReader): Promise<void> {
    await putTemplate(this.#store, withoutGivenSecrets(template, this.#context.secrets).page, undefined);
    await this.refresh();
  }

  /** Replaces the user's selectors, and with them every template that was learned by the old ones. */
  async select(selection: Selection): Promise<void> {
    await putSelection(this.#store, selection);
    await this.refresh();
  }

  noteNotHealed(reason: string): Promise<void> {
    return putNotHealed(this.#store, reason);
  }

  /** Whether a rendered page made the very call that a template would have made for it. */
  predicts(reader: TemplateReader, { url, source, spec, thing }: PageSample): boolean {
    const { template } = reader;
    if (formOf(template.page) !== formOf(url) || template.source !== source || template.records.path !== spec.path)
      return false;
    const predicted = withPage(template, url)?.request;
    const call = thing?.main.exchange.request;
    const managed = [...Object.keys(template.credentials?.send ?? {}), ...(template.fresh ?? []).map(({ at }) => at)];
    const changes = predicted && call && changedLeaves(differences(predicted, call));
    return source !== 'api' || (changes?.every(({ at }) => at.startsWith('header') || managed.includes(at)) ?? false);
  }

  /** Takes from a rendered page what spares rendering the next: credentials, a wider template, or a new one. */
  async learnFrom(sample: PageSample): Promise<void> {
    // Pages of one form may be of two kinds, and each needs a template.
    for (const reader of this.#readers.filter(
      (one) => one.template.records.thing === sample.spec.thing && this.predicts(one, sample),
    ))
      if (await this.#widen(reader, sample)) return;
    const form = formOf(sample.url);
    const known = this.#samples.get(form) ?? { samples: [], failures: 0, asSent: new Set<string>() };
    this.#samples.delete(form);
    this.#samples.set(form, known);
    if (this.#samples.size > MOST_FORMS) this.#samples.delete(this.#samples.keys().next().value as string);
    const mayLearn = this.#needsNoScript(sample, known.asSent) && known.failures < MOST_FAILED_PROOFS;
    for (const earlier of mayLearn ? known.samples : []) {
      const isProved = await this.#learnFromPair(earlier, sample);
      if (isProved) {
        known.samples = known.samples.filter((one) => one !== earlier);
        return;
      }
      known.failures += Number(isProved === false);
    }
    known.samples = [sample, ...known.samples].slice(0, SAMPLES_KEPT);
  }

  /**
   * Whether each of the user's fields has by now been in some page's HTML as it was sent. Pages that lack a field prove
   * nothing about it: on the others, a script may fill it in.
   */
  #needsNoScript({ source, sent, spec }: PageSample, asSent: Set<string>): boolean {
    const { dom } = Payload.of(sent);
    if (!this.choice.isSelective || source !== 'dom' || !runsScripts(dom)) return true;
    for (const name of new RecordReader(spec).readDom(dom).records.flatMap(filledNamesOf)) asSent.add(name);
    const { selection } = this.choice;
    return (asSent.size > 0 || !selection.orBlank) && neededFieldsOf(selection).every((name) => asSent.has(name));
  }

  /** Gives a template the page's credentials, and lets it cover the page's address and fields. False if it cannot. */
  async #widen(reader: TemplateReader, sample: PageSample): Promise<boolean> {
    const { template } = reader;
    const call = callOfSample(sample);
    if (call && template.credentials)
      reader.auth = authFrom(call, Object.keys(template.credentials.send ?? {}), this.#context);
    const { child } = template;
    const inputs = { ...inputsBetween(template.page, sample.url).inputs, ...template.inputs };
    const fields = child.fields.filter((name) => (sample.records[0]?.[name] ?? '') !== '');
    const hasFewer = fields.length < child.fields.length;
    const isSameKind = template.records.orBlank || fields.length >= child.fields.length / 2;
    const isWider = !reader.covers(sample.url) || (hasFewer && isSameKind);
    return isWider ? this.#prove({ ...template, inputs, child: { ...child, fields } }, sample, reader.auth) : !hasFewer;
  }

  /** Whether the template that two pages suggest holds. Undefined if they suggest none. */
  async #learnFromPair(earlier: PageSample, sample: PageSample): Promise<boolean | undefined> {
    const { secrets, ownHeaders } = this.#context;
    const call = callOfSample(sample);
    if (stringifyJson(earlier.records) === stringifyJson(sample.records)) return undefined;
    const draft = await draftTemplate(earlier, sample, ownHeaders, this.#interest);
    if (!draft) return undefined;
    const prints = Object.fromEntries(
      // A page that lacks the user's rows cannot show later where they have gone.
      [earlier, sample]
        .filter(({ spec, items }) => !spec.orBlank || items?.length !== 0)
        .map(({ url, records }) => [secrets.mask(url), printsOf(records[0] ?? {}, sample.spec)]),
    );
    const template = {
      ...draft.template,
      records: sample.spec,
      child: { ...draft.template.child, selection: selectionPrintOf(this.choice.selection), prints },
    };
    return this.#proveWithLeast(
      template,
      sample,
      call &&
        authFrom(
          call,
          draft.secrets.map(({ at }) => at),
          this.#context,
        ),
    );
  }

  /** With the credentials that can be fetched, or else with those that only a browser gets. */
  async #proveWithLeast(template: Template, sample: PageSample, live: Auth | undefined): Promise<boolean> {
    const { credentials, inputs = {} } = template;
    if ((!credentials || credentials.from) && (await this.#prove(template, sample, undefined))) return true;
    if (!live || credentials?.perInput || !(credentials || sample.thing?.main.exchange.request.headers.cookie))
      return false;
    const others = Object.entries(inputs).map(([name, bindings]) => [
      name,
      bindings.filter((binding) => !placeOf(binding).startsWith('credentials.')),
    ]);
    return this.#prove(
      { ...template, inputs: Object.fromEntries(others), credentials: { cookies: true, send: credentials?.send } },
      sample,
      live,
    );
  }

  async #prove(template: Template, sample: PageSample, auth: Auth | undefined): Promise<boolean> {
    const reader = Object.assign(new TemplateReader(template, { ...this.#context, pages: undefined }), { auth });
    const records = recordsIn((await orNothing(reader.read(sample.url, async () => sample.sent)))?.rows ?? []);
    const isSame = template.source === 'dom' ? isSameMarkupRecord : isMostlySame;
    if (
      records.length !== sample.records.length ||
      !sample.records.every((record, index) => isSame(record, records[index] as JsonObject))
    )
      return false;
    const saved = withoutGivenSecrets(template, this.#context.secrets);
    const from = template.request ? nameOf(template.request) : READ_FROM[template.source];
    this.#context.gate.log.info(`Pages like ${template.page} are read from ${from}, with no browser`);
    this.#stored.set(
      JSON.stringify(saved),
      Object.assign(new TemplateReader(template, this.#context), {
        auth: reader.auth,
        fitted: 1,
        hasBeenWhole: true,
      }),
    );
    await putTemplate(this.#store, saved.page, saved);
    await this.refresh();
    return true;
  }
}
