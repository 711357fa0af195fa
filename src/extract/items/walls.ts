import type { HttpResponse } from '../../model/observation.ts';
import { type Dom, isShownText } from '../formats/dom.ts';
import { CHALLENGE } from '../words/vocabulary.ts';

// A full page that mentions a CAPTCHA, or has a login box in its corner, is no wall.
const MOST_TEXTS = 60;
export const SIGN_IN_PAGE = 'a sign-in page';

/** What a page is that stands in the way of the one asked for; undefined if it is none. */
export function whatWall(dom: Dom): string | undefined {
  const texts = dom.nodes.filter((node) => isShownText(node) || node.parentNode?.nodeName === 'title');
  if (texts.length > MOST_TEXTS) return undefined;
  if (texts.some(({ nodeValue }) => CHALLENGE.test(nodeValue ?? ''))) return 'a page that blocks robots';
  return dom.nodes.some(({ attribs, hidden }) => attribs.type === 'password' && !hidden) ? SIGN_IN_PAGE : undefined;
}

export function isSignInAddress(url: string): boolean {
  return /\b(?:log-?[io]n|sign[-_]?in|sso|o?auth\w*|anmelden|connexion)\b/i.test(url.split('?')[0] as string);
}

/** A site may send a stranger to a sign-in page that asks only for an address, or offers other sites to sign in with. */
export function whatRedirectWall({ url, redirects = [] }: HttpResponse): string | undefined {
  return redirects.length > 0 && isSignInAddress(url) ? SIGN_IN_PAGE : undefined;
}
