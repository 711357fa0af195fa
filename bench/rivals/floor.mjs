// The least that any scraper could do: it is told the endpoint and the best page size, and asks 8 pages at once.
const [endpoint, size, total] = process.argv.slice(2);
const pages = [];
let next = 0;
const lane = async () => {
  for (let page = next++; page * size < total; page = next++)
    pages[page] = (await (await fetch(`${endpoint}?size=${size}&page=${page + 1}`)).json()).plants;
};
await Promise.all(Array.from({ length: 8 }, lane));
process.stdout.write(
  pages
    .flat()
    .map((plant) => `${JSON.stringify(plant)}\n`)
    .join(''),
);
