// Finding a key in the user's address that neither its name nor its look gives away.

import { Payload } from '../../extract/formats/payload.ts';
import type { Context } from '../../harvest/context.ts';
import { orNothing } from '../../model/errors.ts';
import { getRequest, type HttpRequest, type HttpResponse, succeeded } from '../../model/observation.ts';
import { childOf, withValue } from '../../model/request-tree.ts';
import { isPagingName } from '../../model/words/position-names.ts';
import { looksRandom, mayNameSecret, suspectsInPath, TELLS_OF_KEY } from '../../model/words/secret-names.ts';
import { send } from '../../politeness/http-client.ts';

const MOST_TRIES = 3;
const LONGEST_ERROR = 500;

/** Another value of the same form, so that the address still has its route. */
const altered = (value: string): string =>
  value.replace(/[a-z\d](?=[^a-z\d]*$)/i, (last) => (last === '0' ? '1' : '0'));

/** A wrong id is "not found", and a wrong key is refused. Object stores and pages answer 403 for what they do not have. */
function refusesKey(response: HttpResponse, isData: boolean): boolean {
  const { text, contentType } = Payload.of(response);
  if (response.status === 401 || (response.status === 403 && isData && !contentType.includes('xml'))) return true;
  return text.length < LONGEST_ERROR && TELLS_OF_KEY.test(text) && (!succeeded(response) || /error/i.test(text));
}

/** Asks again without each value that could be a key. One that the site will not answer without is one. */
export async function noteAddressKeys(url: string, isData: boolean, { gate, secrets }: Context): Promise<void> {
  const ask = (request: HttpRequest): Promise<HttpResponse | undefined> =>
    orNothing(send(gate, request, { cookies: gate.newCookies(), mostRetries: 0, followRedirects: false }));
  const inQuery = [...(isData ? new URL(url).searchParams : [])].filter(
    ([name, value]) => !secrets.given.has(value) && !isPagingName(name) && (mayNameSecret(name) || looksRandom(value)),
  );
  for (const [name, value] of inQuery.slice(0, MOST_TRIES)) {
    const response = await ask(withValue(getRequest(url), childOf('query', name), undefined));
    if (response?.status === 401 || response?.status === 403) secrets.addGiven(value, name);
  }
  for (const value of suspectsInPath(url)
    .filter((one) => secrets.suspects.has(one))
    .slice(0, MOST_TRIES)) {
    const response = await ask(getRequest(url.replace(value, altered)));
    if (response && refusesKey(response, isData)) secrets.addGiven(value, 'key');
    if (response) secrets.suspects.delete(value);
  }
}
