import { UsageError } from '../../model/errors.ts';
import { asText, ExactNumber, type Json } from '../../model/json.ts';
import { NO_WORD, YES_WORD } from '../../model/words/vocabulary.ts';
import { fold } from '../formats/dom.ts';
import { dateReader } from './dates.ts';
import { NumberColumn, type NumberHints, scaled } from './numbers.ts';

/** What a value is read with, and where to note one that does not fit. */
export interface TypeScope extends NumberHints {
  base: string;
  misfits: string[];
}

const TYPE = /^(number|date|boolean|url|scale)(-or-null)?(?::(.*))?$/s;
const TYPE_NAMES = 'number, date, boolean, url or scale:FACTOR';

const isNumber = (value: Json): boolean => typeof value === 'number' || value instanceof ExactNumber;
const textOf = (value: Json): string => fold(asText(value ?? '')).trim();

export const isType = (text: string): boolean => TYPE.test(text.trim());

/** Whether a type needs its whole column to tell a decimal mark from a thousands mark. */
export const readsColumn = (type: string): boolean => /^(?:number(?:-or-null)?:?$|scale)/.test(type.trim());

/** Gives the values of one field their type. A blank becomes null. A value that does not fit stays as it was, and is noted. */
export class FieldType {
  readonly kind: string;
  /** For numbers. */
  readonly column = new NumberColumn();
  readonly #name: string;
  readonly #type: string;
  readonly #argument: string;
  readonly #givesNull: boolean;
  readonly #readDate: ReturnType<typeof dateReader> | undefined;

  constructor(name: string, type: string) {
    const [, kind, orNull, argument = ''] = TYPE.exec(type.trim()) ?? [];
    if (!kind) throw new UsageError(`There is no type "${type.split(':')[0]}"; choose ${TYPE_NAMES}.`);
    if (kind === 'number' && !/^[.,]?$/.test(argument))
      throw new UsageError(
        `The type number:${argument} is not known; write "number", or name the decimal mark as in "number:,".`,
      );
    if (kind === 'scale' && !/^-?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d\d?)?$/.test(argument))
      throw new UsageError(`The type scale:${argument} has no factor; write it as scale:0.01.`);
    if (kind === 'number' && argument) this.column.mark = argument as '.' | ',';
    this.kind = kind;
    this.#name = name;
    this.#type = type.trim();
    this.#argument = argument;
    this.#givesNull = Boolean(orNull);
    this.#readDate = kind === 'date' ? dateReader(argument) : undefined;
  }

  /** Shows it a value that is still to be converted. */
  note(value: Json, hints: NumberHints): void {
    if (Array.isArray(value)) for (const member of value) this.note(member, hints);
    else if (typeof value === 'string' && /^(?:number|scale)$/.test(this.kind)) this.column.note(textOf(value), hints);
  }

  convert(value: Json, scope: TypeScope): Json {
    if (Array.isArray(value)) return value.map((member) => this.convert(member, scope));
    const text = textOf(value);
    if (text === '') return null;
    const converted = this.#read(value, text, scope);
    const quoted = `${this.#name}: ${JSON.stringify(asText(value).slice(0, 60))}`;
    if (converted === 'either')
      scope.misfits.push(
        `${quoted} could have a decimal or a thousands mark (name the decimal mark with "number:." or "number:,")`,
      );
    else if (converted !== undefined || this.#givesNull) return converted ?? null;
    else scope.misfits.push(`${quoted} is not a ${this.kind === 'scale' ? 'number' : this.#type}`);
    return value;
  }

  #read(value: Json, text: string, { base, language }: TypeScope): Json | undefined {
    if (this.#readDate) return this.#readDate(text, language);
    if (this.kind === 'boolean') return YES_WORD.test(text) ? true : NO_WORD.test(text) ? false : undefined;
    if (this.kind === 'url')
      return URL.canParse(text, base || undefined) ? new URL(text, base || undefined).href : undefined;
    const number = isNumber(value) ? value : this.column.read(text);
    return this.kind === 'scale' && number !== undefined && number !== 'either'
      ? scaled(number, this.#argument)
      : number;
  }
}
