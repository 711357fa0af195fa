// Finding a key in the user's address that neither its name nor its look gives away.

import type { Context } from '../../harvest/context.ts';
import { orNothing } from '../../model/errors.ts';
import { getRequest } from '../../model/observation.ts';
import { childOf, withValue } from '../../model/request-tree.ts';
import { isPagingName } from '../../model/words/position-names.ts';
import { looksRandom, mayNameSecret } from '../../model/words/secret-names.ts';
import { send } from '../../politeness/http-client.ts';

const MOST_TRIES = 3;

/** Asks an API again without each parameter that could be a key. One that it will not answer without is one. */
export async function noteAddressKeys(url: string, { gate, secrets }: Context): Promise<void> {
  const suspects = [...new URL(url).searchParams].filter(
    ([name, value]) => !secrets.given.has(value) && !isPagingName(name) && (mayNameSecret(name) || looksRandom(value)),
  );
  for (const [name, value] of suspects.slice(0, MOST_TRIES)) {
    const request = withValue(getRequest(url), childOf('query', name), undefined);
    const response = await orNothing(send(gate, request, { cookies: gate.newCookies(), mostRetries: 0 }));
    if (response?.status === 401 || response?.status === 403) secrets.addGiven(value, name);
  }
}
