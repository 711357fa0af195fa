import { z } from 'zod';
import { DowserError } from '../model/errors.ts';
import { isObject, type Json } from '../model/json.ts';
import type { Exchange } from '../model/observation.ts';

const headers = z.array(z.object({ name: z.string(), value: z.coerce.string() })).catch([]);
const entry = z.object({
  request: z.object({
    method: z.string().catch('GET'),
    url: z.url(),
    headers,
    postData: z.object({ text: z.string() }).optional().catch(undefined),
  }),
  response: z.object({
    status: z.number(),
    headers,
    content: z
      .object({
        mimeType: z.string().catch(''),
        text: z.string().catch(''),
        encoding: z.string().optional().catch(undefined),
      })
      .catch({ mimeType: '', text: '' }),
  }),
});

export function isHar(data: Json | undefined): data is { log: { entries: Json[] } } {
  return (
    isObject(data) &&
    isObject(data.log) &&
    Array.isArray(data.log.entries) &&
    ('version' in data.log || 'creator' in data.log)
  );
}

/** The traffic that a HAR file recorded. */
export function exchangesIn({ log }: { log: { entries: Json[] } }): Exchange[] {
  const named = (list: z.infer<typeof headers>): Record<string, string> =>
    Object.fromEntries(list.map(({ name, value }) => [name.toLowerCase(), value]));
  const exchanges = log.entries.flatMap((raw): Exchange[] => {
    const { request, response } = entry.safeParse(raw).data ?? {};
    if (!request || !response) return [];
    const { mimeType, text, encoding } = response.content;
    const sent = named(response.headers);
    const declared = sent['content-type'] ?? mimeType;
    // Text in a HAR has been decoded already, whatever charset the server named.
    const type = encoding === 'base64' ? declared : `${declared.split(';')[0]}; charset=utf-8`;
    const isPage = type.includes('html') && /^\s*<(?:!doctype|html)/i.test(encoding ? '<html' : text);
    return [
      {
        request: {
          method: request.method,
          url: request.url,
          headers: named(request.headers),
          body: request.postData?.text,
        },
        response: {
          url: request.url,
          status: response.status,
          headers: { ...sent, 'content-type': type },
          body: Buffer.from(text, encoding === 'base64' ? 'base64' : 'utf8'),
        },
        kind: isPage ? 'document' : /script|css|image|font/.test(type) ? 'script' : 'data',
        action: 0,
        background: false,
      },
    ];
  });
  if (exchanges.some(({ response }) => response?.body.length)) return exchanges;
  throw new DowserError('The HAR file holds no response bodies; save it again with its content.');
}
