// Which of a field's values are links to files.

/** With a scheme, a path, a query or an extension; or one word with a digit, as an id is. */
const LINK = /^[a-z][a-z\d+.-]+:\S|^[./]*\/|\S\/\S|\S\?\S|\S\.(?=\d*[a-z])[a-z\d]{1,12}$|^(?=\S*\d)\S+$/i;
/** Such as "n/a" and "N.A". */
const ABBREVIATION = /^\p{L}[./]\p{L}\.?$/u;

/** A cell such as "None" would do as a relative link too, but a word is never asked for: it might name an action. */
export const isLinkText = (text: string): boolean => LINK.test(text.trim()) && !ABBREVIATION.test(text.trim());

/** What a browser sends as the Referer: the page to its own origin, and to others no more than that origin. */
export function refererFor(link: string, page: string): string | undefined {
  if (!/^https?:/.test(page) || (page.startsWith('https:') && !link.startsWith('https:'))) return undefined;
  const { origin, pathname, search } = new URL(page);
  return link.startsWith(`${origin}/`) ? origin + pathname + search : `${origin}/`;
}
