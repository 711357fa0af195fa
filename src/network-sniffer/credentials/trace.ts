import { unescape as percentDecode } from 'node:querystring';
import { ELEMENT } from '../../extract/formats/dom.ts';
import { Payload } from '../../extract/formats/payload.ts';
import { type Reference, readReference } from '../../extract/formats/reference.ts';
import { quoted } from '../../extract/selectors/xpath.ts';
import { asText, isScalar, type Json, structureIn } from '../../model/json.ts';
import { escapedForRegExp } from '../../model/names.ts';
import type { Answered } from '../../model/observation.ts';
import { formatPath, membersOf, type Path } from '../../model/path.ts';

/** Where a page got a value from. */
export interface Provenance {
  exchange: Answered;
  reference: Reference;
  /** What it is called there. */
  name: string;
  /** How it was held: under a name of its own, as one member of a list, or in the text of a script. */
  held: 'named' | 'listed' | 'code';
}

type Found = Omit<Provenance, 'exchange'>;
/** Whether a place of this name may be where the value came from. */
type IsApt = (name: string) => boolean;

const CONTEXT = 40;

function inHeaders({ response }: Payload, text: string): Found | undefined {
  for (const line of response.headers['set-cookie']?.split('\n') ?? []) {
    const [, name = '', value = ''] = /^\s*([^=;]+)=([^;]*)/.exec(line) ?? [];
    if (percentDecode(value) === text) return { reference: `cookie:${name}`, name, held: 'named' };
  }
  const name = Object.keys(response.headers).find((key) => response.headers[key] === text);
  return name ? { reference: `header:${name}`, name, held: 'named' } : undefined;
}

function pathTo(value: Json, text: string, path: Path, isApt: IsApt): Path | undefined {
  if (isScalar(value) && (asText(value) === text || !structureIn(value)))
    return asText(value) === text && isApt(String(path.at(-1) ?? '')) ? path : undefined;
  for (const [key, member] of path.length < 24 ? membersOf(value) : []) {
    const found = pathTo(member, text, [...path, key], isApt);
    if (found) return found;
  }
  return undefined;
}

function inData(json: Json | undefined, text: string, isApt: IsApt): Found | undefined {
  const path = json === undefined ? undefined : pathTo(json, text, [], isApt);
  if (!path) return undefined;
  return {
    reference: formatPath(path),
    name: String(path.at(-1) ?? ''),
    held: path.some((step) => typeof step === 'number') ? 'listed' : 'named',
  };
}

function inMarkup(payload: Payload, text: string, isApt: IsApt): Found | undefined {
  for (const { nodeType, nodeName, attribs } of payload.dom.nodes) {
    const attribute = nodeType === ELEMENT && Object.keys(attribs).find((name) => attribs[name] === text);
    if (!attribute || !/^[\w-]+$/.test(nodeName + attribute)) continue;
    const mark = ['name', 'id', 'property'].find((name) => attribs[name] && name !== attribute);
    if (!isApt(`${attribute} ${mark ? attribs[mark] : ''}`)) continue;
    const test = mark ? `[@${mark}=${quoted(attribs[mark] as string)}]` : '';
    const reference = `xpath://${nodeName}${test}/@${attribute}`;
    return {
      reference,
      name: `${mark ? attribs[mark] : attribute}`,
      held: readReference(reference, payload) === text ? 'named' : 'listed',
    };
  }
  return undefined;
}

/** A pattern that finds the value by the name before it. Only a name is kept: further back may stand another secret. */
function inCode({ text: code }: Payload, text: string, isApt: IsApt): Found | undefined {
  if (code.trim() === text) return { reference: String.raw`regex:^\s*(\S+)\s*$`, name: 'token', held: 'named' };
  for (let at = code.indexOf(text); at >= 0; at = code.indexOf(text, at + 1)) {
    const [before, name] =
      /([A-Za-z_$][\w$-]*)\\?["']?\s*[:=(,]\s*\\?["'`]?(?:Bearer )?$/.exec(code.slice(Math.max(0, at - CONTEXT), at)) ??
      [];
    if (!before || !name || !isApt(name)) continue;
    const pattern = `${escapedForRegExp(before).replace(/\s+/g, '\\s*')}([\\w+/=.~:%|-]+)`;
    if (new RegExp(pattern).exec(code)?.[1] === text) return { reference: `regex:${pattern}`, name, held: 'code' };
  }
  return undefined;
}

/** Finds the response that gave the page a value. */
export function trace(text: string, earlier: Answered[], isApt: IsApt = () => true): Provenance | undefined {
  const found = earlier.flatMap((exchange) => {
    const payload = Payload.of(exchange.response);
    const mayHold = payload.text.includes(text) || payload.text.includes(text.replaceAll('/', '\\/'));
    const inBody = (): Found | undefined =>
      (payload.isHtml && exchange.kind !== 'script' ? inMarkup(payload, text, isApt) : undefined) ??
      inData(exchange.kind === 'script' ? payload.data : payload.json, text, isApt) ??
      inCode(payload, text, isApt);
    const one = inHeaders(payload, text) ?? (mayHold ? inBody() : undefined);
    return one ? [{ ...one, exchange }] : [];
  });
  return found.find(({ held }) => held === 'named') ?? found[0];
}
