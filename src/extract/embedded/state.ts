import { type Json, type JsonObject, objectFrom, tryParseJson } from '../../model/json.ts';
import type { Dom } from '../dom.ts';

/** The data that a page carries in its scripts, by the name of the script. */
export function embeddedState(dom: Dom): JsonObject {
  const entries = dom.nodes.flatMap(({ nodeName, attribs, firstChild }): [string, Json][] => {
    const isData = nodeName === 'script' && attribs.type === 'application/json' && attribs.id;
    const data = isData ? tryParseJson(firstChild?.nodeValue ?? '') : undefined;
    return data === undefined ? [] : [[attribs.id as string, data]];
  });
  return objectFrom(entries);
}
