import { UsageError } from './errors.ts';
import { entriesOf, isObject, type Json, type JsonObject, structureIn } from './json.ts';

/** The step that takes every member of an array or object. */
export const EVERY = Symbol('every');
/** The step that takes the member of a certain kind, wherever in the array it stands. */
export interface Where {
  field: string;
  equals: string;
}
export type PathStep = string | number | typeof EVERY | Where;
export type Path = readonly PathStep[];

const STEP =
  /\.([\p{L}_$@][\p{L}\p{N}_$@-]*)|\[(-?\d+)\]|(\[\*\]|\.\*)|\['((?:[^'\\]|\\.)*)'\]|\[\?@(?:\.|\[')(@?\w+)(?:'\])?=='([\w .:-]*)'\]/uy;

// JSONPath escapes as JSON does, but within single quotes.
const escaped = (key: string): string =>
  JSON.stringify(key)
    .slice(1, -1)
    .replace(/\\.|'/g, (mark) => (mark === '\\"' ? '"' : mark === "'" ? "\\'" : mark));

const unescaped = (text: string): string =>
  text.replace(/\\(?:u[\da-fA-F]{4}|.)/g, (mark) =>
    /^\\(?:[bfnrt]|u.{4})$/.test(mark) ? JSON.parse(`"${mark}"`) : mark.slice(1),
  );

/** Reads the plain part of JSONPath: `$.data['a b'][0].items[*]`. */
export function parsePath(text: string): Path {
  const path: PathStep[] = [];
  let at = text.startsWith('$') ? 1 : 0;
  while (at > 0 && at < text.length) {
    STEP.lastIndex = at;
    const [whole, name, index, every, quoted, field, equals = ''] = STEP.exec(text) ?? [];
    if (!whole) break;
    if (field) path.push({ field, equals });
    else path.push(every ? EVERY : index ? Number(index) : (name ?? unescaped(quoted as string)));
    at += whole.length;
  }
  if (at > 0 && at === text.length) return path;
  throw new UsageError(`The path ${text} goes wrong at character ${at + 1}; write it like $.data.items[*].`);
}

/** Undefined for a path that needs more of JSONPath than that. */
export function tryParsePath(text: string | undefined): Path | undefined {
  try {
    const path = text === undefined ? undefined : parsePath(text);
    // A filter at the end may match many records, where a step within a path leads to one.
    return typeof path?.at(-1) === 'object' ? undefined : path;
  } catch {
    return undefined;
  }
}

export function formatPath(path: Path): string {
  const steps = path.map((step) => {
    if (step === EVERY) return '[*]';
    if (typeof step === 'number') return `[${step}]`;
    if (typeof step === 'object') return `[?@${formatPath([step.field]).slice(1)}=='${step.equals}']`;
    return /^[\p{L}_][\p{L}\p{N}_]*$/u.test(step) ? `.${step}` : `['${escaped(step)}']`;
  });
  return `$${steps.join('')}`;
}

/** The members of an array or object with their keys. A string that holds JSON is opened. */
export function membersOf(value: Json | undefined): [string | number, Json][] {
  const opened = structureIn(value) ?? value;
  if (Array.isArray(opened)) return [...opened.entries()];
  return isObject(opened) ? entriesOf(opened) : [];
}

// In XML and the like, a list of one looks the same as a lone object.
const mayBeMany = new WeakSet<object>();

/** The array of these values; or the only one, which `[*]` will still treat as a list. */
export function oneOrMany(values: Json[]): Json {
  const [only = null] = values;
  if (values.length === 1 && isObject(only)) mayBeMany.add(only);
  return values.length === 1 ? only : values;
}

export function isListOfOne(value: Json | undefined): boolean {
  return isObject(value) && mayBeMany.has(value);
}

/** Whether a step leads to this very member. */
export function takes(step: PathStep | undefined, key: string | number, member: Json): boolean {
  return typeof step === 'object' ? isObject(member) && member[step.field] === step.equals : step === key;
}

function follow(value: Json, step: PathStep): Json[] {
  if (typeof step === 'object' && isListOfOne(value) && takes(step, 0, value)) return [value];
  if (typeof step === 'object')
    return membersOf(value)
      .filter(([key, member]) => takes(step, key, member))
      .map(([, member]) => member);
  if (typeof step !== 'string' && isListOfOne(value)) return step === EVERY || step === 0 || step === -1 ? [value] : [];
  if (step === EVERY) return membersOf(value).map(([, member]) => member);
  if (typeof step === 'number') {
    const member = membersOf(value).at(step);
    return member ? [member[1]] : [];
  }
  const opened = structureIn(value) ?? value;
  return isObject(opened) && Object.hasOwn(opened, step) ? [opened[step] as Json] : [];
}

export function selectAll(root: Json | undefined, path: Path): Json[] {
  const start = root === undefined ? [] : [root];
  return path.reduce<Json[]>((values, step) => values.flatMap((value) => follow(value, step)), start);
}

export function selectOne(root: Json | undefined, path: Path): Json | undefined {
  return selectAll(root, path)[0];
}

/** The path of the array or object that holds a list: all before the first `[*]`. */
export function containerOf(path: Path): Path {
  return path.includes(EVERY) ? path.slice(0, path.indexOf(EVERY)) : path;
}

/** A record's field by its dotted name, whether the record is nested or flat. */
export function fieldAt(record: JsonObject, name: string): Json | undefined {
  if (Object.hasOwn(record, name)) return record[name];
  for (let dot = name.indexOf('.'); dot >= 0; dot = name.indexOf('.', dot + 1)) {
    const inner = record[name.slice(0, dot)];
    if (isObject(inner)) return fieldAt(inner, name.slice(dot + 1));
  }
  return undefined;
}
