import { DowserError, isRefusal } from '../../model/errors.ts';
import type { Exchange } from '../../model/observation.ts';
import { nameOf, wasAnswered } from '../../model/observation.ts';
import { statusError } from '../../politeness/status.ts';
import { couldCarryData, distance } from './kinship.ts';

function faultOfCall({ refusal, failure, response, request }: Exchange): DowserError | undefined {
  if (refusal) return new DowserError(refusal, { kind: 'refused' });
  if (failure) return new DowserError(failure, { kind: 'outage' });
  return response && response.status >= 400 ? statusError(request.method, response) : undefined;
}

/** What kept a page from its data: a call that could have carried some, was stopped or failed, and never got through. */
export function obstacleIn(exchanges: Exchange[], pageUrl: string): DowserError | undefined {
  const faults = exchanges.flatMap((exchange, index) => {
    const { request } = exchange;
    const isRetry = (later: Exchange): boolean =>
      wasAnswered(later) && distance(later.request, request) < 4 && nameOf(later.request) === nameOf(request);
    const fault = exchange.isWithheld ? undefined : faultOfCall(exchange);
    return fault && couldCarryData(exchange, pageUrl) && !exchanges.slice(index + 1).some(isRetry) ? fault : [];
  });
  // A page may ask for something optional that the site lacks, so any other fault says more.
  return faults.find(isRefusal) ?? faults.find(({ status }) => status !== 404) ?? faults[0];
}
