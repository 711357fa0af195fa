import { isUtf8 } from 'node:buffer';
import { examplesIn, withExamplesAsColumns } from '../../extract/column-examples.ts';
import { findNextPage } from '../../extract/controls/pager.ts';
import { textOfPage } from '../../extract/page-text.ts';
import type { Reading } from '../../extract/records.ts';
import { Refiner, refinedRows } from '../../extract/shape/refine.ts';
import type { RecordsSpec } from '../../extract/spec.ts';
import type { Finding } from '../../learn/choose/offline.ts';
import { UNDECODED } from '../../model/encodings.ts';
import { DowserError, isRefusal, UsageError } from '../../model/errors.ts';
import type { Doubt, Ending, Rows } from '../../model/evidence.ts';
import { accepting, doubt, evidence, withHowToAccept } from '../../model/evidence.ts';
import { type JsonObject, stringifyJson } from '../../model/json.ts';
import { counted } from '../../model/log.ts';
import { succeeded } from '../../model/observation.ts';
import type { Row } from '../../model/row.ts';
import { recordsIn, rowOf, tagged } from '../../model/row.ts';
import { Secrets } from '../../model/secrets.ts';
import { statusError } from '../../politeness/status.ts';
import { checkSelection } from '../../recipe/yaml.ts';
import type { Result, Task } from '../../state/ledger.ts';
import { taskAt } from '../../state/ledger.ts';
import { checkExpressions } from '../commands/run-recipe.ts';
import type { ContextBase } from '../contexts.ts';
import { checkUrl } from '../options/option-values.ts';
import type { OptionsOf } from '../options/options.ts';
import { checkOptions } from '../options/options.ts';
import type { Facts } from '../report.ts';
import { noteProblem } from '../report.ts';
import { Run } from '../run.ts';
import { askedShape } from '../stages/shaping.ts';
import type { Table } from '../table.ts';
import type { Branch, Runner } from '../tasks/runner.ts';
import type { TaskSource } from '../tasks/task-source.ts';
import { checkParseOptions, Document, type ExtractChoice, readDocument } from './document.ts';
import { Downloader } from './fetch-document.ts';

/** A URL, a path, or a document that `parse` or `fetchDocument` gave. */
export type Source = string | Document;

export type ExtractOptions = OptionsOf<'extract'>;

const isUrl = (source: Source): source is string =>
  typeof source === 'string' && /^[a-z][a-z\d+.-]*:\/\//i.test(source);

interface DocumentTask extends Task {
  source: Source;
  /** What was read of it, which says how its rows are shaped. */
  read?: { url: string; spec: RecordsSpec };
}

function responseOf({ url, status, headers, redirects }: Document, secrets: Secrets): JsonObject {
  const shown = Object.entries(headers).map(([name, value]) => [
    name,
    name === 'set-cookie' ? value.replace(/^([^=]*)=[^;\n]*/gm, '$1=***') : secrets.mask(value),
  ]);
  return {
    url: secrets.mask(url),
    status,
    redirects: redirects.map((hop) => ({ ...hop, url: secrets.mask(hop.url) })),
    headers: Object.fromEntries(shown),
  };
}

function isGarbled({ source, body, url }: Document, { rows, spec }: Finding): boolean {
  return (
    source.includes('\uFFFD') &&
    !isUtf8(body) &&
    stringifyJson(recordsIn(refinedRows(spec, rows, url))).includes('\uFFFD')
  );
}

/** Reads each of the given documents as it is, and writes their records one after another. */
class DocumentsBranch implements Branch<DocumentTask> {
  readonly facts: Facts = {};
  readonly source: TaskSource<DocumentTask> = { read: (task) => this.#read(task), close: () => this.#close() };
  readonly width: number | undefined;
  readonly #tasks: DocumentTask[];
  readonly #options: ExtractOptions;
  readonly #choice: ExtractChoice;
  readonly #table: Pick<Table, 'job' | 'shaping' | 'note'>;
  readonly #base: ContextBase;
  readonly #downloader: Downloader;
  readonly #doubts: Doubt[] = [];
  #refiner: Refiner | undefined;

  constructor(sources: Source[], options: ExtractOptions, choice: ExtractChoice, table: Table) {
    const { secrets, log, signal } = table.runtime;
    const nameOf = (source: Source, index: number): string =>
      typeof source === 'string' ? source : source.url || `document ${index + 1}`;
    this.width = options.concurrency;
    this.#tasks = sources.map((source, index) => ({
      ...taskAt(secrets.inRecord(nameOf(source, index))),
      source,
    }));
    this.#options = options;
    this.#choice = choice;
    this.#table = table;
    this.#base = table.runtime;
    this.#downloader = new Downloader({ ...options, log, signal });
  }

  async *rows(runner: Runner<DocumentTask>): Rows {
    for await (const [task, result] of runner.results(this.#tasks)) yield this.#merge(task, result);
    return this.#ending();
  }

  #merge({ id, read }: DocumentTask, { rows: raw, ending, source }: Result): Row[] {
    if (!ending.isEnd) this.#doubts.push(ending);
    if (ending.fault && this.#isMany) {
      noteProblem(this.facts, 'failures', id, ending.reason);
      this.#base.log.warn(`${id}: ${ending.reason}`);
    }
    // The shaping stage must know at once whether the records are data.
    this.facts.source ??= source;
    this.#table.note({ source: this.facts.source });
    if (read) this.facts.isMarkdown = (this.facts.isMarkdown ?? true) && read.spec.markdown === true;
    const rows = read ? this.#shape(raw, read.spec, read.url) : raw;
    return this.#isMany ? rows.map((row) => tagged(row, [['_source', id]])) : rows;
  }

  #ending(): Ending {
    const failed = this.#doubts.filter(({ fault }) => fault);
    const count = this.#tasks.length;
    const [first] = failed;
    if (first && this.#isMany) {
      const fault = failed.every((one) => isRefusal(one.fault)) ? first.fault : undefined;
      return doubt(
        'tasks',
        `${failed.length} of ${counted(count, 'source')} failed, the first because: ${first.reason}`,
        fault,
      );
    }
    const read = evidence('taken', this.#isMany ? `all ${count} sources were read` : 'the source was read as given');
    return this.#doubts[0] ?? this.#refiner?.doubt ?? read;
  }

  get #isMany(): boolean {
    return this.#tasks.length > 1;
  }

  async #read(task: DocumentTask): Promise<Result> {
    const { source } = task;
    const options = this.#options;
    const load = (name: string): Promise<Document> =>
      isUrl(name) ? this.#downloader.fetch(checkUrl(name)) : readDocument(name, options);
    const document = source instanceof Document ? source : await load(source);
    if (options.response)
      return { rows: [rowOf(responseOf(document, this.#base.secrets))], ending: evidence('taken', '') };
    const isWantedRedirect = options.followRedirects === false && document.status >= 300 && document.status < 400;
    if (isUrl(source) && !succeeded(document) && !isWantedRedirect) throw statusError('GET', document);
    const finding = document.find(this.#choice);
    if (options.encoding === undefined && isGarbled(document, finding)) throw new DowserError(UNDECODED);
    const { rows, spec, flaw, unsure, reading } = finding;
    if (finding.shape && examplesIn(this.#table.shaping.shape).length > 0)
      this.#table.shaping.shape = { ...this.#table.shaping.shape, columns: finding.shape.columns };
    task.read = { url: document.url, spec };
    if (!this.#isMany) Object.assign(this.facts, { advice: finding.advice, alternative: unsure?.alternative });
    if (!this.#isMany && /^https?:/.test(document.url)) this.#noteNextPage(reading);

    const open = flaw
      ? doubt('coverage', flaw)
      : unsure?.doubt && withHowToAccept(accepting(options.accept, unsure.doubt));
    return { rows, source: finding.source, ending: open ?? evidence('taken', '') };
  }

  #noteNextPage({ dom, items }: Partial<Reading> = {}): void {
    this.facts.next = (dom && items && findNextPage(textOfPage(dom), items, { page: 1 })?.url) ?? null;
    if (this.facts.next) this.#base.log.info('The list goes on to a next page; "dowser scrape" takes them all');
  }

  #shape(raw: Row[], spec: RecordsSpec, url: string): Row[] {
    // Each source may have a list of its own kind, but the user's fields and types hold for all.
    this.#refiner ??= new Refiner({
      ...spec,
      optional: this.#choice.fields ? undefined : Object.keys(spec.fields ?? {}),
    });
    const rows = (spec.kind && this.#isMany ? new Refiner(spec) : this.#refiner)
      .refine(raw, url)
      .map((row) => ({ ...row, base: row.base ?? url }));
    if (this.#isMany) return rows;
    const shaper = this.#table.shaping.trial();
    shaper.add(rows.slice(0, this.#table.job.shape ? undefined : 0));
    const unmatched = this.#refiner.unmatched() ?? shaper.unmatched();
    if (unmatched) throw unmatched;
    return rows;
  }

  #close(): Promise<void> {
    this.facts.requests = this.#downloader.requests;
    return this.#downloader.close();
  }
}

export function extract(sources: Source | Source[], given: ExtractOptions = {}): Run {
  const options = withExamplesAsColumns(given);
  const all = [sources].flat();
  const checked = checkOptions(options);
  const selection = checkSelection(options);
  checkParseOptions(options);
  if (all.length === 0)
    throw new UsageError('There is nothing to extract from; name a file, a URL, or - for standard input.');
  const origins = new Set(all.filter(isUrl).map((url) => new URL(checkUrl(url)).origin));
  if (origins.size > 1 && Object.keys(checked.headers ?? {}).length > 0) {
    throw new UsageError(
      'A --header is bound to one origin, and the sources have several; extract from each site on its own.',
    );
  }
  const shape = askedShape(options);
  checkExpressions(selection, shape);
  const url = all.length === 1 && isUrl(all[0] as Source) ? (all[0] as string) : null;
  const secrets = new Secrets();
  secrets.addFromUrls(
    all.map((source) => (source instanceof Document ? source.url : source)).filter((name) => URL.canParse(name)),
  );
  if (url) secrets.addFromPaths([url]);
  const choice = { ...selection, want: options.want, one: options.one, columns: shape?.columns };
  return new Run(
    url,
    {
      shape,
      fields: selection.fields,
      rows: (table) => table.branch(new DocumentsBranch(all, checked, choice, table)),
    },
    checked,
    secrets,
  );
}
