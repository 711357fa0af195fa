import { getRequest } from '../model/observation.ts';
import { childOf, withValue } from '../model/request-tree.ts';
import type { Secrets } from '../model/secrets.ts';
import { parametersOf } from '../model/secrets.ts';
import { holdsSecret } from '../model/words/secret-names.ts';
import type { Cookies } from '../politeness/cookies.ts';

/** Some forums repeat their session's cookie in every link, which would put it into each record's address. */
export class LinkSessions {
  readonly #cookies: Cookies;
  readonly #secrets: Secrets;
  /** The browser has a session of its own, which only the parameter's name gives away. */
  readonly #names = new Set<string>();

  constructor(cookies: Cookies, secrets: Secrets) {
    this.#cookies = cookies;
    this.#secrets = secrets;
  }

  without(url: string): string {
    const sessions = parametersOf(url).filter(([name, value]) => {
      if (!holdsSecret(name, value) || this.#secrets.given.has(value)) return false;
      if (this.#cookies.headerFor(url).includes(`=${value}`)) this.#names.add(name);
      return this.#names.has(name);
    });
    return sessions.reduce((request, [name]) => withValue(request, childOf('query', name), undefined), getRequest(url))
      .url;
  }
}
