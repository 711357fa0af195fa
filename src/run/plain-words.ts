// How a list is read and for which query, as a person would say it. The report has the same in full.

import { wordsOf } from '../model/names.ts';
import { SIZE_NAME } from '../model/words/position-names.ts';
import { NAMES_OPERATION, PLUMBING_NAME, SORT_NAME } from '../model/words/request-names.ts';
import { looksOpaque } from '../model/words/secret-names.ts';
import type { Recipe } from '../recipe/schema.ts';
import type { Report } from './report.ts';

export const SOURCES = { api: "the site's API", embedded: 'state embedded in the page', dom: "the page's HTML" };

export function pagingInWords({ paging, parts }: Recipe): string {
  const [rule] = paging?.set ?? [];
  const label = paging?.press ?? paging?.link;
  const ways = [
    rule && ('from' in rule ? 'by a cursor' : rule.step === 1 ? 'by page number' : 'by offset'),
    paging?.next && 'by the address that each page gives',
    paging?.ids && 'by ids, in batches',
    label && `by "${label}"${paging?.press ? ', in the browser' : ''}`,
    paging?.scroll && 'by scrolling',
  ];
  const way = ways.find(Boolean);
  const each = parts && `for each of its ${parts.queries ? 'sections' : parts.of === 'filters' ? 'parts' : parts.of}`;
  return [way ?? 'one page', way && paging?.size && `${paging.size} records a page`, each].filter(Boolean).join(', ');
}

/** The filters that a person would know: those in the page's address, and a call's that are no plumbing. */
export function scopeInWords({ scope, url }: Pick<Report, 'scope' | 'url'>): string {
  const typed = new Set(url?.match(/(?<=[?&;])[^=&;]+(?==)/g));
  const isPlumbing = (name: string, value: string): boolean => {
    const last = wordsOf(name.split('.').findLast((key) => !/^\d+$/.test(key)) ?? '');
    const all = wordsOf(name);
    const isSetting =
      SIZE_NAME.test(last) || NAMES_OPERATION.test(last) || SORT_NAME.test(all) || PLUMBING_NAME.test(all);
    return isSetting || looksOpaque(value) || /^(?:\d{10}|\d{13}|false|null|undefined|\[\])$/.test(value);
  };
  const shown = Object.entries(scope).filter(
    ([name, value]) => typed.has(name) || value.startsWith('(') || !isPlumbing(name, value),
  );
  return (
    shown
      .slice(0, 8)
      .map(([name, value]) => `${name.replace(/^variables\./, '')}=${value}`)
      .join(', ') + (shown.length > 8 ? ', …' : '')
  );
}
