// What stands above a list is its lead only if it is one more of the rows.

import { expect, test } from '@playwright/test';
import { parse } from 'dowser';
import { plants } from '../../fixtures/plants.ts';

const data = plants(12);
const read = (main: string) =>
  parse(`<h1>Plants</h1><main>${main}</main>`, { baseUrl: 'https://nursery.test/' }).records();

test("a link in a table's header makes no lead of it", () => {
  const names = 'Alder Birch Cedar Damson Elm Fir Gorse Hazel Ivy Juniper Kale Larch'.split(' ');
  const link = (name: string) => `<a href="/wiki/${name}">${name}</a>`;
  const rows = names.map(
    (name, at) =>
      `<tr><td>${at % 3 ? link(name) : name}</td><td>${at ? '' : `(${link('a')}) `}${at}–1</td><td>${link(names[11 - at])}</td><td>${at}</td></tr>`,
  );
  const head =
    '<tr><th>Plant</th><th><abbr title="Depth of sowing"><a href="/wiki/Sowing#Deep">Depth</a></abbr></th><th>Partner</th><th>Bed</th></tr>';
  expect(read(`<table>${head}${rows.join('')}</table>`)).toHaveLength(12);
});

test('where the rows differ only in their query, a lead has their path', () => {
  const rows = data.map(
    ({ name, id }) =>
      `<li><h3><a href="/plant.html?id=${id}">${name}</a></h3><p>Grown in bed ${id}, by the wall</p></li>`,
  );
  const withLead = (path: string) =>
    read(
      `<div><div><a href="${path}?id=99"><h2>Borage</h2></a></div><span>Grown in bed 99, by the gate</span></div><ul>${rows.join('')}</ul>`,
    );
  expect([withLead('/plant.html').length, withLead('/index.html').length]).toEqual([13, 12]);
});
