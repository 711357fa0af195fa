import { type Json, tryParseJson } from '../model/json.ts';

/** Reads a body in one format, or declines. The content type is only a hint: servers often get it wrong. */
type Decoder = (text: string, contentType: string) => Json | undefined;

const json: Decoder = (text) => (/^\s*[[{"]/.test(text) ? tryParseJson(text) : undefined);

const DECODERS: Decoder[] = [json];

export function decodeData(text: string, contentType: string): Json | undefined {
  for (const decode of DECODERS) {
    const data = decode(text, contentType);
    if (data !== undefined) return data;
  }
  return undefined;
}
