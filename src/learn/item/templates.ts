import type { Context } from '../../harvest/context.ts';
import type { Grant } from '../../harvest/credentials.ts';
import type { PageSample } from '../../harvest/items/page-sample.ts';
import { TemplateReader } from '../../harvest/items/template-reader.ts';
import { orNothing } from '../../model/errors.ts';
import { type JsonObject, stringifyJson } from '../../model/json.ts';
import { nameOf } from '../../model/observation.ts';
import { changedLeaves, differences } from '../../model/request-tree.ts';
import { differingParts, formOf } from '../../model/urls.ts';
import { isSameMarkupRecord } from '../../network-sniffer/ranking/item-data.ts';
import type { Template } from '../../recipe/schema.ts';
import { withEnvironment, withoutGivenSecrets } from '../../recipe/values.ts';
import { printsOf } from '../heal/heal-template.ts';
import { grantFrom } from '../list/least-credentials.ts';
import { draftTemplate, type LinkInterest } from './template.ts';

/** Where templates are kept, for later runs and for other workers. Each is known by its example page. */
export interface TemplateStore {
  all(): Promise<Template[]>;
  put(page: string, template: Template | undefined): Promise<void>;
}

const SAMPLES_KEPT = 3;
const MOST_FORMS = 20;
const MOST_FAILED_PROOFS = 4;

/** A view count or the time may move between two answers. */
function isMostlySame(one: JsonObject, other: JsonObject): boolean {
  const names = Object.keys(one);
  const equal = names.filter((name) => stringifyJson(one[name] ?? null) === stringifyJson(other[name] ?? null));
  return names.every((name) => name in other) && equal.length >= names.length * 0.7;
}

/** A shelf that is this process's own. `onChange` gets all that it holds. */
export function ownTemplateStore(templates: Template[], onChange: (templates: Template[]) => void): TemplateStore {
  const held = new Map(templates.map((template) => [template.page, template]));
  return {
    all: async () => [...held.values()],
    async put(page, template) {
      if (template) held.set(page, template);
      else held.delete(page);
      onChange([...held.values()]);
    },
  };
}

/** The templates of a run, and the learning of new ones from the pages that had to be rendered. */
export class Templates {
  #readers: TemplateReader[] = [];
  /** By the text of each template as the shelf has it. */
  readonly #stored = new Map<string, TemplateReader>();
  readonly #samples = new Map<string, { samples: PageSample[]; failures: number }>();
  readonly #context: Context;
  readonly #store: TemplateStore;
  readonly #interest: LinkInterest | undefined;

  constructor(context: Context, store: TemplateStore, interest?: LinkInterest) {
    this.#context = context;
    this.#store = store;
    this.#interest = interest;
  }

  /** The templates that may fit a page, the most used first. */
  readersFor(url: string): TemplateReader[] {
    return this.#readers.filter((reader) => reader.covers(url)).sort((a, b) => b.fitted - a.fitted);
  }

  /** The path at which pages of this form have had their record. */
  usualPath(url: string): string | undefined {
    return this.readersFor(url)[0]?.template.records.path ?? this.#samples.get(formOf(url))?.samples[0]?.spec.path;
  }

  async refresh(): Promise<void> {
    const { environment, secrets } = this.#context;
    this.#readers = (await this.#store.all()).map((template) => {
      const reader =
        this.#stored.get(JSON.stringify(template)) ??
        new TemplateReader(withEnvironment(template, environment, secrets), this.#context);
      this.#stored.set(JSON.stringify(template), reader);
      return reader;
    });
  }

  async drop({ template }: TemplateReader): Promise<void> {
    await this.#store.put(withoutGivenSecrets(template, this.#context.secrets).page, undefined);
    await this.refresh();
  }

  /** Whether a rendered page made the very call that a template would have made for it. */
  predicts(reader: TemplateReader, { url, source, spec, thing }: PageSample): boolean {
    const { template } = reader;
    if (formOf(template.page) !== formOf(url) || template.source !== source || template.records.path !== spec.path)
      return false;
    const [predicted, call] = [reader.boundTo(url)?.request, thing?.main.exchange.request];
    const managed = [...Object.keys(template.credentials?.send ?? {}), ...(template.fresh ?? []).map(({ at }) => at)];
    const changes = predicted && call && changedLeaves(differences(predicted, call));
    return source !== 'api' || (changes?.every(({ at }) => at.startsWith('header') || managed.includes(at)) ?? false);
  }

  /** Takes from a rendered page what spares rendering the next: credentials, a wider template, or a new one. */
  async learnFrom(sample: PageSample): Promise<void> {
    const call = sample.source === 'api' ? sample.thing?.main.exchange : undefined;
    for (const reader of this.#readers.filter((one) => this.predicts(one, sample))) {
      const { template } = reader;
      if (call && template.credentials)
        reader.grant = grantFrom(call, Object.keys(template.credentials.send ?? {}), this.#context);
      const varies = [...new Set([...template.varies, ...differingParts(template.page, sample.url)])];
      const fields = template.fields.filter((name) => (sample.records[0]?.[name] ?? '') !== '');
      const isWider =
        varies.length > template.varies.length ||
        (fields.length < template.fields.length && fields.length >= template.fields.length / 2);
      if (
        isWider
          ? await this.#prove({ ...template, varies, fields }, sample, reader.grant)
          : fields.length === template.fields.length
      )
        return;
    }
    const form = formOf(sample.url);
    const known = this.#samples.get(form) ?? { samples: [], failures: 0 };
    this.#samples.delete(form);
    this.#samples.set(form, known);
    if (this.#samples.size > MOST_FORMS) this.#samples.delete(this.#samples.keys().next().value as string);
    for (const earlier of known.failures < MOST_FAILED_PROOFS ? known.samples : []) {
      const isOther = stringifyJson(earlier.records) !== stringifyJson(sample.records);
      const draft = isOther
        ? await draftTemplate(earlier, sample, this.#context.ownHeaders, this.#interest)
        : undefined;
      if (!draft) continue;
      const prints = Object.fromEntries(
        [earlier, sample].map(({ url, records }) => [
          this.#context.secrets.mask(url),
          printsOf(records[0] ?? {}, sample.spec),
        ]),
      );
      const live =
        call &&
        grantFrom(
          call,
          draft.secrets.map(({ at }) => at),
          this.#context,
        );
      if (await this.#proveWithLeast({ ...draft.template, records: sample.spec, prints }, sample, live)) {
        known.samples = known.samples.filter((one) => one !== earlier);
        return;
      }
      known.failures++;
    }
    known.samples = [sample, ...known.samples].slice(0, SAMPLES_KEPT);
  }

  /** With the credentials that can be fetched, or else with those that only a browser gets. */
  async #proveWithLeast(template: Template, sample: PageSample, live: Grant | undefined): Promise<boolean> {
    const { credentials, looksUp } = template;
    if ((!credentials || credentials.from) && (await this.#prove(template, sample, undefined))) return true;
    if (!live || looksUp || !(credentials || sample.thing?.main.exchange.request.headers.cookie)) return false;
    const bind = Object.entries(template.bind ?? {}).filter(([place]) => !place.startsWith('credentials.'));
    return this.#prove(
      { ...template, bind: Object.fromEntries(bind), credentials: { cookies: true, send: credentials?.send } },
      sample,
      live,
    );
  }

  async #prove(template: Template, sample: PageSample, grant: Grant | undefined): Promise<boolean> {
    const reader = Object.assign(new TemplateReader(template, { ...this.#context, pages: undefined }), { grant });
    const { records = [] } = (await orNothing(reader.read(sample.url, async () => sample.sent))) ?? {};
    const isSame = template.source === 'dom' ? isSameMarkupRecord : isMostlySame;
    if (
      records.length !== sample.records.length ||
      !sample.records.every((record, index) => isSame(record, records[index] as JsonObject))
    )
      return false;
    const saved = withoutGivenSecrets(template, this.#context.secrets);
    const from = template.request
      ? nameOf(template.request)
      : template.source === 'dom'
        ? 'their HTML'
        : 'the state that they embed';
    this.#context.gate.log.info(`Pages like ${template.page} are read from ${from}, with no browser`);
    this.#stored.set(
      JSON.stringify(saved),
      Object.assign(new TemplateReader(template, this.#context), { grant: reader.grant, fitted: 1 }),
    );
    await this.#store.put(saved.page, saved);
    await this.refresh();
    return true;
  }
}
