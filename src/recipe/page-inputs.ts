// Where the inputs that a user names stand in a page's address and steps.
import { UsageError } from '../model/errors.ts';
import { asText } from '../model/json.ts';
import { getRequest } from '../model/observation.ts';
import { namesIn } from '../model/patterns.ts';
import { childOf, labelOf, leavesOf } from '../model/request-tree.ts';
import type { Step } from '../model/step.ts';
import type { Binding } from './schema.ts';

function placesOf(url: string, steps: Step[]): { at: string; names: string[]; text: string }[] {
  const inUrl = leavesOf(getRequest(url)).map(({ at, value }) => ({
    at: `page.${at}`,
    names: /^(?:query|hash\.query)\.|^hash\.[a-z]+$/i.test(at) ? [labelOf(at)] : [],
    text: asText(value),
  }));
  const inSteps = steps.flatMap((step, index) => {
    const [target = ''] = Object.values(step).map(String);
    const names = 'value' in step ? [target, /(?:#|name=["']?)([\w-]+)/.exec(target)?.[1] ?? target] : [];
    return 'value' in step || 'click' in step
      ? { at: `steps.${index}`, names, text: 'value' in step ? step.value : target }
      : [];
  });
  return [...inUrl, ...inSteps];
}

/** The names that could be inputs of a page. */
export function inputNamesOf(url: string, steps: Step[] = []): string[] {
  return placesOf(url, steps).flatMap(({ names, text }) => [...names, ...namesIn(text)]);
}

/** An input's places: wherever `{name}` stands, else the parameter or the step of that name. With its value there, if it has one. */
export function pageInput(name: string, url: string, steps: Step[]): { bindings: Binding[]; example?: string } {
  const places = placesOf(url, steps);
  const marked = places.filter(({ text }) => namesIn(text).includes(name));
  if (marked.length > 0)
    return { bindings: marked.map(({ at, text }) => (text === `{${name}}` ? at : { at, as: text })) };
  const named = [
    places.filter(({ names }) => names.includes(name)),
    places.filter(({ names }) => names.some((one) => one.toLowerCase() === name.toLowerCase())),
  ];
  const [place] = named.flat();
  if (place) return { bindings: [place.at], example: place.text || undefined };
  if (steps.length === 0 && url.split('#')[0] === url && new URL(url).search === '')
    return { bindings: [`page.${childOf('query', name)}`] };
  const known = places.flatMap(({ names }) => names[0] ?? []);
  throw new UsageError(
    `The page's address and steps have no input "${name}"; ${known.length > 0 ? `name one of ${known.join(', ')}, or ` : ''}write {${name}} where its value goes.`,
  );
}
