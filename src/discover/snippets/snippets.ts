// A request as code in four languages, and a loop that takes all its pages.

import { escapedForRegExp } from '../../model/names.ts';
import type { HttpRequest } from '../../model/observation.ts';
import { type Call, LANGUAGES, type Language } from './languages.ts';
import type { Loop, Variable } from './loop.ts';

export interface Snippet {
  language: string;
  once: string;
  pages?: string;
}

/** What a server may answer past the last page. */
const PAST_END = [400, 404, 416];

/** A text in which each secret is read from the environment variable of its name, and each mark from its variable. */
export function expressionOf(
  text: string,
  language: Language,
  placeholders: string[],
  { variables = [] }: Partial<Loop> = {},
): string {
  const codes = new Map(placeholders.map((name) => [name, language.secret(name)]));
  for (const { name, mark, ...rule } of variables) {
    if ('start' in rule) codes.set(mark, language.variable(name, 'number'));
    else
      codes
        .set(`"${mark}"`, language.variable(name, 'json'))
        .set(encodeURIComponent(mark), language.variable(name, 'url'));
  }
  const marks = [...codes.keys()].sort((a, b) => b.length - a.length).map(escapedForRegExp);
  const parts = text
    .split(new RegExp(`(${marks.join('|') || '(?!)'})`))
    .flatMap((part, index) => (index % 2 ? (codes.get(part) as string) : part ? language.literal(part) : []));
  return language.joined(parts.length > 0 ? parts : [language.literal('')]);
}

function callOf({ method, url, headers, body }: HttpRequest, code: (text: string) => string): Call {
  return {
    method,
    url: code(url),
    headers: Object.entries(headers).map(([name, value]) => [
      name,
      code(value),
      code(value ? `${name}: ${value}` : `${name};`),
    ]),
    body: body === undefined ? undefined : code(body),
  };
}

/** Whether the later request, with its counters at their start, is the first. */
function isUniform({ first, later, variables, next }: Loop): boolean {
  const atStart = (text = ''): string =>
    variables.reduce((all, one) => ('start' in one ? all.replaceAll(one.mark, `${one.start}`) : all), text);
  return !next && atStart(later.url) === first.url && atStart(later.body) === (first.body ?? '');
}

function endLines({ ends: { total, pages, more, last } }: Loop, say: Language): string[] {
  return [
    total ? [say.keepCount('total', say.read(total)), say.breakIf(say.reaches('count', 'total'))] : [],
    pages && !total
      ? [say.add('turns', '1'), say.keepCount('pages', say.read(pages)), say.breakIf(say.reaches('turns', 'pages'))]
      : [],
    more ? [say.declare('more', say.read(more)), say.breakIf(say.isFlag('more', false))] : [],
    last ? [say.declare('last', say.read(last)), say.breakIf(say.isFlag('last', true))] : [],
  ].flat();
}

function loopLines(loop: Loop, say: Language, code: (text: string) => string): string[] {
  const { variables, next, ends } = loop;
  const first = callOf(loop.first, code);
  const later = callOf(loop.later, code);
  const isSame = isUniform(loop);
  const isOpenEnded = !next && variables.every((one) => 'start' in one) && Object.keys(ends).length === 0;
  // A flag says where the list ends, unless an empty page leaves nothing to go on from.
  const needsRecords = (one: Variable): boolean =>
    'start' in one ? one.step === 'records' : 'keys' in one.from && one.from.keys.includes(-1);
  const goesPastEmpty = (ends.more ?? ends.last) !== undefined && !variables.some(needsRecords);
  const changing = isSame
    ? []
    : (['url', 'body'] as const).filter((part) => (next && part === 'url') || first[part] !== later[part]);
  const counts = [
    'count',
    ends.total ? 'total' : ends.pages ? ['turns', 'pages'] : [],
    isOpenEnded ? 'previous' : [],
  ].flat();
  const onward = next && say.joined([...(next.base ? [code(next.base)] : []), say.variable('onward', 'text')]);
  const read = [
    ...variables.flatMap((one) => ('from' in one ? one : [])),
    ...(next ? [{ name: 'onward', from: next.from }] : []),
  ];
  return say.program(
    [
      ...variables.flatMap((one) => ('start' in one ? say.declare(one.name, `${one.start}`) : [])),
      ...changing.map((part) => say.declare(part, first[part] ?? code(''))),
      ...counts.map((name) => say.declare(name, '0')),
    ],
    [
      say.send({ ...later, ...Object.fromEntries(changing.map((part) => [part, say.variable(part)])) }),
      isOpenEnded ? say.breakIf(say.hasStatus(PAST_END)) : [],
      say.take(loop.records),
      goesPastEmpty ? [] : say.breakIf(say.isBlank('size')),
      isOpenEnded
        ? [say.breakIf(say.isSame('records', 'previous')), say.assign('previous', say.variable('records'))]
        : [],
      say.print,
      say.add('count', 'size'),
      endLines(loop, say),
      variables.flatMap((one) =>
        'start' in one ? say.add(one.name, one.step === 'records' ? 'size' : `${one.step}`) : [],
      ),
      read.flatMap(({ name, from }) => [say.declare(name, say.read(from)), say.breakIf(say.isBlank(name))]),
      changing.map((part) => say.assign(part, (part === 'url' && onward) || (later[part] ?? code('')))),
      say.pause,
    ].flat(),
    ends.total ? [say.failIfShort] : [],
  );
}

export function snippetsFor(request: HttpRequest, loop: Loop | undefined, placeholders: string[]): Snippet[] {
  return Object.entries(LANGUAGES).map(([language, say]) => {
    const code = (text: string): string => expressionOf(text, say, placeholders, loop);
    return {
      language,
      once: say.once(callOf(request, code)).join('\n'),
      pages: loop && loopLines(loop, say, code).join('\n'),
    };
  });
}
