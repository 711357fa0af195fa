// The XML of a workbook, apart from its cells. ECMA-376 fixes the order of the elements.

import { escapedForRegExp } from '../model/names.ts';

const SCHEMAS = 'http://schemas.openxmlformats.org';
const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;
const NAMESPACES = `xmlns="${SCHEMAS}/spreadsheetml/2006/main" xmlns:r="${RELATIONS}"`;
const DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', '\r': '&#13;' };

export const SHEET_NAME = 'records';
export const SHEET = 'xl/worksheets/sheet1.xml';
export const SHEET_LINKS = 'xl/worksheets/_rels/sheet1.xml.rels';
export const SHEET_TOP = `${DECLARATION}<worksheet ${NAMESPACES}><dimension ref=`;
/** With a fixed date, the same data gives the same bytes. */
export const FIXED_DATE = new Date(2000, 0, 1);
/** The places of the cell formats below. */
export const STYLES = { heading: 1, link: 2, day: 3, time: 4 };

export const xmlText = (text: string): string => text.replace(/[&<>"\r]/g, (mark) => ESCAPES[mark] as string);

function relationships(targets: [type: string, target: string][]): string {
  const all = targets.map(
    ([type, target], index) =>
      `<Relationship Id="rId${index + 1}" Type="${RELATIONS}/${type}" Target="${xmlText(target)}"${type === 'hyperlink' ? ' TargetMode="External"' : ''}/>`,
  );
  return `${DECLARATION}<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${all.join('')}</Relationships>`;
}

const override = (part: string, type: string): string =>
  `<Override PartName="/${part}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`;
const font = (marks: string, colour = ''): string =>
  `<font>${marks}<sz val="11"/>${colour}<name val="Calibri"/></font>`;
/** For headings and for links. */
const FONTS = font('<b/>') + font('', '<color rgb="FF0563C1"/>');
const format = (fontId: number, numFmtId = 0): string =>
  `<xf numFmtId="${numFmtId}" fontId="${fontId}" fillId="0" borderId="0" xfId="0" applyFont="1" applyNumberFormat="1"/>`;

export const FIXED_PARTS: Record<string, string> = {
  '[Content_Types].xml': [
    `${DECLARATION}<Types xmlns="${SCHEMAS}/package/2006/content-types">`,
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>',
    '<Default Extension="xml" ContentType="application/xml"/>',
    override('xl/workbook.xml', 'sheet.main'),
    override('xl/styles.xml', 'styles'),
    override(SHEET, 'worksheet'),
    '</Types>',
  ].join(''),
  '_rels/.rels': relationships([['officeDocument', 'xl/workbook.xml']]),
  'xl/workbook.xml': `${DECLARATION}<workbook ${NAMESPACES}><bookViews><workbookView/></bookViews><sheets><sheet name="${SHEET_NAME}" sheetId="1" r:id="rId1"/></sheets></workbook>`,
  'xl/_rels/workbook.xml.rels': relationships([
    ['worksheet', 'worksheets/sheet1.xml'],
    ['styles', 'styles.xml'],
  ]),
  'xl/styles.xml': [
    `${DECLARATION}<styleSheet ${NAMESPACES}>`,
    '<numFmts count="2"><numFmt numFmtId="164" formatCode="yyyy-mm-dd"/><numFmt numFmtId="165" formatCode="yyyy-mm-dd hh:mm:ss"/></numFmts>',
    `<fonts count="3">${font('')}${FONTS}</fonts>`,
    '<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>',
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>',
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>',
    `<cellXfs count="5">${format(0)}${format(1)}${format(2)}${format(0, 164)}${format(0, 165)}</cellXfs>`,
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>',
    '</styleSheet>',
  ].join(''),
};

/** For each part of a workbook that lists its sheets: the tag that ends the list, and a further sheet's entry. */
export function entriesOfSheet(name: string, number: number): Record<string, [end: string, entry: string]> {
  const id = `sheet${number}`;
  return {
    '[Content_Types].xml': ['</Types>', override(`xl/worksheets/${id}.xml`, 'worksheet')],
    'xl/workbook.xml': ['</sheets>', `<sheet name="${xmlText(name)}" sheetId="${number}" r:id="${id}"/>`],
    'xl/_rels/workbook.xml.rels': [
      '</Relationships>',
      `<Relationship Id="${id}" Type="${RELATIONS}/worksheet" Target="worksheets/${id}.xml"/>`,
    ],
  };
}

/** Another workbook's styles with ours added, and our sheet as it must then name them. Undefined if they are not as usual. */
export function withOwnStyles(given: string, sheet: string): { styles: string; sheet: string } | undefined {
  if (given === FIXED_PARTS['xl/styles.xml']) return { styles: given, sheet };
  let styles = given;
  /** Gives the place of the first, which is NaN if there is no such list. */
  const add = (list: string, item: string, items: string): number => {
    styles = styles.replace(new RegExp(`<${list}\\b[^<>]*>(.*?)</${list}>`, 's'), (whole, inner: string) =>
      inner.includes(items) ? whole : `<${list}>${inner}${items}</${list}>`,
    );
    const [, before] = new RegExp(`<${list}\\b(.*?)${escapedForRegExp(items)}`, 's').exec(styles) ?? [];
    return before === undefined ? Number.NaN : before.split(new RegExp(`<${item}[ />]`)).length - 1;
  };
  const bold = add('fonts', 'font', FONTS);
  // 14 and 22 are the built-in formats for a day and a time.
  const first = add('cellXfs', 'xf', format(bold) + format(bold + 1) + format(0, 14) + format(0, 22));
  if (Number.isNaN(bold + first)) return undefined;
  return { styles, sheet: sheet.replace(/(?<=<c r="\w+" s=")\d(?=")/g, (own) => `${first + Number(own) - 1}`) };
}

/** The first row stays in view. */
export function sheetStart(range: string | undefined, widths: number[]): string {
  const columns = widths.map(
    (width, index) => `<col min="${index + 1}" max="${index + 1}" width="${width}" customWidth="1"/>`,
  );
  return [
    `${SHEET_TOP}"${range ?? 'A1'}"/>`,
    '<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>',
    range ? `<cols>${columns.join('')}</cols>` : '',
    '<sheetData>',
  ].join('');
}

/** A link is a relationship, so that no cell is a formula. */
export function sheetEnd(range: string | undefined, links: [cell: string, url: string][]): string {
  const anchors = links.map(([cell], index) => `<hyperlink ref="${cell}" r:id="rId${index + 1}"/>`);
  return `</sheetData>${range ? `<autoFilter ref="${range}"/>` : ''}${links.length > 0 ? `<hyperlinks>${anchors.join('')}</hyperlinks>` : ''}</worksheet>`;
}

export const linkTargets = (links: [cell: string, url: string][]): string =>
  relationships(links.map(([, url]) => ['hyperlink', url]));
