// Whether an answer is the page that was asked for.

import { DowserError } from '../../model/errors.ts';
import { getRequest, nameOf } from '../../model/observation.ts';
import { positionIn, staysOnList } from '../controls/pager-links.ts';

const HOME = /^(?:\/[a-z]{2}(?:[-_][a-z]{2,4})?){0,2}(?:\/(?:index|home|default)(?:\.\w+)?)?\/?$/i;

/** `jobs` of `jobs.example.org`, and `example` of `www.example.co.uk`. */
const firstLabelOf = ({ hostname }: URL): string | undefined => hostname.replace(/^www\./, '').split('.')[0];

/** A section that is gone, or is not offered in this country, may redirect to a home page, which has lists of its own. */
export function sentHome(from: string, to: string): DowserError | undefined {
  const asked = URL.parse(from);
  const landing = URL.parse(to);
  if (!asked || !landing || HOME.test(asked.pathname) || !HOME.test(landing.pathname)) return undefined;
  // The home page's own list has pages, and a section may have moved to a host, a route or a query of its own.
  const hasMoved =
    (positionIn(from) !== undefined && staysOnList(from, to)) ||
    (firstLabelOf(asked) !== firstLabelOf(landing) && !/^[a-z]{2}$/.test(firstLabelOf(landing) ?? '')) ||
    landing.hash.length > 2 ||
    [...landing.searchParams.values()].some((value) => value.length > 2 && from.includes(value));
  return hasMoved
    ? undefined
    : new DowserError(
        `${nameOf(getRequest(from))} redirects to the home page ${landing.origin}${landing.pathname}; check the address, or scrape that page if its list is the one that you want.`,
      );
}
