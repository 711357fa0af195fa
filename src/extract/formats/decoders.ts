import { isObject, type Json, type JsonObject, objectFrom, tryParseJson } from '../../model/json.ts';
import { decodeSvelteKit, decodeTurboStream, isNuxtPayload, unflattenDevalue } from '../embedded/flat.ts';
import { decodeFlight } from '../embedded/flight.ts';
import { literalsIn } from '../embedded/script.ts';
import { decodeTurboStreamThree } from '../embedded/turbo-three.ts';
import { decodeCsv } from './csv-table.ts';
import { decodeXml, looksLikeXml } from './xml.ts';

/** Reads a body in one format, or declines. The content type is only a hint: servers often get it wrong. */
type Decoder = (text: string, contentType: string, bytes?: Buffer) => Json | undefined;

const events: Decoder = (text, type) => (type.includes('event-stream') ? decodeEvents(text) : undefined);

const flight: Decoder = (text, type, bytes) =>
  type.includes('x-component') || /^[\da-f]*:[A-Z]{0,2}[[{"]/.test(text)
    ? decodeFlight(bytes ?? Buffer.from(text))
    : undefined;

const turboStream: Decoder = (text) => (/^\[\{"_\d+":/.test(text) ? decodeTurboStream(text) : undefined);

const turboStreamThree: Decoder = (text) =>
  /^[[{]\S/.test(text) && text.endsWith('\n') ? decodeTurboStreamThree(text) : undefined;

const svelteKit: Decoder = (text) => (text.startsWith('{"type":"data","nodes":') ? decodeSvelteKit(text) : undefined);

const json: Decoder = (text) => {
  const data = /^\s*(?:[[{]|"[[{])/.test(text) ? tryParseJson(text) : undefined;
  return isNuxtPayload(data) ? unflattenDevalue(data) : data;
};

/** `)]}'`, `while(1);` and the like, which keep other sites from running the data as a script. */
const guarded: Decoder = (text) => {
  const guard = /^\s*(?:\{\}\s*&&|[^<[{"]{1,40}?(?:['";,>\n]|\*\/))\s*(?=[[{])/.exec(text)?.[0];
  return guard ? tryParseJson(text.slice(guard.length).replace(/\*\/\s*$/, '')) : undefined;
};

const jsonp: Decoder = (text) => {
  const call =
    /^\s*(?:\/\*.*?\*\/\s*)?(?:typeof [\w$.]+ === ['"]function['"] && |[\w$.]+ ?&& ?)?[\w$.[\]'"]+\s*\(\s*(?=[[{])/.exec(
      text,
    )?.[0];
  if (!call) return undefined;
  return tryParseJson(text.slice(call.length, text.lastIndexOf(')'))) ?? literalsIn(text)[0]?.[1];
};

/** A script that only sets a variable. */
const assignment: Decoder = (text) => {
  const entries = /^\s*(?:(?:var|let|const) |window\.)[\w$.]+\s*=\s*(?:\[|\{\s*["'\w]|JSON\.parse)/.test(text)
    ? literalsIn(text)
    : [];
  return entries.length > 0 ? objectFrom(entries) : undefined;
};

const jsonLines: Decoder = (text, type) => {
  if (!/nd-?json|jsonl|json-seq/.test(type) && !/^\{.*\}\r?\n/.test(text)) return undefined;
  const lines = text
    .split('\n')
    .filter((line) => line.trim())
    .map((line) => tryParseJson(line.replace('\x1e', '')));
  // A single line under another type is plain JSON.
  const isLines = /nd-?json|jsonl|json-seq/.test(type) || lines.length > 1;
  return isLines && lines.every((line) => isObject(line) || Array.isArray(line)) ? lines : undefined;
};

const xml: Decoder = (text, type) => (looksLikeXml(text, type) ? decodeXml(text) : undefined);

const DECODERS: Decoder[] = [
  events,
  turboStream,
  svelteKit,
  jsonLines,
  json,
  turboStreamThree,
  flight,
  jsonp,
  guarded,
  assignment,
  xml,
  decodeCsv,
];

export function decodeData(text: string, contentType: string, bytes?: Buffer): Json | undefined {
  for (const decode of DECODERS) {
    const data = decode(text, contentType, bytes);
    if (data !== undefined) return data;
  }
  return undefined;
}

const TYPE_FIELDS = ['type', 'event', 'target', 'op', 'action', 'channel'];

/** A message's name and content, out of the framing of Socket.IO, Phoenix or none. */
function unframed(text: string): [name: string | undefined, content: Json] | undefined {
  const content = tryParseJson(text.replace(/^\d+(?:\/[^,]*,\d*)?(?=\[)/, ''));
  if (isObject(content))
    return [TYPE_FIELDS.map((field) => content[field]).find((name) => typeof name === 'string'), content];
  if (!Array.isArray(content)) return undefined;
  const [first, second, , event, payload] = content;
  if (content.length === 5 && typeof event === 'string' && isObject(payload)) return [event, payload];
  return typeof first === 'string' && typeof second === 'object' ? [first, second] : [undefined, content];
}

/** The messages of an event stream, grouped by their name, so that a snapshot stands apart from later updates. */
export function decodeEvents(text: string): JsonObject {
  const groups = new Map<string, Json[]>();
  for (const block of text.replace(/\r\n?/g, '\n').split('\n\n')) {
    const data = [...block.matchAll(/^data: ?([^\n]*)/gm)].map(([, line]) => line).join('\n');
    // SignalR ends each message with a record separator.
    for (const [name, content] of data
      .split('\x1e')
      .map(unframed)
      .filter((message) => message !== undefined)) {
      const key = /^event: ?(.+)/m.exec(block)?.[1] ?? name ?? 'message';
      const group = groups.get(key) ?? [];
      group.push(content);
      groups.set(key, group);
    }
  }
  return objectFrom([...groups]);
}
