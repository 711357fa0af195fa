import type { Dom } from '../../extract/formats/dom.ts';

const DASHBOARDS: [name: string, mark: RegExp][] = [
  [
    'Power BI',
    /\bpowerbi(?:gov)?\.(?:com|us|cn)\/(?:view|reportEmbed|groups|dashboardEmbed|links)|analysis\.windows\.net|\/(?:public\/)?reports\/querydata\b|\/reportEmbed\?|^powerbi-report/i,
  ],
  [
    'Tableau',
    /\btableau(?:software)?\.com\/(?:views|shared|t\/|app\/profile\/.*\/viz)|\/vizql\/|\/views\/[^/]+\/[^/]+\?.*:(?:embed|showVizHome)|^tableau-viz|\btableau(?:Viz|Placeholder)\b/i,
  ],
  ['Qlik', /\bqlikcloud\.com\/|\/single\/?\?appid=|\/QvAJAXZfc\/|^qlik-embed/i],
  ['Looker Studio', /\b(?:lookerstudio|datastudio)\.google\.com\/(?:embed|reporting)/i],
];

/** The kind of dashboard that a page is or embeds, by its elements and the addresses that it loads. */
export function dashboardIn({ nodes, url }: Dom, addresses: string[] = []): string | undefined {
  const marks = nodes.flatMap(({ nodeName, attribs }) =>
    nodeName.startsWith('#') || /^(?:a|img|script)$/.test(nodeName)
      ? []
      : [nodeName, attribs.src, attribs['data-src'], attribs.class],
  );
  const all = [url, ...marks, ...addresses].filter((mark) => mark !== undefined);
  return DASHBOARDS.find(([, mark]) => all.some((one) => mark.test(one)))?.[0];
}
