import type { Writable } from 'node:stream';
import { codeOf, DowserError } from '../model/errors.ts';
import { checkDistinct, type Destination, FileDestination, StreamDestination } from '../output/destination.ts';
import { describeFileError } from '../output/file-errors.ts';
import { type Format, formatFor, writerFor } from '../output/formats.ts';
import { formatRecipe } from '../recipe/yaml.ts';
import type { Report } from './report.ts';
import { IncompleteError, type Run } from './run.ts';

export interface DeliveryOptions {
  /** A file, or a stream, which is left open. Default: standard output. */
  output?: string | Writable;
  /** Default: by the file's extension, else JSON Lines. */
  format?: Format;
  /** A file for the report, written for every outcome. */
  report?: string;
  /** A file for the recipe. */
  saveRecipe?: string;
}

export interface Delivery {
  report: Report;
  /** Where the records and the recipe went. A partial run's go beside an existing file, not over it. */
  outputFile?: string;
  recipeFile?: string;
  /** The reader of the output closed it, as `head` does. */
  readerLeft: boolean;
  /** What went wrong, where the run is not complete. */
  cause?: unknown;
}

async function writeRecords(run: Run, destination: Destination, format: Format): Promise<unknown> {
  const writer = writerFor(format, destination);
  try {
    let cause: unknown;
    try {
      for await (const record of run) await writer.add(record);
    } catch (error) {
      if (!(error instanceof IncompleteError)) throw error;
      cause = error.cause;
    }
    if (run.report.status === 'complete' || run.report.records > 0) await writer.finish();
    await destination.flush();
    return cause;
  } finally {
    await writer.dispose?.();
  }
}

export async function writeReport(file: FileDestination, report: Report): Promise<void> {
  await file.write(`${JSON.stringify(report, null, 2)}\n`);
  await file.commit();
}

/** Drains a run into files or a stream. An existing file is replaced only by a complete run's. */
export async function deliver(run: Run, options: DeliveryOptions = {}): Promise<Delivery> {
  const { output = process.stdout } = options;
  const paths = [output, options.saveRecipe, options.report].map((path) =>
    typeof path === 'string' ? path : undefined,
  );
  const format = formatFor(paths[0], options.format);
  checkDistinct(paths);
  const files: (FileDestination | undefined)[] = [];
  try {
    for (const path of paths) files.push(path === undefined ? undefined : await FileDestination.open(path));
    const [outputFile, recipeFile, reportFile] = files;
    const { report } = run;
    const delivery: Delivery = { report, readerLeft: false };
    try {
      delivery.cause = await writeRecords(run, outputFile ?? new StreamDestination(output as Writable), format);
      const keep = (file: FileDestination): Promise<string> =>
        report.status === 'complete' ? file.commit() : file.commitBeside();
      const hasResult = report.status === 'complete' || report.status === 'partial';
      if (hasResult && outputFile) delivery.outputFile = await keep(outputFile);
      if (hasResult && recipeFile && run.recipe) {
        await recipeFile.write(formatRecipe(run.recipe));
        delivery.recipeFile = await keep(recipeFile);
      }
    } catch (error) {
      if (error instanceof DowserError || !codeOf(error)) throw error;
      delivery.readerLeft = codeOf(error) === 'EPIPE';
      delivery.cause = error;
      report.status = delivery.readerLeft ? 'partial' : 'failed';
      report.reason = delivery.readerLeft
        ? 'The reader of the output closed it before the end.'
        : `The output could not be written (${describeFileError(error)}); make room or choose another place.`;
    }
    if (reportFile) await writeReport(reportFile, report);
    return delivery;
  } finally {
    for (const file of files) await file?.discard();
  }
}
