// A run's changes as a person reads them, in Markdown or HTML.

import { asText, flatEntries, type Json, type JsonObject } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { html, type Markup } from '../markup.ts';
import { asMarkdown, printable } from '../printable.ts';

const KINDS = ['alerts', 'added', 'changed', 'removed'] as const;
const MOST_LISTED = 500;
const MOST_FIELDS = 6;
const LONGEST_VALUE = 120;
/** So much of what a long text has kept is shown before its first change. */
const LEAD = 30;

interface Entry {
  title: string;
  link: string | undefined;
  facts: string[];
}

/** What a digest's section is about. */
export interface Subject {
  /** The recipe or the page. */
  name: string;
  at: string;
  isFirstRun: boolean;
  /** Why the run is not complete, if it is not. */
  fault?: string;
  /** The run could not see what has been removed. */
  isPart: boolean;
}

const isLink = (value: Json): value is string => typeof value === 'string' && /^https?:\/\/\S+$/.test(value);

function brief(value: Json | undefined, from = 0): string {
  const text = asText(value ?? '')
    .replace(/\s+/g, ' ')
    .trim();
  const shown = [...text.slice(from, from + LONGEST_VALUE * 2)].slice(0, LONGEST_VALUE).join('');
  return `${from > 0 ? '…' : ''}${shown}${from + shown.length < text.length ? '…' : ''}` || '(empty)';
}

function difference(name: string, { old, new: now }: JsonObject): string {
  const [before, after] = [old, now].map((value) =>
    asText(value ?? '')
      .replace(/\s+/g, ' ')
      .trim(),
  ) as [string, string];
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  const from = same > LONGEST_VALUE - LEAD ? before.lastIndexOf(' ', same - LEAD) + 1 || same - LEAD : 0;
  return `${name}: ${brief(old, from)} → ${brief(now, from)}`;
}

function entryOf({ change, table, key, record, fields }: JsonObject): Entry {
  const filled = flatEntries(record as JsonObject).filter(
    ([name, value]) => (value ?? '') !== '' && name !== '_recipe',
  );
  const texts = filled.filter(
    ([name, value]) => !name.startsWith('_') && !isLink(value) && /\p{L}/u.test(asText(value)),
  );
  const title =
    texts.find(([name]) => /^(?:title|name|headline|label|subject)(?: rendered)?$/.test(wordsOf(name))) ?? texts[0];
  const links = filled.filter(([, value]) => isLink(value));
  const link = links.find(([name]) => /^(?:_?url|link|permalink)$/i.test(name)) ?? links[0];
  const facts =
    change === 'changed'
      ? Object.entries(fields as JsonObject).map(([name, values]) => difference(name, values as JsonObject))
      : filled
          .filter((field) => field !== title && !isLink(field[1]) && !/_sha256$/.test(field[0]))
          .map(([name, value]) => `${name}: ${brief(value)}`);
  const more = change === 'changed' && facts.length > MOST_FIELDS ? [`and ${facts.length - MOST_FIELDS} more`] : [];
  return {
    title: (table ? `${table}: ` : '') + brief(title?.[1] ?? key),
    link: link?.[1] as string | undefined,
    facts: [...facts.slice(0, MOST_FIELDS), ...more],
  };
}

export class Digest {
  readonly #counts = { alerts: 0, added: 0, changed: 0, removed: 0 };
  readonly #entries: Record<(typeof KINDS)[number], Entry[]> = { alerts: [], added: [], changed: [], removed: [] };

  get isEmpty(): boolean {
    return KINDS.every((kind) => this.#counts[kind] === 0);
  }

  /** Takes a line of a changes file, and the alert that it has met. */
  add(line: JsonObject, alert?: string): void {
    if (alert !== undefined && this.#counts.alerts++ < MOST_LISTED) {
      const entry = entryOf(line);
      this.#entries.alerts.push({ ...entry, facts: [`${line.change}, and meets ${alert}`, ...entry.facts] });
    }
    const kind = line.change as (typeof KINDS)[number];
    if (this.#counts[kind]++ < MOST_LISTED) this.#entries[kind].push(entryOf(line));
  }

  markdown(subject: Subject, most = MOST_LISTED): string {
    const itemOf = ({ title, link, facts }: Entry): string => {
      const address = link?.replace(/[^!-~]|[<>\\]/gu, (mark) => encodeURIComponent(Buffer.from(mark).toString()));
      const head = address ? `[${asMarkdown(title)}](<${address}>)` : `**${asMarkdown(title)}**`;
      return `- ${[head, ...facts.map(asMarkdown)].join(' · ')}\n`;
    };
    const lists = this.#lists(most).map(
      ({ heading, entries, rest }) => `### ${heading}\n\n${entries.map(itemOf).join('')}${rest && `- ${rest}\n`}\n`,
    );
    return `## ${asMarkdown(headingOf(subject))}\n\n${subject.fault ? asMarkdown(this.#summary(subject)) : this.#summary(subject)}\n\n${lists.join('')}`;
  }

  html(subject: Subject): string {
    const itemOf = ({ title, link, facts }: Entry): Markup => {
      const head = link
        ? html`<a href="${link}" rel="noreferrer">${printable(title)}</a>`
        : html`<b>${printable(title)}</b>`;
      return html`<li>${head}${facts.map((fact) => html` · ${printable(fact)}`)}</li>\n`;
    };
    const lists = this.#lists(MOST_LISTED).map(
      ({ heading, entries, rest }) =>
        html`<h3>${heading}</h3>\n<ul>\n${entries.map(itemOf)}${rest && html`<li>${rest}</li>\n`}</ul>\n`,
    );
    return html`<h2>${headingOf(subject)}</h2>\n<p>${this.#summary(subject)}</p>\n${lists}`.text;
  }

  #summary({ isFirstRun, isPart, fault }: Subject): string {
    const { added, changed, removed } = this.#counts;
    if (fault) return `It could not be read whole, so its changes are not known. ${printable(fault)}`;
    if (isFirstRun) return `This is a first run, so all ${added} count as added.`;
    if (isPart)
      return `${added} added, ${changed} changed. The run read only a part of the list, so it reports no removals.`;
    return this.isEmpty ? 'Nothing has changed.' : `${added} added, ${changed} changed, ${removed} removed.`;
  }

  #lists(most: number): { heading: string; entries: Entry[]; rest: string }[] {
    return KINDS.filter((kind) => this.#counts[kind] > 0).map((kind) => ({
      heading: kind.charAt(0).toUpperCase() + kind.slice(1),
      entries: this.#entries[kind].slice(0, most),
      rest: this.#counts[kind] > most ? `and ${this.#counts[kind] - most} more` : '',
    }));
  }
}

const headingOf = ({ name, at }: Subject): string => `${name}, ${at.slice(0, 16).replace('T', ' ')} UTC`;
