const CONTROL = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Text with its control codes spelt out as `\u001b`, so that a terminal shows them instead of obeying them. */
export function printable(text: string, keep = ''): string {
  return text.replace(CONTROL, (code) =>
    keep.includes(code) ? code : `\\u${code.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/**
 * Text that a CI runner will not obey, as GitHub's does `##[error]` anywhere in a line and `::error::` at its start.
 * The escapes are JSON's, so JSON keeps its values.
 */
export function withoutCommands(text: string): string {
  return text.replace(/(?<=##\w{0,8})\[/g, '\\u005b').replace(/(?<=^[^\S\n]*):(?=:)/gm, '\\u003a');
}

/** Text that Markdown shows as it is. Only marks that could mean something are escaped, so that it still reads as plain text. */
export function asMarkdown(text: string): string {
  return printable(text).replace(
    /[\\`*[\]<>&|~#$@!]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|:(?=\/\/|(?!\d+:)\w+:)|(?<=\bwww)\./gu,
    '\\$&',
  );
}
