// React's flight format, in which Next.js sends what its server components rendered.
import {
  asText,
  entriesOf,
  isObject,
  isScalar,
  type Json,
  numberFrom,
  objectFrom,
  tryParseJson,
} from '../../model/json.ts';
import { oneOrMany } from '../../model/path.ts';
import { mapMembers, orNothing, Unfolder } from './tree.ts';

interface FlightRow {
  value: Json;
  isText: boolean;
}

const LAYOUT_PROP =
  /^(?:children|style|className|parallelRouterKey|segmentPath|template\w*|error\w*|notFound\w*|forbidden|unauthorized)$/;

/** The rows that are binary, by their tag. */
const ARRAYS = {
  A: Uint8Array,
  O: Int8Array,
  o: Uint8Array,
  b: Uint8Array,
  U: Uint8ClampedArray,
  S: Int16Array,
  s: Uint16Array,
  L: Int32Array,
  l: Uint32Array,
  G: Float32Array,
  g: Float64Array,
  M: BigInt64Array,
  m: BigUint64Array,
  V: Uint8Array,
};
const ROW_HEAD = new RegExp(`^([\\da-f]*):(?:([T${Object.keys(ARRAYS).join('')}])([\\da-f]+),)?`);

function numbersIn(bytes: Buffer, tag: keyof typeof ARRAYS): Json {
  const view = orNothing(() => new ARRAYS[tag](new Uint8Array(bytes).buffer));
  return view ? [...view].map((number) => numberFrom(`${number}`) ?? null) : null;
}

function rowsOf(bytes: Buffer): Map<string, FlightRow> {
  const rows = new Map<string, FlightRow>();
  for (let at = 0; at < bytes.length; ) {
    const [head, id = '', tag, length] = ROW_HEAD.exec(bytes.toString('latin1', at, at + 32)) ?? [];
    if (!head) break;
    const from = at + head.length;
    // A text or binary row gives its length in bytes, and no line break ends it.
    const lineEnd = bytes.indexOf(10, from);
    const to = length ? from + Number.parseInt(length, 16) : lineEnd < 0 ? bytes.length : lineEnd;
    const text = bytes.toString('utf8', from, to);
    const value =
      tag === 'T' ? text : tag ? numbersIn(bytes.subarray(from, to), tag as keyof typeof ARRAYS) : tryParseJson(text);
    if (value !== undefined) rows.set(id, { value, isText: length !== undefined });
    at = length ? to : to + 1;
  }
  return rows;
}

function isElement(value: Json): value is Json[] {
  return Array.isArray(value) && value[0] === '$' && value.length >= 4;
}

class ReferenceResolver {
  readonly #rows: Map<string, FlightRow>;
  readonly #unfolder = new Unfolder<string>();

  constructor(rows: Map<string, FlightRow>) {
    this.#rows = rows;
  }

  /** A value with its references followed. Elements are left out: their props are gathered on their own. */
  resolve(value: Json): Json {
    if (isElement(value)) return null;
    if (typeof value !== 'string' || !value.startsWith('$')) return mapMembers(value, (member) => this.resolve(member));
    if (value.startsWith('$$')) return value.slice(1);
    if (value.startsWith('$D')) return value.slice(2);
    if (value === '$-0') return 0;
    if (value.startsWith('$n')) return numberFrom(value.slice(2)) ?? null;
    const [, kind, id = '', path = ''] = /^\$([@LQW]?)([\da-f]+)((?::.*)?)$/.exec(value) ?? [];
    const row = this.#rows.get(id);
    if (!row || row.isText) return row?.value ?? null;
    const target = this.#unfolder.enter(value, () =>
      this.resolve(
        path
          .split(':')
          .slice(1)
          .reduce((at: Json, key) => this.#member(at, key), row.value),
      ),
    );
    return kind === 'Q' && Array.isArray(target)
      ? objectFrom((target as [Json, Json][]).map(([key, item]) => [asText(key), item]))
      : target;
  }

  #member(holder: Json, key: string): Json {
    const value = typeof holder === 'string' ? (this.#rows.get(holder.replace(/^\$[@L]?/, ''))?.value ?? null) : holder;
    if (isElement(value) && key === 'props') return value[3] ?? null;
    return (
      (Array.isArray(value) ? value[Number(key)] : isObject(value) && Object.hasOwn(value, key) ? value[key] : null) ??
      null
    );
  }
}

/**
 * The data that was handed to components, by the name of the prop. Row numbers and the nesting of elements differ
 * from page to page, so paths through those would not hold.
 */
export function decodeFlight(bytes: Buffer): Json | undefined {
  const rows = rowsOf(bytes);
  const resolver = new ReferenceResolver(rows);
  const props = new Map<string, Json[]>();
  const add = (name: string, value: Json): void => {
    const values = props.get(name) ?? [];
    if (value !== null) values.push(value);
    if (values.length > 0) props.set(name, values);
  };
  const visit = (value: Json): void => {
    if (isScalar(value)) return;
    const [, type, , given] = isElement(value) ? value : [];
    const isComponent = typeof type === 'string' && type.startsWith('$');
    for (const [name, prop] of isComponent && isObject(given) ? entriesOf(given) : []) {
      if (!LAYOUT_PROP.test(name)) add(name, resolver.resolve(prop));
    }
    for (const member of Object.values(value)) visit(member);
  };
  return orNothing(() => {
    for (const { value } of rows.values()) visit(value);
    // The answer of a server action is a promise in the first row.
    const root = rows.get('0')?.value;
    if (isObject(root) && root.a) add('result', resolver.resolve(root.a));
    return rows.size > 0 ? objectFrom([...props].map(([name, values]) => [name, oneOrMany(values)])) : undefined;
  });
}
