/** Text as one word for a POSIX shell, in which nothing is expanded. Control codes need bash or zsh. */
export function shellWord(text: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(text)) return text;
  if (!/\p{Cc}/u.test(text)) return `'${text.replaceAll("'", `'\\''`)}'`;
  const bytes = (code: string): string =>
    [...new TextEncoder().encode(code)].map((byte) => `\\x${byte.toString(16).padStart(2, '0')}`).join('');
  return `$'${text.replace(/[\p{Cc}'\\!]/gu, bytes)}'`;
}
