// Gives the records of a page's data the names that a person would, where the site's own say nothing.

import { boxOf } from '../../extract/formats/html-cells.ts';
import { fieldsOf } from '../../extract/lists/fields/learn-fields.ts';
import type { PageText } from '../../extract/page-text.ts';
import { wrappersIn } from '../../extract/shape/unwrap.ts';
import type { Plan } from '../../harvest/harvest.ts';
import { degreesIn, type Point } from '../../model/geo.ts';
import { asText, type JsonObject } from '../../model/json.ts';
import type { Exchange } from '../../model/observation.ts';
import type { Choice } from '../../network-sniffer/ranking/choice.ts';
import type { Recipe } from '../../recipe/schema.ts';

type Naming = Pick<Recipe['records'], 'unwrap' | 'rename' | 'within'>;
type Tile = [zoom: number, x: number, y: number];

const SAMPLE = 200;
/** A tile's zoom and place, as a path or as Google Maps packs them. */
const TILE = /\b(\d\d?)[/_-](\d+)[/_-](\d+)(?:@\dx)?(?:\.\w+)?(?:\?|$)|!1i(\d+)!2i(\d+)!3i(\d+)/;

function tilesOf({ dom }: PageText, traffic: Exchange[]): Tile[] {
  const pictures = dom.nodes.flatMap(({ nodeName, attribs }) => (nodeName === 'img' && attribs.src) || []);
  return [...pictures, ...traffic.map(({ request }) => request.url)].flatMap((url) => {
    const [zoom = 0, one = 0, other = 0] = TILE.exec(url)?.slice(1).filter(Boolean).map(Number) ?? [];
    // ArcGIS gives the row before the column.
    const [x, y] = /MapServer\/tile\//i.test(url) ? [other, one] : [one, other];
    return zoom > 0 && Math.max(x, y) < 2 ** zoom ? [[zoom, x, y] as Tile] : [];
  });
}

function isOnTile({ lat, lon }: Point, [zoom, x, y]: Tile): boolean {
  const north = Math.asinh(Math.tan((lat * Math.PI) / 180)) / Math.PI;
  return Math.floor(((lon + 180) / 360) * 2 ** zoom) === x && Math.floor(((1 - north) / 2) * 2 ** zoom) === y;
}

/** The two cells that are a place: in the one order in which they lie on the part of the earth that the map shows. */
function placeIn(records: JsonObject[], tiles: Tile[]): Naming['rename'] {
  const names = Object.keys(records[0] ?? {}).filter((name) => {
    const degrees = records.map((record) => degreesIn(record[name]));
    return /^column_/.test(name) && degrees.every((one) => one !== undefined) && degrees.some((one) => one % 1 !== 0);
  });
  const orders = names.flatMap((lat) => names.flatMap((lon) => (lat === lon ? [] : { lat, lon })));
  const [order, other] = orders.filter(({ lat, lon }) => {
    const points = records.map((record) => ({ lat: degreesIn(record[lat]), lon: degreesIn(record[lon]) }) as Point);
    return (
      points.every((point) => Math.abs(point.lat) <= 90 && Math.abs(point.lon) <= 180) &&
      points.some((point) => tiles.some((tile) => isOnTile(point, tile)))
    );
  });
  return other ? undefined : order;
}

/** A popup's HTML is laid out as a card of a list is, and gets the columns that such a list would. */
function partsOfPopups(records: JsonObject[], { records: { html = [] }, page }: Recipe): Naming['within'] {
  const [cell, other] = html;
  if (cell === undefined || other !== undefined) return undefined;
  const { fields } = fieldsOf([records.map((record) => boxOf(asText(record[cell] ?? ''), page))]);
  return Object.keys(fields).length > 1 ? { [cell]: fields } : undefined;
}

/** Selectors and the standard fields are written for the site's own names, and so may the user's other options be. */
export function withPlainNames(plan: Plan, text: PageText, traffic: Exchange[], choice: Choice): Plan {
  const { recipe, anchor } = plan;
  const { keepsNames, named = [] } = choice.constraints;
  if (choice.isSelective || choice.selection.kind || keepsNames) return plan;
  if (!anchor || anchor.isSingle || recipe.source === 'dom' || anchor.spec.xpath) return plan;
  const records = anchor.records.slice(0, SAMPLE);
  const unwrap = wrappersIn(records);
  const place = text.showsGraphic ? placeIn(records, tilesOf(text, traffic)) : undefined;
  const within = place && partsOfPopups(records, recipe);
  const rename = place && { ...place, ...(within && { popup: Object.keys(within)[0] as string }) };
  const hidden = [...unwrap, ...Object.values(rename ?? {})];
  if (named.some((one) => one.split(/[^\w$@-]+/).some((step) => hidden.includes(step)))) return plan;
  const naming: Naming = { ...(unwrap.length > 0 && { unwrap }), ...(rename && { rename }), ...(within && { within }) };
  return { ...plan, recipe: { ...recipe, records: { ...recipe.records, ...naming } } };
}
