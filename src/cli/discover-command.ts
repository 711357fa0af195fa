import type { Discovery } from '../discover/discover.ts';
import { DowserError } from '../model/errors.ts';
import { checkDistinct, type FileDestination } from '../output/destination.ts';
import { printable } from '../output/printable.ts';
import { Transaction } from '../output/transaction.ts';
import { saveRecipe } from '../run/delivery/save-recipe.ts';
import { optionsTakenBy } from '../run/options/options.ts';
import { EXIT, giveUp, guarded, show, untilEnter } from './carry-out.ts';
import type { Flags } from './flags.ts';

const EXPORTS = {
  html: (found: Discovery) => found.html(),
  openapi: (found: Discovery) => found.openApi(),
  har: (found: Discovery) => found.har(),
  typesFile: (found: Discovery) => found.types(),
};

type Export = keyof typeof EXPORTS;

async function textOf({ json, map }: Discovery, flags: Flags): Promise<string> {
  if (flags.json) return printable(json(), '\n');
  return (await import('./map-view.ts')).viewOf(map, process.stdout.columns || 160);
}

function whyNoRecipe({ map }: Discovery): DowserError {
  return new DowserError(
    map.source
      ? 'No recipe was saved, as the recording does not show how to get the list from its first page; run "dowser scrape" on the page with --save-recipe.'
      : 'No recipe was saved, as no list was found; name one with --want.',
  );
}

export function discoverCommand(source: string, flags: Flags): Promise<number> {
  return guarded(flags, async (messages, signal) => {
    const { discover } = await import('../discover/discover.ts');
    const names = (Object.keys(EXPORTS) as Export[]).filter((name) => flags[name] !== undefined);
    checkDistinct([source, flags.saveRecipe, ...names.map((name) => flags[name])]);
    const files = new Transaction();
    const opened = new Map<Export, FileDestination>();
    try {
      for (const name of names) opened.set(name, await files.open(flags[name] as string));
      // A place that cannot be written is found before any request.
      if (flags.saveRecipe !== undefined) await files.open(flags.saveRecipe);
      const options = optionsTakenBy('discover', { ...flags, log: messages.log, signal });
      const found = await (flags.headed
        ? untilEnter((until) => discover(source, { ...options, until }))
        : discover(source, options));
      const written: string[] = [];
      for (const [name, file] of opened)
        written.push(await file.write(EXPORTS[name](found)).then(() => files.put(file)));
      if (flags.saveRecipe !== undefined && found.recipe)
        written.push(await saveRecipe(found.recipe, flags.saveRecipe, files));
      await files.commit();
      for (const path of written) messages.log.info(`Wrote ${path}`);
      if (!written.includes('-')) await show(await textOf(found, flags));
      // Standard output has had its JSON.
      if (flags.saveRecipe && !found.recipe) return giveUp(whyNoRecipe(found), { ...flags, json: false }, messages);
      return EXIT.complete;
    } finally {
      await files.close();
    }
  });
}
