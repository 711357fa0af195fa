// Whether a page is about one thing, so that the list on it is only its comments, details or suggestions.

import { chancesOf, type Model, scoreOf, sharesOf, valuesOf } from '../../model/network.ts';
import type { RankedList } from '../lists/find-lists.ts';
import type { PageText } from '../page-text.ts';
import { PAGE_FEATURES, viewOf } from './page-features.ts';
import weights from './page-weights.json' with { type: 'json' };

const MODEL = weights as unknown as Model;

export interface OneThing {
  chance: number;
  /** What each feature adds to the logarithm of its odds. */
  reasons: Map<string, number>;
}

const known = new WeakMap<RankedList | PageText, OneThing>();

/** `list` is the likeliest reading of the page's rows, however unlikely. */
export function oneThingOn(text: PageText, list: RankedList | undefined): OneThing {
  const found = known.get(list ?? text);
  if (found) return found;
  const values = valuesOf(MODEL.features, PAGE_FEATURES, viewOf(text, list));
  const [chance = 0] = chancesOf([scoreOf(MODEL, values), 0]);
  const oneThing = { chance, reasons: sharesOf(MODEL, values) };
  known.set(list ?? text, oneThing);
  return oneThing;
}
