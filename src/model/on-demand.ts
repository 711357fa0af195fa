import { createRequire } from 'node:module';

const load = createRequire(import.meta.url);

/** A package that is loaded when it is first used. Most runs need no parser but JSON's, and the others are slow to load. */
export function onDemand<Package, Ready = Package>(
  name: string,
  prepare: (loaded: Package) => Ready = (loaded) => loaded as unknown as Ready,
): () => Ready {
  let ready: Ready | undefined;
  return () => {
    ready ??= prepare(load(name));
    return ready;
  };
}
