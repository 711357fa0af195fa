import { buffer } from 'node:stream/consumers';
import type { Command } from 'commander';
import { UsageError } from '../model/errors.ts';
import { DOCUMENT_TYPES, type DocumentType, parse, readDocument } from '../run/documents/document.ts';
import { type ExtractOptions, extract, type Source } from '../run/documents/extract.ts';
import type { Run } from '../run/run.ts';
import type { Flags } from './flags.ts';
import { selectionFrom } from './selection.ts';
import { parseUrlList } from './url-list.ts';

export interface ExtractFlags extends Flags, Pick<ExtractOptions, 'encoding' | 'baseUrl' | 'response'> {
  urls?: string;
  as?: DocumentType;
  redirects?: boolean;
}

export function withSourceFlags(command: Command): Command {
  return command
    .option('--urls <file>', 'a file of URLs, one on each line; - for standard input')
    .option('--as <type>', `${DOCUMENT_TYPES.join(', ')} (default: by the content)`)

    .option('--base-url <url>', "what a file's links are relative to")
    .option('--one', 'the page is about one thing: take that one record')
    .option('--accept <kind>', 'choice: the rows that were taken are the ones meant', (text: string) => [
      text.toLowerCase(),
    ])
    .option('--accept-count', 'replace a file that has more than twice as many records')
    .option('--no-redirects', 'do not follow redirects')
    .option('--response', "write each URL's status, headers, redirects and final URL instead");
}

export async function startExtraction(given: string[], flags: ExtractFlags, options: ExtractOptions): Promise<Run> {
  const { as: type, encoding, baseUrl, response, redirects: followRedirects, urls } = flags;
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
  return extract(sources, { ...options, ...selectionFrom(flags), type, encoding, baseUrl, response, followRedirects });
}
