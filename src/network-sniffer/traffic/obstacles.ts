import { type DowserError, RefusedError, TransientError } from '../../model/errors.ts';
import { type Exchange, nameOf, wasAnswered } from '../../model/observation.ts';
import { isTransientStatus, retryAfter, statusError } from '../../politeness/status.ts';
import { couldCarryData, distance } from './kinship.ts';

/** Something that kept a page from getting its data. */
export interface Obstacle {
  error: DowserError;
  /** Trying again may get past it, after this many milliseconds at the least. */
  passesAfter?: number;
  /** Dowser itself held a request back. */
  isWithheld?: boolean;
}

/** The first of these calls that could have carried data and was stopped or failed, unless the page made it good. */
export function obstacleIn(exchanges: Exchange[], pageUrl: string): Obstacle | undefined {
  const obstacles = exchanges.flatMap((exchange, index): Obstacle[] => {
    const { refusal, failure, response, request } = exchange;
    const isMadeGood = exchanges
      .slice(index + 1)
      .some(
        (later) =>
          wasAnswered(later) && distance(later.request, request) < 4 && nameOf(later.request) === nameOf(request),
      );
    if (!couldCarryData(exchange, pageUrl) || isMadeGood || exchange.isWithheld) return [];
    if (refusal) return [{ error: new RefusedError(refusal) }];
    if (failure) return [{ error: new TransientError(failure), passesAfter: 0 }];
    if (!response || response.status < 400) return [];
    const error: DowserError = statusError(request.method, response);
    return [{ error, ...(isTransientStatus(response.status) && { passesAfter: retryAfter(response.headers) }) }];
  });
  return obstacles.find(({ error }) => error instanceof RefusedError) ?? obstacles[0];
}
