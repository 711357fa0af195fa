import { buffer } from 'node:stream/consumers';
import { UsageError } from '../model/errors.ts';
import { parse, readDocument } from '../run/documents/document.ts';
import { extract, type Source } from '../run/documents/extract.ts';
import { optionsTakenBy } from '../run/options/options.ts';
import type { Run } from '../run/run.ts';
import { carryOut } from './carry-out.ts';
import type { Flags } from './flags.ts';
import { parseUrlList } from './url-list.ts';

async function startExtraction(given: string[], flags: Flags): Promise<Run> {
  const { type, encoding, baseUrl, urls } = flags;
  const names = given.length === 0 && urls === undefined && !process.stdin.isTTY ? ['-'] : given;
  const input = names.includes('-') || urls === '-' ? await buffer(process.stdin) : Buffer.alloc(0);
  const sources = names.map((name): Source => (name === '-' ? parse(input, { type, encoding, baseUrl }) : name));
  if (urls !== undefined) {
    const list =
      urls === '-'
        ? parse(input, { type: 'text' })
        : await readDocument(urls, { type: 'text' }).catch(({ message }: Error) =>
            Promise.reject(new UsageError(message)),
          );
    for (const url of parseUrlList(list.source, urls === '-' ? 'Standard input' : urls)) sources.push(url);
  }
  return extract(sources, optionsTakenBy('extract', flags));
}

export function extractCommand(sources: string[], flags: Flags): Promise<number> {
  return carryOut(flags, (options) => startExtraction(sources, options), { reads: [...sources, flags.urls ?? '-'] });
}
