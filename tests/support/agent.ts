import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect } from '@playwright/test';
import { here, MAIN } from './command.ts';
import { test as base } from './scraping.ts';

/** The fixtures are on loopback. */
export const OPEN = ['--allow-private', '--delay', '0'];

export async function connect(args: string[], env = {}) {
  const client = new Client({ name: 'tests', version: '1' });
  const parameters = { command: process.execPath, args: [MAIN, ...args], cwd: here(), stderr: 'ignore' as const };
  await client.connect(new StdioClientTransport({ ...parameters, env: { ...process.env, ...env } }));
  // With the tools in hand, the client holds each answer to its schema.
  const { tools } = await client.listTools();
  const call = async (name: string, given: object, options = {}) => {
    const { content, structuredContent, isError } = await client.callTool({ name, arguments: given }, options);
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
    return { ...structuredContent, isError, size: content[0].text.length, links: content.slice(1) };
  };
  return { client, tools, call };
}

/** Gives tests `agent(flags, env)`, which starts `dowser mcp` and connects the SDK's own client to it. */
export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  async agent({}, use) {
    const started = [];
    await use(async (flags = OPEN, env = {}) => started[started.push(await connect(['mcp', ...flags], env)) - 1]);
    for (const { client } of started) await client.close();
  },
});
