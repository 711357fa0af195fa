// Formats that write a tree as a flat table whose members refer to each other by index.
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
import { mapMembers, orNothing, Unfolder } from './tree.ts';

interface Dialect {
  key(name: string, at: (index: Json) => Json): string;
  /** A value that is written as `[tag, ...rest]`. */
  tagged(tag: string, rest: Json[], at: (index: Json) => Json): Json;
}

function unflatten(table: Json[], dialect: Dialect, root = 0): Json | undefined {
  const unfolder = new Unfolder<number>();
  const at = (index: Json): Json => {
    // Negative indexes stand for undefined, NaN and the like, none of which JSON has.
    const value = typeof index === 'number' ? (table[index] ?? null) : null;
    if (isScalar(value)) return value;
    return unfolder.enter(index as number, () => {
      if (isObject(value))
        return objectFrom(entriesOf(value).map(([name, member]) => [dialect.key(name, at), at(member)]));
      const [tag, ...rest] = value;
      return typeof tag === 'string' ? dialect.tagged(tag, rest, at) : value.map(at);
    });
  };
  return orNothing(() => at(root));
}

function paired(flat: Json[], key: (item: Json) => Json, value: (item: Json) => Json): Json {
  return objectFrom(
    flat.flatMap((item, index): [string, Json][] =>
      index % 2 ? [] : [[asText(key(item)), value(flat[index + 1] ?? null)]],
    ),
  );
}

/** devalue, as Nuxt and SvelteKit use it. `promised` gives what a streamed promise came to. */
export function unflattenDevalue(table: Json[], promised: (id: Json) => Json = () => null): Json | undefined {
  return unflatten(table, {
    key: (name) => name,
    tagged(tag, rest, at) {
      const [first = null] = rest;
      if (tag === 'BigInt') return numberFrom(asText(first)) ?? null;
      if (tag === 'Set') return rest.map(at);
      if (tag === 'Map' || tag === 'null') return paired(rest, tag === 'Map' ? at : (name) => name, at);
      if (tag === 'Promise') return promised(at(first));
      if (tag.startsWith('Empty')) return tryParseJson(asText(at(first))) ?? null;
      // Date, URL and RegExp hold their text; a framework's own tags, such as Reactive, wrap another member.
      return typeof first === 'number' ? at(first) : first;
    },
  });
}

export function isNuxtPayload(data: Json | undefined): data is Json[] {
  const [head] = Array.isArray(data) ? data : [];
  return isObject(head) && head.data === 1 && Object.values(head).every((index) => typeof index === 'number');
}

/** SvelteKit's `__data.json`: a line of nodes, then a line for each streamed promise. */
export function decodeSvelteKit(text: string): Json | undefined {
  const [head, ...chunks] = text.trim().split('\n').map(tryParseJson);
  const read = (holder: Json | undefined): Json =>
    (isObject(holder) && Array.isArray(holder.data) && unflattenDevalue(holder.data, promised)) || null;
  const promised = (id: Json): Json => read(chunks.find((chunk) => isObject(chunk) && chunk.id === id));
  return isObject(head) && head.nodes ? { nodes: mapMembers(head.nodes, (node) => ({ data: read(node) })) } : undefined;
}

/** turbo-stream 2, as React Router uses it: a line with the table, then a line that extends it for each promise. */
export function decodeTurboStream(text: string): Json | undefined {
  const [head = '', ...later] = text.split('\n');
  let table = tryParseJson(head);
  if (!Array.isArray(table)) return undefined;
  const settled = new Map<Json, Json>();
  // A rejected promise has no value, but its error takes places in the table all the same.
  for (const [, kind, id, json = ''] of later.map((line) => /^([PE])(\d+):(.*)/s.exec(line) ?? [])) {
    const more = tryParseJson(json);
    if (kind === 'P') settled.set(Number(id), Array.isArray(more) ? table.length : (more ?? null));
    if (Array.isArray(more)) table = table.concat(more);
  }
  const key: Dialect['key'] = (name, at) => asText(at(Number(name.slice(1))));
  return unflatten(table, {
    key,
    tagged(tag, rest, at) {
      const [first = null] = rest;
      if (tag === 'B') return numberFrom(asText(first)) ?? null;
      if (tag === 'D') return new Date(first as number).toJSON();
      if (tag === 'S') return rest.map(at);
      if (tag === 'M') return paired(rest, at, at);
      if (tag === 'N' && isObject(first))
        return objectFrom(entriesOf(first).map(([name, member]) => [key(name, at), at(member)]));
      if (tag === 'P') return at(settled.get(first) ?? null);
      return typeof first === 'number' ? at(first) : first;
    },
  });
}
