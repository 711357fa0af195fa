import type { HttpRequest } from '../model/observation.ts';
import { shellWord } from '../model/shell.ts';

export type Snippets = Record<'curl' | 'fetch' | 'Python' | 'R', string>;

/** A string literal that JavaScript, Python and R all read alike. */
function literal(text: string): string {
  return JSON.stringify(text).replace(
    /[\u007f-\u009f\u2028\u2029]/g,
    (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** A request as code. Each placeholder is read from the environment variable of its name. */
export function snippetsFor({ method, url, headers, body }: HttpRequest, placeholders: string[]): Snippets {
  const marks = new RegExp(`(${placeholders.toSorted((a, b) => b.length - a.length).join('|') || '(?!)'})`);
  const parts = (text: string, quote: (text: string) => string, variable: (name: string) => string): string[] => {
    const all = text.split(marks).flatMap((part, index) => (index % 2 ? variable(part) : part ? quote(part) : []));
    return all.length > 0 ? all : [quote('')];
  };
  const shell = (text: string): string => parts(text, shellWord, (name) => `"$${name}"`).join('');
  const script = (text: string): string => parts(text, literal, (name) => `process.env.${name}`).join(' + ');
  const python = (text: string): string => parts(text, literal, (name) => `os.environ["${name}"]`).join(' + ');
  const r = (text: string): string => {
    const all = parts(text, literal, (name) => `Sys.getenv("${name}")`);
    return all.length > 1 ? `paste0(${all.join(', ')})` : all.join('');
  };
  const pairs = Object.entries(headers);
  const lines = (...all: (string | false)[]): string => all.filter((line) => line !== false).join('\n');
  const hasBody = body !== undefined;
  const curl = [
    `curl --globoff --compressed ${shell(url)}`,
    ...(method === (hasBody ? 'POST' : 'GET') ? [] : [`-X ${shellWord(method)}`]),
    ...pairs.map(([name, value]) => `-H ${shell(value ? `${name}: ${value}` : `${name};`)}`),
    ...(hasBody ? [`--data-raw ${shell(body)}`] : []),
  ];
  return {
    curl: curl.join(' \\\n  '),
    fetch: lines(
      `const response = await fetch(${script(url)}, {`,
      `  method: ${literal(method)},`,
      pairs.length > 0 &&
        lines('  headers: {', ...pairs.map(([name, value]) => `    ${literal(name)}: ${script(value)},`), '  },'),
      hasBody && `  body: ${script(body)},`,
      '});',
      'console.log(await response.text());',
    ),
    Python: lines(
      marks.test([url, body, ...Object.values(headers)].join()) && 'import os',
      'import requests',
      '',
      'response = requests.request(',
      `    ${literal(method)},`,
      `    ${python(url)},`,
      pairs.length > 0 &&
        lines(
          '    headers={',
          ...pairs.map(([name, value]) => `        ${literal(name)}: ${python(value)},`),
          '    },',
        ),
      hasBody && `    data=(${python(body)}).encode(),`,
      ')',
      'print(response.text)',
    ),
    R: lines(
      'response <- httr::VERB(',
      [
        `  ${literal(method)}`,
        `  ${r(url)}`,
        ...(pairs.length > 0
          ? [
              `  httr::add_headers(\n${pairs.map(([name, value]) => `    ${literal(name)} = ${r(value)}`).join(',\n')}\n  )`,
            ]
          : []),
        ...(hasBody ? [`  body = ${r(body)}`, '  encode = "raw"'] : []),
      ].join(',\n'),
      ')',
      'cat(httr::content(response, "text", encoding = "UTF-8"))',
    ),
  };
}
