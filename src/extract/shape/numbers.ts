// Reads numbers as people write them. "1.200" is two numbers, so a column is read as a whole.

import { asText, type Json, numberFrom } from '../../model/json.ts';
import { withCents, withoutCurrency } from './money.ts';

export type DecimalMark = '.' | ',';

/** What is known of a number beside its text. */
export interface NumberHints {
  language?: string;
  /** It is from an API, where bare digits and a point are a machine's. */
  isData?: boolean;
}

function formFor(point: string, group: string): RegExp {
  // Thousands marks count only in their proper places, or "1,5" would pass for fifteen.
  return new RegExp(
    `^(\\d*|[1-9]\\d{0,2}(?:${group}\\d{3})+|[1-9]\\d?(?:,\\d\\d)+,\\d{3})(?:${point}(\\d+|[-–]{1,2}))?(e[+-]?\\d+)?$`,
    'i',
  );
}

const FORMS = { '.': formFor('\\.', "[, '’]"), ',': formFor(',', "[. '’]") };

/** Undefined for text that is no number with this decimal mark. */
export function readNumber(text: string, mark: DecimalMark): Json | undefined {
  const inBrackets = /^\((.*)\)$/.exec(text)?.[1];
  const [, before = '', unsigned = ''] = /^([-−+]?) ?(.*)$/s.exec(inBrackets ?? text) ?? [];
  const bare = withoutCurrency(unsigned);
  const [, after = '', digits = ''] =
    /^([-−+]?)(.*)$/s.exec(bare === unsigned ? bare.replace(/ ?%$/, '') : withCents(bare, mark)) ?? [];
  const [, whole, fraction = '', exponent = ''] = FORMS[mark].exec(digits) ?? [];
  if (whole === undefined || !/\d/.test(whole + fraction) || (before && after)) return undefined;
  const sign = inBrackets || /[-−]/.test(before + after) ? '-' : '';
  return numberFrom(
    `${sign}${whole.replace(/\D/g, '').replace(/^0+/, '') || 0}${/\d/.test(fraction) ? `.${fraction}` : ''}${exponent}`,
  );
}

/** The decimal mark that a text shows; `either` if it is another number with each; undefined if it makes no difference. */
function markIn(text: string): DecimalMark | 'either' | undefined {
  if (!/[.,]/.test(text)) return undefined;
  const byPoint = readNumber(text, '.');
  const byComma = readNumber(text, ',');
  if (byPoint === undefined || byComma === undefined)
    return byPoint !== undefined ? '.' : byComma !== undefined ? ',' : undefined;
  return asText(byPoint) === asText(byComma) ? undefined : 'either';
}

function markOfLanguage(language: string | undefined): DecimalMark | undefined {
  const tag = /^[a-z]{2,3}(?:-[a-z]{2}\b)?/i.exec(language?.replace('_', '-') ?? '')?.[0];
  if (!tag || Intl.NumberFormat.supportedLocalesOf(tag).length === 0) return undefined;
  return new Intl.NumberFormat(tag, { numberingSystem: 'latn' }).format(1.5).includes(',') ? ',' : '.';
}

/** Finds out which mark one column writes its decimals with. */
export class NumberColumn {
  mark: DecimalMark | undefined;
  /** While the mark is not known: the values that could be either, and those that show one. */
  readonly #unsure: string[] = [];
  readonly #shown = { '.': 0, ',': 0 };
  #hasWholeNumbers = false;
  #hints: NumberHints = {};

  /** The mark that most of its values show. */
  get shownMark(): DecimalMark | undefined {
    const { '.': points, ',': commas } = this.#shown;
    return this.mark ?? (commas > points ? ',' : points > 0 ? '.' : undefined);
  }

  get isUnsure(): boolean {
    return this.shownMark === undefined && this.#unsure.length > 0;
  }

  note(text: string, hints: NumberHints): void {
    if (this.mark) return;
    const mark = markIn(text);
    this.#hints = hints;
    if (mark === 'either' && this.#unsure.length < 1000) this.#unsure.push(text);
    else if (mark && mark !== 'either') this.#shown[mark]++;
    this.#hasWholeNumbers ||= mark === undefined && /^\D*\d{1,3}\D*$/.test(text);
  }

  /** Decides by the values so far. `ofOthers` is the mark that the record's other columns have shown. */
  settle(ofOthers?: DecimalMark): void {
    const shown = this.shownMark;
    if (this.mark || (!shown && this.#unsure.length === 0)) return;
    // One slip of the keyboard must not turn a column against its page's language.
    const isSlip =
      shown &&
      this.#shown[shown] === 1 &&
      this.#unsure.length > 1 &&
      (markOfLanguage(this.#hints.language) ?? shown) !== shown;
    this.mark = isSlip ? undefined : (shown ?? this.#likelyMark(ofOthers));
  }

  #likelyMark(ofOthers: DecimalMark | undefined): DecimalMark | undefined {
    const unsure = this.#unsure;
    const { language, isData } = this.#hints;
    const [written] = /(?<=\d)[.,](?=\d)/.exec(unsure[0] as string) ?? [];
    const [asThousands, ofLanguage] = [written === '.' ? ',' : '.', markOfLanguage(language)] as const;
    const isMoney = unsure.every((text) => withoutCurrency(text) !== text);
    // A third decimal of money that is always 0 would say nothing.
    if (isMoney && unsure.every((text) => /0\D*$/.test(text))) return asThousands;
    if (isData && unsure.every((text) => /^-?\d+\.\d+$/.test(text)))
      return ofLanguage === ',' && ofOthers !== '.' ? undefined : '.';
    const areThousands = isMoney || (written === ',' && this.#hasWholeNumbers);
    return (isData ? undefined : ofOthers) ?? ofLanguage ?? (areThousands ? asThousands : undefined);
  }

  /** Gives `either` for a value that the column's mark would have to decide. */
  read(text: string): Json | 'either' | undefined {
    if (this.mark) return readNumber(text, this.mark);
    const mark = markIn(text);
    return mark === 'either' ? mark : readNumber(text, mark ?? '.');
  }
}

/** A product in decimal digits, as 1999 times 0.01 is not 19.99 in binary. */
export function scaled(number: Json, factor: string): Json | undefined {
  const parts = [asText(number), factor].map((text) => {
    const [, whole = '', fraction = '', exponent = '0'] = /^(-?\d*)\.?(\d*)(?:e([+-]?\d{1,3}))?$/i.exec(text) ?? [];
    return { digits: BigInt(`${whole.replace(/^-?$/, '$&0')}${fraction}`), places: fraction.length - Number(exponent) };
  });
  const product = parts.reduce((all, { digits }) => all * digits, 1n);
  const places = parts.reduce((all, one) => all + one.places, 0);
  const digits = `${product < 0n ? -product : product}`.padStart(places + 1, '0') + '0'.repeat(Math.max(0, -places));
  const text = places > 0 ? `${digits.slice(0, -places)}.${digits.slice(-places)}`.replace(/\.?0+$/, '') : digits;
  return numberFrom(`${product < 0n ? '-' : ''}${text.replace(/^0+(?=\d)/, '')}`);
}
