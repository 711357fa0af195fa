// Pages that stand in the way of the one asked for.

import { DowserError } from '../../model/errors.ts';
import type { HttpResponse } from '../../model/observation.ts';
import { CHALLENGE } from '../../model/words/vocabulary.ts';
import type { Dom } from '../formats/dom.ts';
import { isShownText } from '../formats/dom.ts';

export type Wall = 'challenge' | 'sign-in';

// A full page that mentions a CAPTCHA, or has a login box in its corner, is no wall.
const MOST_TEXTS = 60;
const NAMES: Record<Wall, string> = { challenge: 'a page that blocks robots', 'sign-in': 'a sign-in page' };

export function wallIn(dom: Dom): Wall | undefined {
  const texts = dom.nodes.filter((node) => isShownText(node) || node.parentNode?.nodeName === 'title');
  if (texts.length > MOST_TEXTS) return undefined;
  if (texts.some(({ nodeValue }) => CHALLENGE.test(nodeValue ?? ''))) return 'challenge';
  return dom.nodes.some(({ attribs, hidden }) => attribs.type === 'password' && !hidden) ? 'sign-in' : undefined;
}

export function isSignInAddress(url: string): boolean {
  return /\b(?:log-?[io]n|sign[-_]?in|sso|o?auth\w*|anmelden|connexion)\b/i.test(url.split('?')[0] as string);
}

/** A site may send a stranger to a sign-in page that asks only for an address, or offers other sites to sign in with. */
export function redirectWallOf({ url, redirects = [] }: HttpResponse): Wall | undefined {
  return redirects.length > 0 && isSignInAddress(url) ? 'sign-in' : undefined;
}

/** `subject` is the start of the message, such as "GET /items shows". */
export function wallError(subject: string, kind: Wall, advice = "ask the site's owner for access"): DowserError {
  return new DowserError(`${subject} ${NAMES[kind]}; ${advice}.`, { kind });
}
