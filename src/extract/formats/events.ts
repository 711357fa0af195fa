import { isObject, type Json, type JsonObject, objectFrom, tryParseJson } from '../../model/json.ts';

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
