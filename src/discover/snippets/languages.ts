// How curl, JavaScript, Python and R each say the few things that a snippet needs.

import { shellWord } from '../../model/shell.ts';
import type { Source } from './loop.ts';

/** How a variable is spelt within a request. */
export type Spelling = 'number' | 'text' | 'url' | 'json';

/** A request whose parts are expressions. */
export interface Call {
  method: string;
  url: string;
  headers: [name: string, value: string, line: string][];
  body: string | undefined;
}

export interface Language {
  literal(text: string): string;
  secret(name: string): string;
  variable(name: string, spelling?: Spelling): string;
  joined(parts: string[]): string;
  /** A whole program that prints one answer. */
  once(call: Call): string[];
  /** The rest is for a loop. This sends the call, and leaves its status for `hasStatus`. */
  send(call: Call): string[];
  /** Stops the program unless the answer is a success, and puts its list in `records` and their number in `size`. */
  take(keys: (string | number)[]): string[];
  print: string;
  read(source: Source): string;
  declare(name: string, value: string): string;
  assign(name: string, value: string): string;
  add(name: string, amount: string): string;
  breakIf(condition: string): string;
  hasStatus(codes: number[]): string;
  /** Conditions on variables, by their names. */
  isBlank(name: string): string;
  isFlag(name: string, value: boolean): string;
  reaches(name: string, other: string): string;
  isSame(name: string, other: string): string;
  /** Keeps the first count that a site gives. */
  keepCount(name: string, value: string): string;
  failIfShort: string;
  pause: string;
  program(before: string[], loop: string[], after: string[]): string[];
}

/** A string literal that JavaScript, Python and R all read alike. */
function literal(text: string): string {
  return JSON.stringify(text).replace(
    /[\u007f-\u009f\u2028\u2029]/g,
    (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

const indented = (lines: string[], depth = 2): string[] => lines.map((line) => ' '.repeat(depth) + line);
const keyOf = (key: string | number): string => (typeof key === 'number' ? `${key}` : literal(key));
const NEXT_LINK = '<([^>]*)>[^<]*rel="?next';

function curlWords({ method, url, headers, body }: Call, more = ''): string[] {
  const words = [
    `curl --globoff --compressed ${more}${url}`,
    ...(method === (body === undefined ? 'GET' : 'POST') ? [] : [`-X ${shellWord(method)}`]),
    ...headers.map(([, , line]) => `-H ${line}`),
    ...(body === undefined ? [] : [`--data-raw ${body}`]),
  ];
  return words.map((word, index) => `${index > 0 ? '  ' : ''}${word}${index < words.length - 1 ? ' \\' : ''}`);
}

const jqPath = (keys: (string | number)[]): string => `.${keys.map((key) => `[${keyOf(key)}]`).join('')}`;

const curl: Language = {
  literal: shellWord,
  secret: (name) => `"$${name}"`,
  variable: (name, spelling) =>
    // What is read from an answer is held as JSON.
    spelling === 'url' || spelling === 'text'
      ? `"$(jq -r '${spelling === 'url' ? 'tostring | @uri' : '.'}' <<< "$${name}")"`
      : `"$${name}"`,
  joined: (parts) => parts.join(''),
  once: curlWords,
  send: (call) =>
    `status=$(${curlWords(call, `-sSL -o "$answer" -D "$head" -w '%{http_code}' `).join('\n')})`.split('\n'),
  take: (keys) => [
    '[[ $status == 2* ]] || { echo "The site answered $status" >&2; exit 1; }',
    `records=$(jq -c ${shellWord(`${jqPath(keys)} // []`)} "$answer") || exit 1`,
    'size=$(jq length <<< "$records")',
  ],
  print: `jq -c '.[]' <<< "$records"`,
  read(source) {
    if ('keys' in source) return `$(jq -c ${shellWord(jqPath(source.keys))} "$answer")`;
    const pattern = 'link' in source ? `^link:.*?${NEXT_LINK}` : `^${source.header}: *([^\\r]*)`;
    return `$(jq -Rn --arg p ${shellWord(pattern)} 'last(inputs | match($p; "i").captures[0].string) // null' "$head")`;
  },
  declare: (name, value) => `${name}=${value}`,
  assign: (name, value) => `${name}=${value}`,
  add: (name, amount) => `${name}=$((${name} + ${amount}))`,
  breakIf: (condition) => `[[ ${condition} ]] && break`,
  hasStatus: (codes) => `$count -gt 0 && $status =~ ^(${codes.join('|')})$`,
  isBlank: (name) => `$${name} =~ ^(null|false|\\"\\"${name === 'size' ? '|0' : ''})$`,
  isFlag: (name, value) => `$${name} =~ ^\\"?(${value}|${Number(value)})\\"?$`,
  // Arithmetic in a shell would run what a site sends, so jq makes a number of it first.
  keepCount: (name, value) => `((${name})) || ${name}=$(jq 'tonumber? // 0 | floor' <<< "${value}")`,
  reaches: (name, other) => `$${other} -gt 0 && $${name} -ge $${other}`,
  isSame: (name, other) => `$${name} == "$${other}"`,
  failIfShort: '((count >= total)) || { echo "Got $count of $total records" >&2; exit 1; }',
  pause: 'sleep 1',
  program: (before, loop, after) => [
    '# Needs bash and jq. Before 1.7, jq rounds long whole numbers.',
    '(',
    `answer=$(mktemp) head=$(mktemp); trap 'rm "$answer" "$head"' EXIT`,
    ...before,
    'while true; do',
    ...indented(loop),
    'done',
    ...after,
    ')',
  ],
};

function fetchLines({ method, url, headers, body }: Call): string[] {
  const pairs = headers.map(([name, value]) => `${literal(name)}: ${value},`);
  return [
    `const response = await fetch(${url}, {`,
    `  method: ${literal(method)},`,
    ...(pairs.length > 0 ? indented(['headers: {', ...indented(pairs), '},']) : []),
    ...(body === undefined ? [] : [`  body: ${body},`]),
    '});',
  ];
}

const jsPath = (keys: (string | number)[]): string =>
  `data${keys.map((key) => (typeof key === 'number' ? `?.at(${key})` : `?.[${literal(key)}]`)).join('')}`;

const script: Language = {
  literal,
  secret: (name) => `process.env.${name}`,
  variable: (name, spelling) =>
    spelling === 'url' ? `encodeURIComponent(${name})` : spelling === 'json' ? `JSON.stringify(${name})` : name,
  joined: (parts) => parts.join(' + '),
  once: (call) => [...fetchLines(call), 'console.log(await response.text());'],
  send: fetchLines,
  take: (keys) => [
    'if (!response.ok) throw new Error("The site answered " + response.status);',
    '// JavaScript rounds long whole numbers, so they are read as text.',
    String.raw`const text = (await response.text()).replace(/"(?:[^"\\]|\\.)*"|[\d.eE+-]+/g, (one) =>`,
    String.raw`  /^-?\d+$/.test(one) && !Number.isSafeInteger(Number(one)) ? JSON.stringify(one) : one);`,
    'const data = JSON.parse(text);',
    `const records = ${jsPath(keys)} ?? [];`,
    'const size = records.length;',
  ],
  print: 'for (const record of records) console.log(JSON.stringify(record));',
  read: (source) =>
    'keys' in source
      ? jsPath(source.keys)
      : 'link' in source
        ? `/${NEXT_LINK}/.exec(response.headers.get("link"))?.[1]`
        : `response.headers.get(${literal(source.header)})`,
  declare: (name, value) => `let ${name} = ${value};`,
  assign: (name, value) => `${name} = ${value};`,
  add: (name, amount) => `${name} += ${amount};`,
  breakIf: (condition) => `if (${condition}) break;`,
  hasStatus: (codes) => `count > 0 && [${codes.join(', ')}].includes(response.status)`,
  isBlank: (name) => `!${name}`,
  isFlag: (name, value) => `["${value}", "${Number(value)}"].includes(String(${name}))`,
  keepCount: (name, value) => `${name} ||= Number(${value} ?? 0);`,
  reaches: (name, other) => `${other} && ${name} >= ${other}`,
  isSame: (name, other) => `JSON.stringify(${name}) === JSON.stringify(${other})`,
  failIfShort: 'if (count < total) throw new Error("Got " + count + " of " + total + " records");',
  pause: 'await new Promise((resolve) => setTimeout(resolve, 1000));',
  program: (before, loop, after) => [...before, 'while (true) {', ...indented(loop), '}', ...after],
};

function requestsLines({ method, url, headers, body }: Call): string[] {
  const pairs = headers.map(([name, value]) => `${literal(name)}: ${value},`);
  const given = [
    `${literal(method)},`,
    `${url},`,
    ...(pairs.length > 0 ? ['headers={', ...indented(pairs, 4), '},'] : []),
    ...(body === undefined ? [] : [`data=(${body}).encode(),`]),
  ];
  return ['response = requests.request(', ...indented(given, 4), ')'];
}

/** With the modules that the code uses. */
function withImports(lines: string[]): string[] {
  const code = lines.join('\n').replace(/"(?:[^"\\]|\\.)*"/g, '');
  const modules = ['json', 'os', 'sys', 'time', 'urllib.parse', 'requests'].filter((name) =>
    new RegExp(`(?<![\\w.])${name}\\.`).test(code),
  );
  return [...modules.map((name) => `import ${name}`), '', ...lines];
}

const pythonPath = (keys: (string | number)[]): string =>
  keys.reduce<string>(
    (outer, key, at) =>
      typeof key === 'number' ? `${outer}[${key}]` : `${at > 0 ? `(${outer} or {})` : outer}.get(${literal(key)})`,
    'data',
  );

const python: Language = {
  literal,
  secret: (name) => `os.environ["${name}"]`,
  variable: (name, spelling) =>
    spelling === 'url'
      ? `urllib.parse.quote(str(${name}), safe="")`
      : spelling === 'json'
        ? `json.dumps(${name})`
        : spelling
          ? `str(${name})`
          : name,
  joined: (parts) => parts.join(' + '),
  once: (call) => withImports([...requestsLines(call), 'print(response.text)']),
  send: requestsLines,
  take: (keys) => [
    'response.raise_for_status()',
    'data = json.loads(response.content)',
    `records = ${pythonPath(keys)} or []`,
    'size = len(records)',
  ],
  print: 'for record in records: print(json.dumps(record, ensure_ascii=False))',
  read: (source) =>
    'keys' in source
      ? pythonPath(source.keys)
      : 'link' in source
        ? 'response.links.get("next", {}).get("url")'
        : `response.headers.get(${literal(source.header)})`,
  declare: (name, value) => `${name} = ${value}`,
  assign: (name, value) => `${name} = ${value}`,
  add: (name, amount) => `${name} += ${amount}`,
  breakIf: (condition) => `if ${condition}: break`,
  hasStatus: (codes) => `count > 0 and response.status_code in (${codes.join(', ')})`,
  isBlank: (name) => `not ${name}`,
  isFlag: (name, value) => `str(${name}).lower() in ("${value}", "${Number(value)}")`,
  keepCount: (name, value) => `${name} = ${name} or int(${value} or 0)`,
  reaches: (name, other) => `${other} and ${name} >= ${other}`,
  isSame: (name, other) => `${name} == ${other}`,
  failIfShort: 'if count < total: sys.exit(f"Got {count} of {total} records")',
  pause: 'time.sleep(1)',
  program: (before, loop, after) => withImports([...before, 'while True:', ...indented(loop, 4), ...after]),
};

function httrLines({ method, url, headers, body }: Call): string[] {
  const pairs = headers.map(([name, value]) => `    ${literal(name)} = ${value}`);
  const given = [
    literal(method),
    url,
    ...(pairs.length > 0 ? [`httr::add_headers(\n${pairs.join(',\n')}\n  )`] : []),
    ...(body === undefined ? [] : [`body = ${body}`, 'encode = "raw"']),
  ];
  return ['response <- httr::VERB(', ...indented(given).join(',\n').split('\n'), ')'];
}

const R_TEXT = 'httr::content(response, "text", encoding = "UTF-8")';
const rPath = (keys: (string | number)[]): string =>
  keys.reduce<string>(
    (outer, key) =>
      typeof key === 'string'
        ? `${outer}[[${literal(key)}]]`
        : key < 0
          ? `rev(${outer})[[${-key}]]`
          : `${outer}[[${key + 1}]]`,
    'data',
  );
const rJson = (name: string): string => `jsonlite::toJSON(${name}, auto_unbox = TRUE, null = "null", digits = NA)`;
const rText = (name: string): string => `format(${name}, scientific = FALSE, digits = 15)`;

const r: Language = {
  literal,
  secret: (name) => `Sys.getenv("${name}")`,
  variable: (name, spelling) =>
    spelling === 'url'
      ? `curl::curl_escape(${rText(name)})`
      : spelling === 'json'
        ? rJson(name)
        : spelling
          ? rText(name)
          : name,
  joined: (parts) => (parts.length > 1 ? `paste0(${parts.join(', ')})` : parts.join('')),
  once: (call) => [...httrLines(call), `cat(${R_TEXT})`],
  send: httrLines,
  take: (keys) => [
    'httr::stop_for_status(response)',
    `data <- jsonlite::parse_json(${R_TEXT}, bigint_as_char = TRUE)`,
    `records <- ${rPath(keys)}`,
    'size <- length(records)',
  ],
  print: `for (record in records) writeLines(${rJson('record')}, useBytes = TRUE)`,
  read: (source) =>
    'keys' in source
      ? rPath(source.keys)
      : 'link' in source
        ? `utils::strcapture(${literal(NEXT_LINK)}, paste0("", httr::headers(response)[["link"]]), list(url = ""))$url`
        : `httr::headers(response)[[${literal(source.header)}]]`,
  declare: (name, value) => `${name} <- ${value}`,
  assign: (name, value) => `${name} <- ${value}`,
  add: (name, amount) => `${name} <- ${name} + ${amount}`,
  breakIf: (condition) => `if (${condition}) break`,
  hasStatus: (codes) => `count > 0 && response$status_code %in% c(${codes.join(', ')})`,
  isBlank: (name) => (name === 'size' ? 'size == 0' : `all(unlist(${name}) %in% c(NA, "", "FALSE"))`),
  isFlag: (name, value) => `any(tolower(${name}) %in% c("${value}", "${Number(value)}"))`,
  keepCount: (name, value) => `if (${name} == 0) ${name} <- sum(as.numeric(${value}))`,
  reaches: (name, other) => `${other} > 0 && ${name} >= ${other}`,
  isSame: (name, other) => `identical(${name}, ${other})`,
  failIfShort: 'if (count < total) stop("Got ", count, " of ", total, " records")',
  pause: 'Sys.sleep(1)',
  program: (before, loop, after) => [...before, 'repeat {', ...indented(loop), '}', ...after],
};

export const LANGUAGES = { curl, fetch: script, Python: python, R: r };
