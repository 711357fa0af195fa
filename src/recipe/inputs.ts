import { UsageError } from '../model/errors.ts';
import type { JsonObject } from '../model/json.ts';
import { asText } from '../model/json.ts';
import { getRequest, type HttpRequest } from '../model/observation.ts';
import { fieldAt } from '../model/path.ts';
import type { Lookup } from '../model/patterns.ts';
import { filled } from '../model/patterns.ts';
import { type Address, valueAt, withValue } from '../model/request-tree.ts';
import { formOf, partsOf } from '../model/urls.ts';
import type { Values } from './each.ts';
import type { Binding, Recipe } from './schema.ts';

/** A request that a value can stand in. `key` is what its places begin with. */
export interface Holder {
  key: string;
  request: HttpRequest;
  /** The settings that have another request in its place. */
  with(recipe: Recipe, request: HttpRequest): Partial<Recipe>;
}

/** The recipe's requests, with the page's address first. */
export function holdersOf({
  page,
  request,
  browser,
  first,
  totalRequest,
  paging,
  credentials,
  also,
  child,
}: Recipe): Holder[] {
  const holder = (key: string, one: HttpRequest | undefined, change: Holder['with']): Holder[] =>
    one ? [{ key, request: one, with: change }] : [];
  const changedAt = <T>(list: T[] | undefined, index: number, changed: HttpRequest): T[] | undefined =>
    list?.with(index, { ...(list[index] as T), request: changed });
  return [
    ...holder('page.', getRequest(page), (_, { url }) => ({ page: url })),
    ...holder(browser ? 'request.' : '', request, (_, changed) => ({ request: changed })),
    ...holder('first.', first?.request, (recipe, changed) => ({ first: { ...recipe.first, request: changed } })),
    ...holder('totalRequest.', totalRequest, (_, changed) => ({ totalRequest: changed })),
    ...holder('ids.', paging?.ids?.request, (recipe, changed) => ({
      paging: { ...recipe.paging, ids: paging?.ids && { ...paging.ids, request: changed } },
    })),
    ...(credentials?.from ?? []).flatMap((source, index) =>
      holder(`credentials.${index}.`, source.request, (recipe, changed) => ({
        credentials: { ...recipe.credentials, from: changedAt(recipe.credentials?.from, index, changed) },
      })),
    ),
    ...(also ?? []).flatMap((part, index) =>
      holder(`also.${index}.`, part.request, (recipe, changed) => ({ also: changedAt(recipe.also, index, changed) })),
    ),
    ...(child?.links ?? []).flatMap((rule, index) =>
      holder(`links.${index}.`, rule.request, (recipe, changed) => ({
        child: { ...recipe.child, links: changedAt(recipe.child?.links, index, changed) },
      })),
    ),
  ];
}

export const placeOf = (binding: Binding): string => (typeof binding === 'string' ? binding : binding.at);

/** Whether a binding is in the page's address or in a step, and so in no call. */
export const isOnPage = (binding: Binding): boolean => /^(?:page|steps)\./.test(placeOf(binding));

/** The requests that a place is in. One with no prefix is in the list's own, whichever that is. */
function located(recipe: Recipe, place: string): [Holder, Address][] {
  const holders = holdersOf(recipe);
  const named = holders.find(({ key }) => key && place.startsWith(key));
  if (named) return [[named, place.slice(named.key.length)]];
  const isOwn = ({ key, request }: Holder): boolean =>
    recipe.browser || !recipe.request
      ? key === 'page.'
      : key === '' || (key === 'first.' && valueAt(request, place) !== undefined);
  return holders.filter(isOwn).map((holder) => [holder, place]);
}

function withPlace<T extends Recipe>(recipe: T, place: string, value: string): T {
  const index = Number(/^steps\.(\d+)$/.exec(place)?.[1]);
  const step = recipe.steps?.[index];
  if (step)
    return { ...recipe, steps: recipe.steps?.with(index, 'value' in step ? { ...step, value } : { click: value }) };
  const edited = { ...recipe };
  for (const [holder, at] of located(recipe, place))
    Object.assign(edited, holder.with(edited, withValue(holder.request, at, value)));
  return edited;
}

/**
 * Puts values into the requests of a recipe: each place gets its pattern, such as `{south},{west}`, filled
 * in. Undefined if a pattern names a value that is not given.
 */
export function bind<T extends Recipe>(
  target: T,
  patterns: [place: string, pattern: string][],
  values: Lookup,
): T | undefined {
  return patterns.reduce<T | undefined>((bound, [place, pattern]) => {
    const value = filled(pattern, values);
    return bound && value !== undefined ? withPlace(bound, place, value) : undefined;
  }, target);
}

/** The value that an input has in the recipe as it stands. */
export function exampleOf(recipe: Recipe, name: string): string | undefined {
  const place = recipe.inputs?.[name]?.find((binding) => typeof binding === 'string');
  const step = recipe.steps?.[Number(/^steps\.(\d+)$/.exec(place ?? '')?.[1])];
  if (step) return 'value' in step ? step.value : 'click' in step ? step.click : undefined;
  const [holder, at = ''] = (place && located(recipe, place)[0]) || [];
  const value = holder && valueAt(holder.request, at);
  return value === undefined ? undefined : asText(value);
}

/** The recipe with other values for its inputs. */
export function withInputs(recipe: Recipe, values: Record<string, string>): Recipe {
  const current: Lookup = (name) => (Object.hasOwn(values, name) ? values[name] : exampleOf(recipe, name));
  return Object.entries(values).reduce((edited, [name, value]) => {
    const bindings = recipe.inputs && Object.hasOwn(recipe.inputs, name) ? recipe.inputs[name] : undefined;
    if (!bindings) throw new UsageError(`The recipe has no input "${name}"; add it under "inputs", or leave it out.`);
    return bindings.reduce(
      (one, binding) =>
        (typeof binding !== 'string' && bind(one, [[binding.at, binding.as]], current)) ||
        withPlace(one, placeOf(binding), value),
      edited,
    );
  }, recipe);
}

/** The page that has the list of a child's recipe, for a record's own page. */
export function listPageOf({ child }: Recipe, url: string): string | undefined {
  const parts = partsOf(url);
  return child?.page === undefined ? url : filled(child.page, (name) => parts.get(name), encodeURIComponent);
}

/** The values that make a recipe's page this one. Undefined for an address that its inputs cannot reach. */
export function inputsOfPage({ page, inputs = {} }: Recipe, url: string): Values | undefined {
  const parts = [...partsOf(url)];
  const own = partsOf(page);
  const fits = formOf(url) === formOf(page) && parts.every(([at, value]) => at in inputs || own.get(at) === value);
  return fits ? Object.fromEntries(parts.filter(([at]) => at in inputs)) : undefined;
}

/** A call that names its page as the referrer is to name this one. */
function referringTo<T extends Recipe>(recipe: T, page: string): T {
  const { origin, pathname } = new URL(page);
  const calls = holdersOf(recipe).filter(({ request }) => (request.headers.referer ?? '').length > origin.length + 1);
  const edited = { ...recipe, page };
  for (const holder of calls)
    Object.assign(edited, holder.with(edited, withValue(holder.request, 'header.referer', origin + pathname)));
  return edited;
}

/**
 * A child's recipe with the parts of a page's address put in; undefined if the page lacks one. An input such as `$.id`
 * is a field of `record`, and is left alone without one.
 */
export function withPage<T extends Recipe>(recipe: T, page: string, record?: JsonObject): T | undefined {
  const parts = partsOf(page);
  const current: Lookup = (name) => {
    const value = name.startsWith('$.') ? record && fieldAt(record, name.slice(2)) : parts.get(name);
    return value === undefined || value === null ? undefined : asText(value);
  };
  const patterns = Object.entries(recipe.inputs ?? {})
    .flatMap(([name, bindings]) =>
      bindings
        .filter((binding) => !isOnPage(binding))
        .map((binding): [string, string] => [placeOf(binding), typeof binding === 'string' ? `{${name}}` : binding.as]),
    )
    .filter(([, pattern]) => record || !pattern.includes('{$.'));
  const bound = bind(recipe, patterns, current);
  return bound && referringTo(bound, page);
}

/** A child's recipe for a record's own page; undefined if it does not serve that. */
export function boundToPage(recipe: Recipe, url: string): Recipe | undefined {
  const page = listPageOf(recipe, url);
  return page !== undefined && (!recipe.request || inputsOfPage(recipe, page)) ? withPage(recipe, page) : undefined;
}
