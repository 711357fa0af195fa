// The app's page, and the pages that are made of the same components and need nothing from outside themselves.

import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Picture } from '../browser/picture.ts';
import { type Json, stringifyJson } from '../model/json.ts';
import type { Box } from '../model/observation.ts';
import { html, Markup } from '../output/markup.ts';

export interface InlinePicture {
  src: string;
  box: Box;
}

export const inlined = (picture: Picture | undefined): InlinePicture | null =>
  picture ? { src: `data:image/jpeg;base64,${picture.jpeg.toString('base64')}`, box: picture.box } : null;

/** The build puts these one folder above both this file and the command. */
const built = (name: string): string => readFileSync(new URL(`../${name}`, import.meta.url), 'utf8');
const prerender = (data: string): string => createRequire(import.meta.url)('../ui-prerender.cjs').markupOf(data);

function pageOf(title: string, body: Markup, sources: string): string {
  const script = built('ui.js');
  const policy = `default-src 'none'; ${sources}; style-src 'unsafe-inline'; script-src 'sha256-${hash('sha256', script, 'base64')}'; base-uri 'none'; form-action 'none'`;
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta http-equiv="content-security-policy" content="${policy}">
<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,"><title>${title}</title>
<style>${new Markup(built('ui.css'))}</style></head>
<body>${body}<script>${new Markup(script)}</script></body></html>
`.text;
}

export const appPage = (): string =>
  pageOf(
    'Dowser',
    html`<div id="root"><noscript>The app needs JavaScript.</noscript></div>`,
    "img-src 'self' data:; connect-src 'self'",
  );

export function exportPage(kind: 'Preview' | 'API map', title: string, content: object): string {
  const data = stringifyJson({ kind, title, content } as Json).replaceAll('<', '\\u003c');
  return pageOf(
    `${title}: ${kind}`,
    html`<div id="root">${new Markup(prerender(data))}</div><script type="application/json" id="data">${new Markup(data)}</script>`,
    'img-src data:',
  );
}
