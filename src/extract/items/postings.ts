// Jobs, events and recipes, which pages mostly declare, and else label.

import { isObject, type Json, type JsonObject } from '../../model/json.ts';
import { FACT_LABELS, INGREDIENTS_HEADING, STEPS_HEADING } from '../../model/words/vocabulary.ts';
import { type DomNode, fold, readText, within } from '../formats/dom.ts';
import { seenText } from '../selectors/shown-values.ts';
import { dateWithin } from '../shape/dates.ts';
import { articleBodyOf } from './article-body.ts';
import { textsAt, valuesAt } from './declared.ts';
import { descriptionOf, sectionUnder } from './description.ts';
import { dateOf } from './page-date.ts';
import type { Subject } from './subject.ts';

const REACH = 25;

/** A fact by its label, or by the mark of an element near the heading. */
function shownFact(subject: Subject, label: RegExp, mark: RegExp): string | undefined {
  const node = subject.nearest(subject.marked(mark), REACH);
  return subject.fact(label) ?? (node && fold(seenText(node)));
}

function placeOf(place: Json): string {
  const ofAddress = (address: Json): string[] =>
    isObject(address)
      ? ['streetAddress', 'addressLocality', 'addressRegion', 'addressCountry'].flatMap((name) =>
          textsAt(address, name),
        )
      : textsAt(address);
  return [...new Set([...textsAt(place), ...[place, ...valuesAt(place, 'address')].flatMap(ofAddress)])].join(', ');
}

function salaryOf(salary: Json, currency: string | undefined): string {
  const [value = salary] = valuesAt(salary, 'value');
  const amounts = isObject(value)
    ? ['value', 'minValue', 'maxValue'].flatMap((name) => textsAt(value, name))
    : textsAt(value);
  const unit = textsAt([value, salary], 'unitText')[0]?.toLowerCase();
  return amounts.length > 0
    ? [textsAt(salary, 'currency')[0] ?? currency, [...new Set(amounts)].join('–'), unit && `per ${unit}`]
        .filter(Boolean)
        .join(' ')
    : '';
}

function bodyOf(subject: Subject, declared: string[]): string | null {
  const root = declared.length === 0 ? articleBodyOf(subject)?.root : undefined;
  const marked = subject.marked(/\bdescription\b/, 50_000).length > 0;
  return (root && !marked ? readText(root.dom, root) : descriptionOf(subject, declared)) || null;
}

export function readJob(subject: Subject): JsonObject {
  const fields = subject.fieldsOf('job');
  const isRemote = textsAt(fields, 'jobLocationType').includes('TELECOMMUTE');
  return {
    title: subject.nameAmong([...textsAt(fields, 'title'), ...textsAt(fields, 'name')]) ?? null,
    company:
      textsAt(fields, 'hiringOrganization')[0] ??
      shownFact(subject, FACT_LABELS.company, /\b(?:company|employer)\b/) ??
      null,
    location:
      valuesAt(fields, 'jobLocation').map(placeOf).filter(Boolean).join('; ') ||
      (shownFact(subject, FACT_LABELS.location, /\b(?:location|city)\b/) ?? (isRemote ? 'Remote' : null)),
    date: dateOf(subject, textsAt(fields, 'datePosted'), FACT_LABELS.date) ?? null,
    salary:
      shownFact(subject, FACT_LABELS.salary, /\b(?:salary|compensation|pay)\b/) ??
      (valuesAt(fields, 'baseSalary').map((one) => salaryOf(one, textsAt(fields, 'salaryCurrency')[0]))[0] || null),
    description: bodyOf(subject, textsAt(fields, 'description')),
    url: subject.url ?? null,
  };
}

export function readEvent(subject: Subject): JsonObject {
  const fields = subject.fieldsOf('event');
  const times = subject.dom.nodes.filter(
    (node) => node.nodeName === 'time' && node.attribs.datetime && subject.gapTo(node) <= REACH,
  );
  const when = (name: string, label: RegExp, mark: RegExp, time?: DomNode): string | null =>
    [...textsAt(fields, name), time?.attribs.datetime, shownFact(subject, label, mark)]
      .map((text) => text && dateWithin(text, subject.locale.language))
      .find(Boolean) ?? null;
  const status = /Event(\w+)$/.exec(textsAt(fields, 'eventStatus')[0] ?? '')?.[1];
  return {
    title: subject.nameAmong(textsAt(fields, 'name')) ?? null,
    start: when('startDate', FACT_LABELS.start, /\b(?:start|date|when)\b/, times[0]),
    end: when(
      'endDate',
      FACT_LABELS.end,
      /\bend\b/,
      times[1]?.parentNode === times[0]?.parentNode ? times[1] : undefined,
    ),
    location:
      valuesAt(fields, 'location').map(placeOf).find(Boolean) ??
      shownFact(subject, FACT_LABELS.location, /\b(?:location|venue)\b/) ??
      null,
    description: bodyOf(subject, textsAt(fields, 'description')),
    url: subject.url ?? null,
    status: status ?? null,
  };
}

/** The lines under a heading, or in the elements that are marked so: a list's members, or else its paragraphs. */
export function linesOf(subject: Subject, heading: RegExp, mark: RegExp): string[] {
  const membersIn = (box: DomNode): string[] => {
    const members = within(box.dom, box).filter(
      (node) =>
        node.nodeName === 'li' && !node.hidden && !within(box.dom, node).some(({ nodeName }) => nodeName === 'li'),
    );
    return members.map((node) => fold(seenText(node))).filter(Boolean);
  };
  const section = sectionUnder(subject, heading);
  const marked = subject.dom.nodes.filter(
    (node) => !node.hidden && mark.test(`${node.attribs.class} ${node.attribs.id}`),
  );
  const outer = marked.filter((node) => !node.parentNode?.closest((one) => marked.includes(one)));
  const ofMarked = outer.flatMap((box) => (box.nodeName === 'li' ? fold(seenText(box)) : membersIn(box)));
  return (
    [section ? membersIn(section) : [], ofMarked, section ? seenText(section).split('\n') : []].find(
      ({ length }) => length > 0,
    ) ?? []
  );
}

const stepsIn = (step: Json): string[] =>
  isObject(step)
    ? step.itemListElement
      ? valuesAt(step, 'itemListElement').flatMap(stepsIn)
      : [...textsAt(step, 'text'), ...textsAt(step)].slice(0, 1)
    : textsAt(step).flatMap((text) => text.split('\n'));

/** An ingredient may have its amount apart from its name, and several may stand in a list. */
function ingredientsIn(one: Json): string[] {
  if (!isObject(one)) return textsAt(one);
  if (one.itemListElement) return valuesAt(one, 'itemListElement').flatMap(ingredientsIn);
  const unit = textsAt(one, 'unitText')[0] ?? textsAt(one, 'unitCode').map((code) => `(${code})`)[0];
  return [[textsAt(one, 'value')[0], unit, textsAt(one)[0]].filter(Boolean).join(' ')].filter(Boolean);
}

export function readRecipe(subject: Subject): JsonObject {
  const fields = subject.fieldsOf('recipe');
  const listed = (declared: string[][], heading: RegExp, mark: RegExp): string[] | null => {
    const lines = declared.find(({ length }) => length > 0) ?? linesOf(subject, heading, mark);
    return lines.length > 0 ? lines : null;
  };
  const ingredients = fields.map((one) =>
    [...valuesAt(one, 'recipeIngredient'), ...valuesAt(one, 'ingredients')].flatMap(ingredientsIn),
  );
  return {
    // A post about a recipe has a headline of its own.
    name: textsAt(fields, 'name')[0] ?? subject.nameAmong([]) ?? null,
    ingredients: listed(
      ingredients.map((all) => (all.length === 1 ? (all[0] as string).split('\n') : all.map(fold))),
      INGREDIENTS_HEADING,
      /ingredient/i,
    ),
    steps: listed(
      fields.map((one) => valuesAt(one, 'recipeInstructions').flatMap(stepsIn)),
      STEPS_HEADING,
      /instruction|direction|method|preparation/i,
    ),
    yield:
      textsAt(fields, 'recipeYield').sort((a, b) => b.length - a.length)[0] ??
      shownFact(subject, FACT_LABELS.yield, /\b(?:yield|servings)\b/) ??
      null,
    url: subject.url ?? null,
  };
}
