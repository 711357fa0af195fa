import { hash } from 'node:crypto';
import type { HttpResponse } from './observation.ts';

export interface SavedPage {
  /** Its position in the list, as JSON. */
  position: string;
  response: HttpResponse;
}

/** The pages that earlier runs fetched. `query` names a list, and `place` a page of it. */
export interface PageMemory {
  /** When the run that is being resumed began. */
  readonly startedAt: number;
  /** Starting again costs little, so any change to the list is a reason to. */
  readonly isStrict: boolean;
  /** The first and the last page that the unfinished run has of a list. */
  endsOf(query: string): SavedPage[];
  forget(query: string): void;
  /** The answer that the unfinished run got when it asked for this page for the same time. */
  replay(query: string, place: string): HttpResponse | undefined;
  /** A finished run's answer, if it has an ETag or a Last-Modified. */
  validated(query: string, place: string): HttpResponse | undefined;
  keep(query: string, place: string, number: number, page: SavedPage): void;
}

/** The name of a query or a place, which may be long or hold a secret. */
export const nameInState = (text: string): string => hash('sha1', text, 'base64');
