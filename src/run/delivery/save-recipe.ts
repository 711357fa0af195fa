// Writing a recipe's file without losing one that a person has edited.

import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { holdsData, markedName, partialName } from '../../output/destination.ts';
import type { Transaction } from '../../output/transaction.ts';
import type { AnyRecipe } from '../../recipe/schema.ts';
import { formatRecipe } from '../../recipe/yaml.ts';

const SEAL = /^# Unedited if this is its checksum: (\w+)\n/m;
const checksumOf = (text: string): string => hash('sha1', text).slice(0, 12);

/** Whether a file has anything in it that Dowser is not known to have written. */
async function mayBeEdited(path: string, replacement: string): Promise<boolean> {
  if (!(await holdsData(path))) return false;
  // Git may have changed the line ends.
  const text = (await readFile(path, 'utf8')).replaceAll('\r\n', '\n');
  const body = text.replace(SEAL, '');
  return body !== replacement && SEAL.exec(text)?.[1] !== checksumOf(body);
}

/** Readies a recipe's file, and gives the path that it will have: `shop.new.yaml` if `shop.yaml` has been edited. */
export async function saveRecipe(
  recipe: AnyRecipe,
  path: string,
  files: Transaction,
  isComplete = true,
): Promise<string> {
  const text = formatRecipe(recipe);
  let target = !isComplete && (await holdsData(path)) ? partialName(path) : path;
  while (await mayBeEdited(target, text)) target = markedName(target, 'new');
  const file = await files.open(target);
  await file.write(text.replace('\n', `\n# Unedited if this is its checksum: ${checksumOf(text)}\n`));
  return files.put(file);
}
