import { asText } from '../../model/json.ts';
import { wordsOf } from '../../model/names.ts';
import { type Answered, type Exchange, getRequest, type HttpRequest, wasAnswered } from '../../model/observation.ts';
import { filled, patternsFor } from '../../model/patterns.ts';
import { type Address, type Difference, differences, isWithin, labelOf } from '../../model/request-tree.ts';
import type { Secret } from '../../network-sniffer/credentials/credential-plan.ts';
import { trace } from '../../network-sniffer/credentials/trace.ts';
import { distance } from '../../network-sniffer/traffic/kinship.ts';
import { replayable } from '../../network-sniffer/traffic/replayable.ts';

/** A page as the browser loaded it, and the values that made it this page and no other. */
export interface Example {
  url: string;
  traffic: Exchange[];
  values: ReadonlyMap<string, string>;
}

/** How a request depends on a page's values. */
export interface Dependence {
  /** For each place, the pattern that gives its value. */
  bound: [at: Address, pattern: string][];
  /** The places that differ in a way that the values do not explain. */
  loose: Address[];
}

const LONGEST_BY_CHANCE = 3;

/** Compares the same request on two pages. `except` are places that are managed in some other way. */
export function dependenceOf(
  requests: [HttpRequest, HttpRequest],
  one: Example,
  other: Example,
  except: Address[],
  forms?: string[],
): Dependence {
  const dependence: Dependence = { bound: [], loose: [] };
  const explain = ({ at, before, after, within }: Difference): void => {
    if (at.startsWith('header.referer')) return;
    // Two slugs that differ only in a number are still slugs. In code, such as a GraphQL query, the literals are what counts.
    const isWhole =
      within.length === 0 || (within.every((part) => /\.#\d+$/.test(part.at)) && !/["{]/.test(asText(before ?? '')));
    const patterns =
      before === undefined || after === undefined || !isWhole
        ? []
        : patternsFor(asText(before), [...one.values], forms);
    const pattern = patterns.find(
      (candidate) => filled(candidate, (name) => other.values.get(name)) === asText(after ?? null),
    );
    if (pattern) dependence.bound.push([at, pattern]);
    else if (isWhole && !except.some((place) => isWithin(at, place))) dependence.loose.push(at);
    else if (!isWhole) within.forEach(explain);
  };
  differences(...requests).forEach(explain);
  return dependence;
}

/** The request on another page that does what this one does on its own. */
export function counterpartOf(request: HttpRequest, one: Example, other: Example): HttpRequest | undefined {
  if (request.url.split('#')[0] === one.url.split('#')[0]) return { ...request, url: getRequest(other.url).url };
  const rated = other.traffic
    .filter(({ response, kind }) => response && kind !== 'document')
    .map((exchange) => {
      const theirs = replayable(exchange.request, other.url, []);
      const bare: [HttpRequest, HttpRequest] = [
        { ...request, headers: {} },
        { ...theirs, headers: {} },
      ];
      const { bound, loose } =
        distance(request, theirs) < Infinity ? dependenceOf(bare, one, other, []) : { bound: [], loose: undefined };
      const isOtherCall = (at: Address): boolean => /^path\.[12]$|operationName/.test(at);
      return {
        theirs,
        far: loose
          ? loose.length +
            loose.filter((at) => at.startsWith('path')).length * 2 +
            loose.filter(isOtherCall).length * 5 -
            Math.sign(bound.length) / 2
          : Infinity,
      };
    });
  // A page may make its call once before the user's steps and once after.
  const [best] = rated.reverse().sort((a, b) => a.far - b.far || 0);
  return best && best.far < 10 ? best.theirs : undefined;
}

/** Values that a page took from an earlier answer, such as the id that belongs to its slug, or the place of a postcode. */
export function tracedValues(exchange: Answered, places: [Address, Secret['value']][], { traffic }: Example): Secret[] {
  const earlier = traffic.slice(0, traffic.indexOf(exchange)).filter(wasAnswered).reverse();
  return places.map(([at, value]) => {
    const text = asText(value);
    const label = at.startsWith('path') ? new URL(exchange.request.url).pathname : labelOf(at);
    const own = wordsOf(label).split(' ');
    // A short value, such as 3, stands on a page by chance too, so its place must be named as an id or as the call names it.
    const isApt = (name: string): boolean =>
      text.length > LONGEST_BY_CHANCE ||
      wordsOf(name)
        .split(' ')
        .some((word) => /^(?:id|sku)$/.test(word) || own.includes(word) || own.includes(`${word}s`));
    return { at, value, scheme: '', from: trace(text, earlier, isApt) };
  });
}
