// A list whose sections are fed by a call each, such as the coming and the past events.

import type { DomNode } from '../../extract/formats/dom.ts';
import { fold, readText } from '../../extract/formats/dom.ts';
import { factsOf, hintOfMore } from '../../extract/formats/envelope.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { isBlank } from '../../extract/formats/reference.ts';
import { headingsOver, labelsAbove } from '../../extract/lists/headed-groups.ts';
import { panelOf } from '../../extract/lists/panels.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { groupBy } from '../../model/groups.ts';
import { asText } from '../../model/json.ts';
import type { Exchange, HttpRequest } from '../../model/observation.ts';
import { callOf } from '../../model/observation.ts';
import type { Difference } from '../../model/request-tree.ts';
import { changedLeaves, differences, isWithin, labelOf, valueAt } from '../../model/request-tree.ts';
import { isPagingName } from '../../model/words/position-names.ts';
import { looksOpaque } from '../../model/words/secret-names.ts';
import { managedPlaces } from '../../network-sniffer/paging/filters.ts';
import type { Choice } from '../../network-sniffer/ranking/choice.ts';
import type { Collection } from '../../network-sniffer/ranking/collections.ts';
import { isEmbedded } from '../../network-sniffer/ranking/collections.ts';
import { feedersOf } from '../../network-sniffer/ranking/feeders.ts';
import type { ListView } from '../../network-sniffer/ranking/list-view.ts';
import { regionOf } from '../../network-sniffer/ranking/list-view.ts';
import { changesFrom } from '../../network-sniffer/traffic/read-evidence.ts';

export interface FedSection {
  label: string;
  list: ListView;
  /** Undefined if no call delivers its rows. */
  feeder: Collection | undefined;
}

const LEAST_ROWS = 2;

/** Under its own heading, `from=seed` or `status=2` is another query, and only a plain position is another page. */
function isOtherPage(one: HttpRequest, other: HttpRequest): boolean {
  const isPosition = ({ at, before, after }: Difference): boolean => {
    const values = [before, after].filter((value) => !isBlank(value)).map((value) => asText(value ?? ''));
    return values.every(looksOpaque) || (isPagingName(labelOf(at)) && values.every((value) => /^\d+$/.test(value)));
  };
  return changesFrom(one, other)?.every(isPosition) ?? false;
}

function labelsOf({ text, items }: ListView): (string | undefined)[] {
  const headings = headingsOver(text, items);
  if (headings.length > 0) return labelsAbove(items, headings);
  return items.map(panelOf).map((tab) => tab && fold(readText(text.dom, tab)));
}

/** A list's sections, if the call behind it leaves a whole one out. */
export function sectionsByCall(list: ListView, traffic: Exchange[], choice: Choice): FedSection[] | undefined {
  const { text, items } = list;
  const labels = list.siblings || choice.isSelective ? [] : labelsOf(list);
  const [main] = new Set(labels).size > 1 ? feedersOf(list, traffic, choice) : [];
  if (!main) return undefined;
  const groups = groupBy([...items.keys()], (at) => labels[at] ?? '');
  const title = regionOf(list).match(main.records).title;
  const sections = [...groups].map(([label, places]): FedSection => {
    const own = { text, items: places.map((at) => items[at] as DomNode) };
    const isMain = regionOf(own).countShown(main.records, title) * 2 >= own.items.length;
    return { label, list: own, feeder: isMain ? main : feedersOf(own, traffic, choice)[0] };
  });
  const isApart = ({ feeder, list: own }: FedSection): boolean => {
    if (!feeder) return own.items.length >= LEAST_ROWS && feedersOf(list, traffic, choice).length === 1;
    // Lists side by side in one answer are taken as pinned rows, but those of separate scripts are not.
    if (feeder.exchange === main.exchange) return isEmbedded(main) && feeder.spec.path !== main.spec.path;
    return !isOtherPage(feeder.exchange.request, main.exchange.request);
  };
  return sections.some(isApart) ? sections : undefined;
}

/** Whether the sections come from one endpoint, in one shape, and so by one recipe with other values. */
export function shareOneCall(sections: FedSection[]): boolean {
  const kinds = sections.map(
    ({ feeder }) => feeder && !isEmbedded(feeder) && `${callOf(feeder.exchange.request)} ${feeder.spec.path}`,
  );
  return (
    kinds.every(Boolean) &&
    new Set(kinds).size === 1 &&
    new Set(sections.map(({ feeder }) => feeder?.exchange)).size === sections.length
  );
}

/** The section that is likeliest to show how the call pages. */
export function fullest(sections: FedSection[]): FedSection {
  const size = ({ feeder }: FedSection): number => {
    const { records, exchange, spec } = feeder as Collection;
    return (
      records.length + Number(hintOfMore(factsOf(Payload.of(exchange.response), spec), records.length) !== undefined)
    );
  };
  return sections.toSorted((a, b) => size(b) - size(a))[0] as FedSection;
}

/** The plan of one section, with the values that ask for each of them. */
export function withQueries(plan: Plan, sections: FedSection[]): Plan {
  const { recipe } = plan;
  const requestOfSection = ({ feeder }: FedSection): HttpRequest => ({
    ...(feeder as Collection).exchange.request,
    headers: {},
  });
  const own = requestOfSection(fullest(sections));
  const managed = managedPlaces(recipe);
  const changes = sections.flatMap((section) => changedLeaves(differences(own, requestOfSection(section))));
  const places = [...new Set(changes.map(({ at }) => at))].filter(
    (at) => !managed.some((place) => isWithin(at, place)),
  );
  const queries = sections.map((section) => ({
    label: section.label,
    set: Object.fromEntries(places.map((at) => [at, valueAt(requestOfSection(section), at) ?? null])),
  }));
  return { ...plan, recipe: { ...recipe, parts: { queries } } };
}
