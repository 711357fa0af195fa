// The part of a report that a recipe decides: its source, its paging, and the filters that the verdict holds for.

import { describePaging, scopeOf } from '../../harvest/query.ts';
import { counted } from '../../model/log.ts';
import { wordsOf } from '../../model/names.ts';
import { nameOf } from '../../model/observation.ts';
import { labelOf } from '../../model/request-tree.ts';
import type { Secrets } from '../../model/secrets.ts';
import { LATITUDE } from '../../model/words/field-names.ts';
import { isPageName, PLAIN_OFFSET } from '../../model/words/position-names.ts';
import { OF_THE_CLIENT, PLACE_NAME } from '../../model/words/request-names.ts';
import { placeOf } from '../../recipe/inputs.ts';
import type { Recipe } from '../../recipe/schema.ts';
import { requestOf } from '../../recipe/values.ts';
import type { Facts } from '../report.ts';

function adviceFor(scope: Record<string, string>, { each, area, page }: Recipe): string | null {
  const names = Object.keys(scope);
  const hasPoint = names.some(
    (name) => LATITUDE.test(wordsOf(name)) || /\b(?:bbox|bounds|north|ymin|latlng|ll)\b/.test(wordsOf(name)),
  );
  const isNear =
    hasPoint || names.some((name) => /\b(?:zip|zipcode|post ?code|postal|plz|near|radius)\b/.test(wordsOf(name)));
  if (!isNear || each || area) return null;
  const place = [...new URL(page).searchParams.keys(), ...names].find((name) => PLACE_NAME.test(wordsOf(name)));
  const ways = [
    hasPoint && '--area WEST,SOUTH,EAST,NORTH to cover a region',
    (place || !hasPoint) && `--each ${place ?? 'NAME'}=FILE to sweep a list of places`,
  ];
  return `This is only what the site gives for one place. For the rest, add ${ways.filter(Boolean).join(', or ')}.`;
}

/** Nobody chooses a list's first position, what a client says of itself, or the other queries of a batch. */
function isChosen(name: string, { records }: Recipe): boolean {
  const own = /\[(\d+)\]/.exec(records.path ?? '')?.[1];
  const member = /^(?:requests\.|queries\.|searches\.)?(\d+)\./.exec(name)?.[1];
  const label = wordsOf(name.split('.').at(-1) ?? '');
  return (
    !isPageName(label) && !PLAIN_OFFSET.test(label) && !OF_THE_CLIENT.test(label) && (!own || !member || own === member)
  );
}

export function describeRecipe(recipe: Recipe, secrets: Secrets): Facts {
  const { each = {}, inputs = {}, area } = recipe;
  const swept = [
    ...Object.entries(inputs).flatMap(([name, bindings]) =>
      name in each || '_url' in each ? bindings.map(placeOf) : [],
    ),
    ...Object.keys(area?.set ?? {}),
  ];
  const own = Object.entries(
    scopeOf(
      recipe,
      swept.map((at) => at.replace(/^page\./, '')),
    ),
  ).flatMap(([name, value]) => (isChosen(name, recipe) ? [[name, secrets.maskValue(labelOf(name), value)]] : []));
  const ranges = Object.entries(each).map(([name, values]) => [name, `(${counted(new Set(values).size, 'value')})`]);
  const scope = Object.fromEntries([...ranges, ...(area ? [['area', area.bounds.join()]] : []), ...own]);
  return {
    source: recipe.source,
    endpoint: nameOf(requestOf(recipe)),
    paging: describePaging(recipe),
    scope,
    advice: adviceFor(scope, recipe),
  };
}
